#include "catalog/iceberg_pointers.h"

#include <algorithm>
#include <utility>

#include "formats/iceberg/iceberg_table.h"
#include "storage/location.h"

namespace lochan {
namespace {

class PointerLink final : public iceberg::CatalogLink {
 public:
  PointerLink(TableName name, Database& database, Publisher& publisher)
      : name_(std::move(name)), database_(database), publisher_(publisher) {}

  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override {
    return CatalogTransaction(database_, Access::kRead).MetadataLocation(name_);
  }
  Publisher& GetPublisher() override { return publisher_; }

 private:
  TableName name_;
  Database& database_;
  Publisher& publisher_;
};

struct Swap {
  iceberg::CatalogCommit* commit;
  std::optional<std::string> from;  // Nullopt for a new table.
  std::optional<std::string> to = {};
};

std::vector<Swap> ReadPointers(Database& database, std::span<PreparedCommit* const> commits) {
  CatalogTransaction catalog(database, Access::kRead);
  std::vector<Swap> swaps;
  for (PreparedCommit* prepared : commits) {
    auto* commit = dynamic_cast<iceberg::CatalogCommit*>(prepared);
    if (commit == nullptr) {
      throw Error(ErrorCode::kInternal, {.what = "the catalog was handed a commit that is not Iceberg's"});
    }
    swaps.push_back({.commit = commit, .from = catalog.MetadataLocation(commit->Name())});
  }
  return swaps;
}

}  // namespace

std::shared_ptr<iceberg::CatalogLink> IcebergPointers::Link(const TableName& name) {
  return std::make_shared<PointerLink>(name, database_, *this);
}

PublishResult IcebergPointers::Publish(std::span<PreparedCommit* const> commits) {
  std::vector<Swap> swaps = ReadPointers(database_, commits);

  // Other writers wait for no file of ours, except a new table's first: see TablePlaces.
  std::optional<CatalogTransaction> catalog;
  if (!std::ranges::all_of(swaps, [](const Swap& swap) { return swap.from.has_value(); })) {
    catalog.emplace(database_, Access::kWrite);
  }
  for (Swap& swap : swaps) {
    swap.to = swap.commit->WriteNextMetadata(swap.from);
    if (!swap.to) return PublishResult::kConflict;
  }

  // Two swaps of several tables could each wait for the other's row.
  if (!catalog) catalog.emplace(database_, swaps.size() == 1 ? Access::kSwap : Access::kWrite);
  for (const Swap& swap : swaps) {
    const TableName& name = swap.commit->Name();
    if (!swap.from) {
      places_.Settle(*catalog, {.name = name, .kind = StoredEntry::Kind::kIceberg, .location = *swap.to},
                     ErrorCode::kConflict);
    } else if (!catalog->SwapMetadataLocation(name, *swap.from, *swap.to)) {
      return PublishResult::kConflict;
    }
  }
  catalog->Commit();
  return PublishResult::kPublished;
}

std::shared_ptr<const Snapshot> SnapshotAtPointer(std::shared_ptr<const Snapshot> latest,
                                                  const std::string& metadata_file) {
  const iceberg::IcebergSnapshot& now = iceberg::AsIceberg(*latest);
  const std::string& current_file = now.Metadata()->file;
  if (metadata_file == current_file || ParentFolder(metadata_file) != ParentFolder(current_file))
    return latest;
  std::shared_ptr<const iceberg::TableMetadata> then = now.Files().FindMetadata(metadata_file);
  if (!then || then->uuid != now.Metadata()->uuid) return latest;
  return std::make_shared<const iceberg::IcebergSnapshot>(now.Files(), std::move(then));
}

}  // namespace lochan
