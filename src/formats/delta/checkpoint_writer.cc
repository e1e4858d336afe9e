#include "formats/delta/checkpoint_writer.h"

#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "codec/arrow_builder.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "storage/location.h"

namespace lochan::delta {
namespace {

constexpr std::int64_t kBatchRows = 2048;

ArrowBuilder CheckpointColumns() {
  using Kind = ArrowBuilder::Kind;
  const auto flag = [](const char* name) { return ArrowBuilder::Primitive(name, Kind::kBoolean); };
  const auto int32 = [](const char* name) { return ArrowBuilder::Primitive(name, Kind::kInt); };
  const auto int64 = [](const char* name) { return ArrowBuilder::Primitive(name, Kind::kLong); };
  const auto text = [](const char* name) { return ArrowBuilder::Primitive(name, Kind::kString); };
  const auto record = ArrowBuilder::Struct;
  const auto list = ArrowBuilder::TextList;
  const auto map = ArrowBuilder::TextMap;
  const ArrowBuilder vector =
      record("deletionVector", {text("storageType"), text("pathOrInlineDv"), int32("offset"),
                                int32("sizeInBytes"), int64("cardinality")});
  return record(
      "", {record("txn", {text("appId"), int64("version"), int64("lastUpdated")}),
           record("add", {text("path"), map("partitionValues"), int64("size"), int64("modificationTime"),
                          flag("dataChange"), text("stats"), map("tags"), vector, int64("baseRowId"),
                          int64("defaultRowCommitVersion"), text("clusteringProvider")}),
           record("remove", {text("path"), int64("deletionTimestamp"), flag("dataChange"),
                             flag("extendedFileMetadata"), map("partitionValues"), int64("size"), vector,
                             int64("baseRowId"), int64("defaultRowCommitVersion")}),
           record("metaData", {text("id"), text("name"), text("description"),
                               record("format", {text("provider"), map("options")}), text("schemaString"),
                               list("partitionColumns"), int64("createdTime"), map("configuration")}),
           record("protocol", {int32("minReaderVersion"), int32("minWriterVersion"), list("readerFeatures"),
                               list("writerFeatures")}),
           record("domainMetadata", {text("domain"), text("configuration"), flag("removed")})});
}

// Makes a row of each action, and hands the rows on in batches.
class RowWriter final : public RecordWriter {
 public:
  explicit RowWriter(const BatchVisitor& write) : write_(write) {}

  template <typename Action>
  void Add(const Action& action) {
    if (rows_.Length() == kBatchRows) rows_.Flush(write_);
    WriteAction(action, *this);
    rows_.Close();
    ++count_;
  }

  // Returns the number of rows.
  std::int64_t Finish() {
    rows_.Flush(write_);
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

  const BatchVisitor& write_;
  ArrowBuilder rows_ = CheckpointColumns();
  std::vector<ArrowBuilder*> open_;
  std::int64_t count_ = 0;
};

std::int64_t WriteRows(const LogState& state, std::int64_t expired_before_ms, const BatchVisitor& write) {
  RowWriter rows(write);
  const auto add_file_action = [&](auto action) {
    action.file.data_change = false;
    rows.Add(action);
  };
  rows.Add(state.GetProtocol());
  rows.Add(state.GetMetadata());
  for (const auto& [app_id, transaction] : state.Transactions()) rows.Add(transaction);
  for (const auto& [name, domain] : state.Domains()) rows.Add(domain);
  state.VisitLiveFiles(AddFields::kAll, add_file_action);
  state.VisitTombstones([&](const RemoveFile& remove) {
    if (remove.deletion_time_ms >= expired_before_ms) add_file_action(remove);
  });
  return rows.Finish();
}

}  // namespace

void WriteCheckpoint(const LogState& state, const Services& services) {
  const std::string& table = state.TableLocation();
  const TextMap& configuration = state.GetMetadata().configuration;
  if (const auto property = StructStatsProperty(configuration)) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("no checkpoint was written: Lochan does not support this table's {}", *property),
         .where = table,
         .next = "unset the property, or let another engine write the checkpoints"});
  }
  const std::int64_t expired_before_ms =
      services.clock.NowMs() - ReadSettings(configuration).tombstone_retention_ms;
  std::int64_t rows = 0;
  services.parquet.Write(CheckpointLocation(table, state.Version()), {}, [&](const BatchVisitor& write) {
    rows = WriteRows(state, expired_before_ms, write);
  });
  JsonWriter pointer;
  pointer.Integer("version", state.Version());
  pointer.Integer("size", rows);
  services.store.Put(JoinLocation(LogFolder(table), "_last_checkpoint"), pointer.Finish(),
                     PutMode::kOverwrite);
}

}  // namespace lochan::delta
