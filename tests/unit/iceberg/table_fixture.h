// An Iceberg table in memory, with a catalog that is one pointer. Data files are only described, never
// written.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/updates.h"
#include "storage/location.h"
#include "support/fake_clock.h"
#include "support/faulty_store.h"
#include "support/memory_store.h"
#include "support/no_parquet.h"
#include "table/commit.h"

namespace lochan::iceberg {

class Pointer final : public CatalogLink, public Publisher {
 public:
  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override { return location; }
  Publisher& GetPublisher() override { return *this; }

  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    const std::optional<std::string> next =
        dynamic_cast<CatalogCommit&>(*commits.front()).WriteNextMetadata(location);
    if (next) location = next;
    return next ? PublishResult::kPublished : PublishResult::kConflict;
  }

  std::optional<std::string> location;

 private:
  TableName name_{"default", "t"};
};

inline constexpr FieldId kId{1};
inline constexpr FieldId kRegion{2};

class TableFixture : public ::testing::Test {
 protected:
  // Has the columns id and region, and is partitioned by region.
  void Create(const Properties& properties = {}) {
    TableDefinition definition{.properties = properties};
    definition.schema.AddColumn({.name = "id", .type = {TypeKind::kInt}});
    definition.schema.AddColumn({.name = "region"});
    definition.partitioning = {MakePartitionField(definition.schema, kRegion, {})};
    CreateAs(definition);
  }

  void CreateAs(const TableDefinition& definition) {
    pointer_->location.reset();
    table_ = format_->Stage(pointer_, "/t", definition);
    Land({.operation = Operation::kCreate});
  }

  // Of one row, at /t/data/ID.
  DataFile File(std::int64_t id, const std::string& region) {
    return {.location = "/t/data/" + std::to_string(id),
            .size_bytes = 100,
            .record_count = 1,
            .spec = std::make_shared<PartitionSpec>(table_->Latest()->Definition().partitioning),
            .partition = {region},
            .stats = {{.field = kId, .lower = id, .upper = id, .value_count = 1, .null_count = 0}}};
  }

  std::optional<VersionId> Land(Change change) {
    change.commit_id = ids_.NewUuid();
    Commit(*table_, table_->Latest(), change, services_, Cancellation());
    return table_->Latest()->Version();
  }

  VersionId Append(std::vector<DataFile> files) { return *Land({.added = std::move(files)}); }

  VersionId Delete(std::int64_t id) {
    const Predicate filter{.op = Predicate::Op::kIn, .field = kId, .values = {id}};
    return *Land({.operation = Operation::kDelete, .removed = Files(*table_->Latest(), {.filter = filter})});
  }

  static std::vector<DataFile> Files(const Snapshot& snapshot, const ScanRequest& request = {}) {
    std::vector<DataFile> files;
    snapshot.Scan(request, [&](ScanTask task) { files.push_back(std::move(task.file)); });
    return files;
  }

  // The names of the files, in order: "1 2 3".
  static std::string Names(const Snapshot& snapshot, const Predicate& filter = {}) {
    std::string names;
    for (const DataFile& file : Files(snapshot, {.filter = filter})) {
      names.append(names.empty() ? "" : " ").append(FileName(file.location));
    }
    return names;
  }

  TableMetadata Metadata() { return *AsIceberg(*table_->Latest()).Metadata(); }
  std::vector<ManifestFile> Manifests() { return AsIceberg(*table_->Latest()).Manifests().All(); }

  // Writes a metadata file as another engine would, and returns its location.
  std::string WriteForeign(const TableMetadata& metadata, int version) {
    std::string location =
        "/t/metadata/0000" + std::to_string(version) + "-" + ids_.NewUuid() + ".metadata.json";
    memory_.Put(location, MetadataJson(metadata), PutMode::kCreate);
    return location;
  }

  void CommitForeign(std::vector<Update> updates) {
    const TableMetadata base = Metadata();
    const int version = static_cast<int>(base.metadata_log.size()) + 1;
    pointer_->location =
        WriteForeign(*ApplyCommit(&base, {.updates = std::move(updates)}, clock_.NowMs()), version);
  }

  // As a new process would: with nothing cached.
  void Reopen() {
    format_.emplace(services_);
    table_ = format_->Open(pointer_);
  }

  testing::FakeClock clock_;
  testing::MemoryStore memory_{clock_};
  testing::FaultyStore store_{memory_};
  testing::NoParquet parquet_;
  IdSource ids_{1};
  Services services_{store_, parquet_, clock_, ids_};
  std::optional<IcebergFormat> format_{services_};
  std::shared_ptr<Pointer> pointer_ = std::make_shared<Pointer>();
  std::shared_ptr<Table> table_;
};

}  // namespace lochan::iceberg
