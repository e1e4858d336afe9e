// A Delta table at /t in memory, whose log a test writes by hand or through Lochan.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "delta/helpers.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/delta.h"
#include "formats/delta/paths.h"
#include "storage/location.h"
#include "support/fake_clock.h"
#include "support/faulty_store.h"
#include "support/memory_store.h"
#include "table/commit.h"

namespace lochan::delta {

inline constexpr std::int64_t kDayMs = 86'400'000;

// Keeps the actions of each checkpoint that is written. To it, every Parquet file is damaged.
class CheckpointRecorder final : public ParquetIo {
 public:
  explicit CheckpointRecorder(ObjectStore& store) : store_(store) {}

  void Read(const std::string& location, const std::vector<std::string>&, const BatchVisitor&) override {
    reads.push_back(location);
    throw Error(ErrorCode::kCorrupt, {.what = "damaged Parquet file", .where = location});
  }

  void Write(const std::string& location, const ParquetLayout&,
             const std::function<void(const BatchVisitor&)>& produce) override {
    produce([&](const ArrowSchema& schema, const ArrowArray& batch) {
      written[location] = ParseCheckpointBatch(schema, batch, location, metadata);
    });
    store_.Put(location, "x", PutMode::kOverwrite);
  }

  std::vector<std::string> reads;
  std::map<std::string, Actions> written;
  Metadata metadata;  // By whose columns to take statistics that are written as a struct.

 private:
  ObjectStore& store_;
};

inline AddFile Add(const std::string& path, const std::string& vector = "") {
  AddFile add{.file = LogicalFile{.path = path}, .size_bytes = 1};
  if (!vector.empty()) add.file.deletion_vector = {.storage_type = "i", .path_or_inline = vector};
  return add;
}

inline RemoveFile Remove(const std::string& path, const std::string& vector = "") {
  return {.file = Add(path, vector).file};
}

inline std::vector<std::string> Files(const Snapshot& snapshot) {
  std::vector<std::string> names;
  snapshot.Scan({}, [&](const ScanTask& task) { names.emplace_back(FileName(task.file.location)); });
  return names;
}

inline Protocol WithFeatures(std::vector<std::string> reader, std::vector<std::string> writer) {
  return {3, 7, std::move(reader), std::move(writer)};
}

class DeltaLog : public ::testing::Test {
 protected:
  void Put(std::int64_t version, const Actions& actions) { PutText(version, CommitText(actions)); }
  void PutText(std::int64_t version, const std::string& text) {
    PutFile(CommitLocation("/t", version), text);
  }
  void PutFile(const std::string& location, const std::string& text) {
    memory_.Put(location, text, PutMode::kOverwrite);
  }
  Actions Get(std::int64_t version) { return ParseCommit(memory_.Read(CommitLocation("/t", version)), ""); }

  // Another engine's first commit, of a table with the one column c.
  void Start(const Protocol& protocol = {}, const TextMap& configuration = {},
             const std::string& field_metadata = "{}") {
    Put(0,
        {.protocol = protocol,
         .metadata =
             Metadata{
                 .id = ids_.NewUuid(),
                 .name = "theirs",
                 .schema_string =
                     R"({"type":"struct","fields":[{"name":"c","type":"long","nullable":true,"metadata":)" +
                     field_metadata + "}]}",
                 .created_time_ms = 5,
                 .configuration = configuration},
         .adds = {Add("a")}});
  }

  std::shared_ptr<Table> Open() { return format_.OpenByPath("/t"); }

  CommitReport Land(Table& table, Change change) {
    change.commit_id = ids_.NewUuid();
    return Commit(table, table.Latest(), change, services_, Cancellation());
  }

  void Create(const TableDefinition& definition) {
    Land(*format_.StageByPath("/t", definition), {.operation = Operation::kCreate, .definition = definition});
  }

  CommitReport Append(const std::string& name, std::optional<WriterProgress> progress = {}) {
    PutFile("/t/" + name, "x");
    return Land(*Open(), {.added = {{.location = "/t/" + name, .size_bytes = 1, .record_count = 1}},
                          .progress = std::move(progress)});
  }

  void Truncate() {
    const auto table = Open();
    Change change{.operation = Operation::kTruncate};
    table->Latest()->Scan({}, [&](const ScanTask& task) { change.removed.push_back(task.file); });
    Land(*table, change);
  }

  void Alter(const std::function<void(TableDefinition&)>& edit) {
    const auto table = Open();
    TableDefinition definition = table->Latest()->Definition();
    edit(definition);
    format_.Complete(&table->Latest()->Definition(), definition);
    Land(*table, {.operation = Operation::kAlter, .definition = definition});
  }

  void Set(const std::string& name, const std::string& value) {
    Alter([&](TableDefinition& definition) { definition.properties[name] = value; });
  }

  void AddColumn(TypeKind kind) {
    Alter(
        [&](TableDefinition& definition) { definition.schema.AddColumn({.name = "added", .type = {kind}}); });
  }

  void Restore(std::int64_t version) {
    Land(*Open(), {.operation = Operation::kRestore, .restore_to = VersionId{version}});
  }

  testing::FakeClock clock_;
  testing::MemoryStore memory_{clock_};
  testing::FaultyStore store_{memory_};
  CheckpointRecorder parquet_{store_};
  IdSource ids_{1};
  Services services_{store_, parquet_, clock_, ids_};
  DeltaFormat format_{services_};
};

}  // namespace lochan::delta
