#include "catalog/staged_delta_table.h"

#include <atomic>
#include <utility>

namespace lochan {
namespace {

class StagedDeltaTable final : public Table, private Publisher {
 public:
  StagedDeltaTable(std::shared_ptr<Table> table, const TableName& name, SqliteDatabase& database,
                   const TablePlaces& places)
      : table_(std::move(table)),
        entry_{.name = name, .kind = StoredEntry::Kind::kDelta, .location = table_->Location()},
        database_(database),
        places_(places) {}

  const Format& GetFormat() const override { return table_->GetFormat(); }
  const std::string& Uuid() const override { return table_->Uuid(); }
  const std::string& Location() const override { return table_->Location(); }
  std::shared_ptr<const Snapshot> Latest() override { return table_->Latest(); }
  std::shared_ptr<const Snapshot> AtVersion(VersionId version) override { return table_->AtVersion(version); }
  std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) override { return table_->AtTime(time_ms); }
  std::vector<VersionInfo> History() override { return table_->History(); }
  void VisitFiles(const std::function<void(const std::string&)>& visit) override {
    table_->VisitFiles(visit);
  }
  WriteLayout BeginWrite(const Snapshot& base, const TableDefinition& definition) override {
    return table_->BeginWrite(base, definition);
  }
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) override {
    return table_->Prepare(base, change);
  }
  std::optional<Difference> Diff(const Snapshot& from, const Snapshot& to) override {
    return table_->Diff(from, to);
  }

  Publisher& GetPublisher() override { return is_named_ ? table_->GetPublisher() : *this; }

  // A version 0 with no name is half a commit, so this finishes it or takes it back before it answers.
  bool HasCommit(const Snapshot& base, const std::string& commit_id) override {
    if (is_named_) return table_->HasCommit(base, commit_id);
    CatalogTransaction catalog(database_, Access::kWrite);
    if (!table_->HasCommit(base, commit_id)) return false;
    const std::optional<StoredEntry> holder = catalog.Find(entry_.name);
    if (holder && holder->location != entry_.location) {
      places_.Unmake(*table_);
      return false;
    }
    if (!holder) places_.Settle(catalog, entry_, ErrorCode::kConflict);
    catalog.Commit();
    is_named_ = true;
    return true;
  }

 private:
  // The name goes in first, unseen until the transaction commits, so whoever loses it writes no version 0.
  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    CatalogTransaction catalog(database_, Access::kWrite);
    places_.Settle(catalog, entry_, ErrorCode::kConflict);
    if (table_->GetPublisher().Publish(commits) == PublishResult::kConflict) return PublishResult::kConflict;
    catalog.Commit();
    is_named_ = true;
    return PublishResult::kPublished;
  }

  const std::shared_ptr<Table> table_;
  const StoredEntry entry_;
  SqliteDatabase& database_;
  const TablePlaces& places_;
  std::atomic<bool> is_named_ = false;
};

}  // namespace

std::shared_ptr<Table> NameOnFirstCommit(std::shared_ptr<Table> staged, const TableName& name,
                                         SqliteDatabase& database, const TablePlaces& places) {
  return std::make_shared<StagedDeltaTable>(std::move(staged), name, database, places);
}

}  // namespace lochan
