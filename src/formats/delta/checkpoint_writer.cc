#include "formats/delta/checkpoint_writer.h"

#include <optional>
#include <utility>

#include "codec/arrow_builder.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/struct_stats.h"
#include "storage/location.h"

namespace lochan::delta {
namespace {

using Columns = std::vector<ArrowBuilder>;

constexpr std::int64_t kBatchRows = 2048;

ArrowBuilder Flag(const char* name) { return ArrowBuilder::Primitive(name, ArrowBuilder::Kind::kBoolean); }
ArrowBuilder Int(const char* name) { return ArrowBuilder::Primitive(name, ArrowBuilder::Kind::kInt); }
ArrowBuilder Long(const char* name) { return ArrowBuilder::Primitive(name, ArrowBuilder::Kind::kLong); }
ArrowBuilder Text(const char* name) { return ArrowBuilder::Primitive(name, ArrowBuilder::Kind::kString); }
ArrowBuilder List(const char* name) { return ArrowBuilder::TextList(name); }
ArrowBuilder Map(const char* name) { return ArrowBuilder::TextMap(name); }
ArrowBuilder Record(const char* name, Columns fields) {
  return ArrowBuilder::Struct(name, std::move(fields));
}

Columns Join(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// `stats` are the fields of `add` that the table's properties choose.
Columns FileColumns(const Columns& stats) {
  const Columns shared = {Text("path"),
                          Map("partitionValues"),
                          Long("size"),
                          Flag("dataChange"),
                          Record("deletionVector", {Text("storageType"), Text("pathOrInlineDv"),
                                                    Int("offset"), Int("sizeInBytes"), Long("cardinality")}),
                          Long("baseRowId"),
                          Long("defaultRowCommitVersion")};
  const Columns add = Join(shared, {Long("modificationTime"), Map("tags"), Text("clusteringProvider")});
  return {Record("add", Join(add, stats)),
          Record("remove", Join(shared, {Long("deletionTimestamp"), Flag("extendedFileMetadata")}))};
}

Columns HeaderColumns() {
  return {Record("txn", {Text("appId"), Long("version"), Long("lastUpdated")}),
          Record("metaData", {Text("id"), Text("name"), Text("description"),
                              Record("format", {Text("provider"), Map("options")}), Text("schemaString"),
                              List("partitionColumns"), Long("createdTime"), Map("configuration")}),
          Record("protocol", {Int("minReaderVersion"), Int("minWriterVersion"), List("readerFeatures"),
                              List("writerFeatures")}),
          Record("domainMetadata", {Text("domain"), Text("configuration"), Flag("removed")})};
}

Columns V2Columns() {
  return {Record("checkpointMetadata", {Long("version"), Map("tags")}),
          Record("sidecar", {Text("path"), Long("sizeInBytes"), Long("modificationTime"), Map("tags")})};
}

// Makes a row of each action, and hands the rows on in batches.
class RowWriter final : public RecordWriter {
 public:
  RowWriter(const Columns& columns, const BatchVisitor& write) : write_(write), rows_(Record("", columns)) {}

  template <typename Action>
  void Add(const Action& action) {
    WriteAction(action, *this);
    EndRow();
  }

  // For an action whose fields `fill` writes, here or straight to the action's column.
  void Add(std::string_view name, const std::function<void(ArrowBuilder&)>& fill) {
    Begin(name);
    fill(*open_.back());
    End();
    EndRow();
  }

  // Returns the number of rows.
  std::int64_t Finish() {
    if (rows_.Length() > 0 || count_ == 0) rows_.Flush(write_);
    return count_;
  }

  void Begin(std::string_view name) override { open_.push_back(&Column(name)); }

  void End() override {
    open_.back()->Close();
    open_.pop_back();
  }

  void Flag(std::string_view name, bool value) override { Column(name).AppendFlag(value); }
  void Integer(std::string_view name, std::int64_t value) override { Column(name).AppendInteger(value); }
  void Text(std::string_view name, std::string_view value) override { Column(name).AppendText(value); }

  void List(std::string_view name, const std::vector<std::string>& values) override {
    Begin(name);
    for (const std::string& value : values) Text("element", value);
    End();
  }

  void Map(std::string_view name, const TextMap& entries) override {
    Begin(name);
    for (const auto& [key, value] : entries) {
      Begin("entries");
      Text("key", key);
      if (value) Text("value", *value);
      End();
    }
    End();
  }

 private:
  ArrowBuilder& Column(std::string_view name) { return (open_.empty() ? rows_ : *open_.back()).Child(name); }

  void EndRow() {
    rows_.Close();
    ++count_;
    if (rows_.Length() == kBatchRows) rows_.Flush(write_);
  }

  const BatchVisitor& write_;
  ArrowBuilder rows_;
  std::vector<ArrowBuilder*> open_;
  std::int64_t count_ = 0;
};

class CheckpointWriter {
 public:
  CheckpointWriter(const LogState& state, const Services& services)
      : state_(state),
        services_(services),
        settings_(ReadCheckpointSettings(state.GetMetadata().configuration)),
        now_ms_(services.clock.NowMs()) {
    Columns stats;
    if (settings_.stats_as_json) stats.push_back(Text("stats"));
    // One form is always kept: deletion vectors and row ids need each file's number of rows.
    if (settings_.stats_as_struct || !settings_.stats_as_json)
      stats = Join(stats, struct_stats_.emplace(state.GetMetadata()).Columns());
    file_columns_ = FileColumns(stats);
  }

  void Write() {
    const std::string& table = state_.TableLocation();
    const std::string location = CheckpointLocation(table, state_.Version());
    const Columns columns = Join(HeaderColumns(), file_columns_);
    if (settings_.is_v2 && state_.GetProtocol().ListsForWriters("v2Checkpoint")) {
      const ObjectInfo sidecar =
          WriteFile(JoinLocation(SidecarFolder(table), services_.ids.NewUuid() + ".parquet"), file_columns_,
                    [&](RowWriter& rows) { AddFiles(rows); });
      WriteFile(location, Join(columns, V2Columns()), [&](RowWriter& rows) {
        AddV2Actions(sidecar, rows);
        AddHeader(rows);
      });
    } else {
      WriteFile(location, columns, [&](RowWriter& rows) {
        AddHeader(rows);
        AddFiles(rows);
      });
    }
    JsonWriter pointer;
    pointer.Integer("version", state_.Version());
    pointer.Integer("size", actions_);
    pointer.Integer("sizeInBytes", size_bytes_);
    pointer.Integer("numOfAddFiles", adds_);
    // Hadoop's checksum of the old pointer would make Spark take the new one for damaged.
    if (const auto stale = HadoopChecksumLocation(LastCheckpointLocation(table)))
      services_.store.Delete(*stale);
    services_.store.Put(LastCheckpointLocation(table), pointer.Finish(), PutMode::kOverwrite);
  }

 private:
  ObjectInfo WriteFile(const std::string& location, const Columns& columns,
                       const std::function<void(RowWriter&)>& fill) {
    services_.parquet.Write(location, {}, [&](const BatchVisitor& write) {
      RowWriter rows(columns, write);
      fill(rows);
      actions_ += rows.Finish();
    });
    const std::optional<ObjectInfo> file = services_.store.Stat(location);
    if (!file) throw DamagedLog("a checkpoint was deleted as it was written", location, "");
    size_bytes_ += file->size_bytes;
    return *file;
  }

  void AddV2Actions(const ObjectInfo& sidecar, RowWriter& rows) const {
    rows.Add("checkpointMetadata", [&](ArrowBuilder&) { rows.Integer("version", state_.Version()); });
    rows.Add("sidecar", [&](ArrowBuilder&) {
      rows.Text("path", FileName(sidecar.location));
      rows.Integer("sizeInBytes", sidecar.size_bytes);
      rows.Integer("modificationTime", sidecar.modified_ms);
    });
  }

  void AddHeader(RowWriter& rows) const {
    rows.Add(state_.GetProtocol());
    rows.Add(state_.GetMetadata());
    const std::optional<std::int64_t>& retention_ms = settings_.transaction_retention_ms;
    for (const auto& [app_id, transaction] : state_.Transactions()) {
      // One of unknown age stays: forgetting it could let a batch in twice.
      const std::optional<std::int64_t>& updated_ms = transaction.last_updated_ms;
      if (!retention_ms || !updated_ms || *updated_ms > now_ms_ - *retention_ms) rows.Add(transaction);
    }
    for (const auto& [name, domain] : state_.Domains()) rows.Add(domain);
  }

  void AddFiles(RowWriter& rows) {
    state_.VisitLiveFiles(AddFields::kAll, [&](AddFile add) {
      ++adds_;
      add.file.data_change = false;
      rows.Add("add", [&](ArrowBuilder& column) {
        if (struct_stats_) struct_stats_->Append(add, column);
        if (!settings_.stats_as_json) add.stats.reset();
        WriteFields(add, rows);
      });
    });
    const std::int64_t expired_before_ms =
        now_ms_ - ReadSettings(state_.GetMetadata().configuration).tombstone_retention_ms;
    state_.VisitTombstones([&](RemoveFile remove) {
      if (remove.deletion_time_ms < expired_before_ms) return;
      remove.file.data_change = false;
      remove.stats.reset();
      remove.tags.reset();
      rows.Add(remove);
    });
  }

  const LogState& state_;
  const Services& services_;
  CheckpointSettings settings_;
  std::int64_t now_ms_;
  std::optional<StructStatsWriter> struct_stats_;
  Columns file_columns_;
  std::int64_t actions_ = 0;
  std::int64_t adds_ = 0;
  std::int64_t size_bytes_ = 0;
};

}  // namespace

void WriteCheckpoint(const LogState& state, const Services& services) {
  CheckpointWriter(state, services).Write();
}

}  // namespace lochan::delta
