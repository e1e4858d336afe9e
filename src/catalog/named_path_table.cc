#include "catalog/named_path_table.h"

#include <atomic>
#include <utility>

#include "catalog/ownership.h"
#include "lochan/error.h"

namespace lochan {
namespace {

class NamedPathTable final : public Table, private Publisher {
 public:
  NamedPathTable(std::shared_ptr<Table> table, const TableName& name, Database& database,
                 const TablePlaces& places, bool is_named)
      : table_(std::move(table)),
        entry_{.name = name,
               .kind = StoredEntry::Kind::kByPath,
               .location = table_->Location(),
               .table_uuid = table_->Uuid(),
               .format = std::string(table_->GetFormat().Name())},
        database_(database),
        places_(places),
        is_named_(is_named) {}

  const Format& GetFormat() const override { return table_->GetFormat(); }
  const std::string& Uuid() const override { return table_->Uuid(); }
  const std::string& Location() const override { return table_->Location(); }
  std::shared_ptr<const Snapshot> Latest() override { return table_->Latest(); }
  std::shared_ptr<const Snapshot> AtVersion(VersionId version) override { return table_->AtVersion(version); }
  std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) override { return table_->AtTime(time_ms); }
  std::vector<VersionInfo> History() override { return table_->History(); }
  std::vector<VersionInfo> RecentHistory(std::size_t count) override { return table_->RecentHistory(count); }
  void VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) override {
    table_->VisitFiles(newest, visit);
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

  Publisher& GetPublisher() override { return *this; }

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
    if (!holder || holder->kind == StoredEntry::Kind::kFolder)
      places_.Settle(catalog, entry_, ErrorCode::kConflict);
    catalog.Commit();
    is_named_ = true;
    return true;
  }

 private:
  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    if (!is_named_) return PublishWithName(commits);
    CatalogTransaction catalog(database_, Access::kHold);
    const std::optional<StoredEntry> holder = catalog.Find(entry_.name);
    if (!holder || holder->location != entry_.location) {
      throw Error(ErrorCode::kConflict,
                  {.what = entry_.name.ToString() + " was dropped or renamed meanwhile"});
    }
    if (holder->format != entry_.format)
      throw Error(ErrorCode::kConflict, {.what = entry_.name.ToString() + " was converted meanwhile"});
    if (!holder->table_uuid.empty() && holder->table_uuid != entry_.table_uuid)
      throw MovedOn(entry_.name, entry_.location);
    return table_->GetPublisher().Publish(commits);
  }

  // The name goes in first, unseen until the transaction commits, so whoever loses it writes no version 0.
  PublishResult PublishWithName(std::span<PreparedCommit* const> commits) {
    CatalogTransaction catalog(database_, Access::kWrite);
    places_.Settle(catalog, entry_, ErrorCode::kConflict);
    if (table_->GetPublisher().Publish(commits) == PublishResult::kConflict) return PublishResult::kConflict;
    catalog.Commit();
    is_named_ = true;
    return PublishResult::kPublished;
  }

  const std::shared_ptr<Table> table_;
  const StoredEntry entry_;
  Database& database_;
  const TablePlaces& places_;
  std::atomic<bool> is_named_;
};

}  // namespace

std::shared_ptr<Table> NameOnFirstCommit(std::shared_ptr<Table> staged, const TableName& name,
                                         Database& database, const TablePlaces& places) {
  return std::make_shared<NamedPathTable>(std::move(staged), name, database, places, false);
}

std::shared_ptr<Table> WhileNamed(std::shared_ptr<Table> table, const TableName& name, Database& database,
                                  const TablePlaces& places) {
  return std::make_shared<NamedPathTable>(std::move(table), name, database, places, true);
}

}  // namespace lochan
