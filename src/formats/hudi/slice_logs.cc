#include "formats/hudi/slice_logs.h"

#include <fmt/format.h>

#include <utility>

#include "formats/hudi/log_format.h"
#include "formats/hudi/schema.h"

namespace lochan::hudi {
namespace {

// Even for a column of milliseconds some writers record microseconds. Those would be past the year 9999.
std::int64_t InMicroseconds(std::int64_t time) {
  constexpr std::int64_t kLastMs = 253'402'300'799'999;
  return time >= -kLastMs && time <= kLastMs ? time * 1000 : time;
}

class SliceLogs final : public Logs {
 public:
  SliceLogs(std::shared_ptr<const Moment> moment, Rank rank, Slice slice,
            std::shared_ptr<const MergeRule> rule)
      : moment_(std::move(moment)), rank_(rank), slice_(std::move(slice)), rule_(std::move(rule)) {}

  FileTotals Totals() const override {
    FileTotals totals{.files = std::ssize(slice_.logs)};
    for (const GroupFile* log : slice_.logs) totals.bytes += log->size_bytes;
    return totals;
  }

  std::string Version() const override {
    const std::string time = rank_ == kArchived ? "" : moment_->timeline.commits[rank_].time;
    return fmt::format("{} {} {}", moment_->config.Id(), time, Totals().bytes);
  }

  const MergeRule& Rule() const override { return *rule_; }

  void Read(const std::function<void(const LogPiece&)>& visit) const override {
    std::unique_lock lock(mutex_);
    if (!blocks_) blocks_ = BlocksThatCount();
    lock.unlock();
    for (const auto& [log, block] : *blocks_) {
      try {
        visit(PieceOf(*log, block));
      } catch (const Error& error) {
        throw error.At(log->location);
      }
    }
  }

 private:
  using Blocks = std::vector<std::pair<const GroupFile*, LogBlock>>;

  // A block that a log compaction made stands for others that are still there, so those are read.
  Blocks BlocksThatCount() const {
    Blocks blocks;
    for (const GroupFile* log : slice_.logs) {
      std::vector<LogBlock> own = ListLogBlocks(store_, log->location, log->size_bytes);
      if (own.empty() && log->recorded_bytes) {
        throw Error(ErrorCode::kCorrupt, {.what = "a log that was committed has no whole block",
                                          .where = log->location,
                                          .next = "restore this file from a backup"});
      }
      for (LogBlock& block : own) {
        const std::optional<Rank> rank = moment_->timeline.RankOf(block.instant);
        if (block.kind == LogBlock::Kind::kRollback) {
          std::erase_if(blocks,
                        [&](const auto& earlier) { return earlier.second.instant == block.target_instant; });
        } else if (rank && *rank <= rank_ && block.compacted_instants.empty()) {
          blocks.emplace_back(log, std::move(block));
        }
      }
    }
    return blocks;
  }

  LogPiece DeletesOf(const GroupFile& log, const LogBlock& block, std::string_view content) const {
    const Field* field =
        rule_->ordering.empty() ? nullptr : rule_->columns.FindField(rule_->ordering.front());
    const bool is_in_ms = field != nullptr && !block.schema_json.empty() &&
                          IsInMilliseconds(block.schema_json, rule_->columns.DottedName(field->id));
    LogPiece piece;
    for (DeletedKey& gone :
         ReadDeleteBlock(content, field != nullptr ? &field->type : nullptr, log.location)) {
      piece.deletes.push_back({std::move(gone.key)});
      if (IsNull(gone.ordering)) continue;
      if (auto* time = std::get_if<std::int64_t>(&gone.ordering); time != nullptr && is_in_ms)
        *time = InMicroseconds(*time);
      piece.deletes.back().ordering = {std::move(gone.ordering)};
    }
    return piece;
  }

  LogPiece PieceOf(const GroupFile& log, const LogBlock& block) const {
    std::string content(block.content_length, '\0');
    store_.OpenReader(log.location)->ReadAt(block.content_offset, content);
    if (block.kind == LogBlock::Kind::kDelete) return DeletesOf(log, block, content);
    LogPiece piece;
    const bool is_avro = block.kind == LogBlock::Kind::kAvro;
    auto bytes =
        std::make_shared<const std::string>(is_avro ? AvroContainerOf(block, content) : std::move(content));
    piece.records = {.location = fmt::format("{}#{}", log.location, block.content_offset),
                     .format = is_avro ? FileFormat::kAvro : FileFormat::kParquet,
                     .size_bytes = std::ssize(*bytes),
                     .held = std::move(bytes)};
    if (!block.is_partial) return piece;
    piece.only_columns.emplace();
    for (const Field& column : ParseSchema(block.schema_json, log.location).columns)
      piece.only_columns->push_back(column.name);
    for (const Field& column : StampColumns()) piece.only_columns->push_back(column.name);
    return piece;
  }

  const std::shared_ptr<const Moment> moment_;
  ObjectStore& store_ = moment_->place->services.store;
  const Rank rank_;
  const Slice slice_;
  const std::shared_ptr<const MergeRule> rule_;
  mutable std::mutex mutex_;
  mutable std::optional<Blocks> blocks_;
};

}  // namespace

std::shared_ptr<const Logs> MakeLogs(std::shared_ptr<const Moment> moment, Rank rank, Slice slice,
                                     std::shared_ptr<const MergeRule> rule) {
  return std::make_shared<const SliceLogs>(std::move(moment), rank, std::move(slice), std::move(rule));
}

}  // namespace lochan::hudi
