// The catalog's side of Iceberg: for each table, a pointer to its current metadata file. Thread-safe.
#pragma once

#include <memory>

#include "catalog/database.h"
#include "catalog/table_places.h"
#include "formats/iceberg/iceberg.h"

namespace lochan {

class IcebergPointers final : public Publisher {
 public:
  IcebergPointers(Database& database, const TablePlaces& places) : database_(database), places_(places) {}

  // `name` is spelled as it is, or will be, stored.
  std::shared_ptr<iceberg::CatalogLink> Link(const TableName& name);

  // Takes iceberg::CatalogCommits, at most one for each table, and moves their pointers by compare-and-swap.
  PublishResult Publish(std::span<PreparedCommit* const> commits) override;

 private:
  Database& database_;
  const TablePlaces& places_;
};

// An Iceberg table as it was while the catalog pointed at `metadata_file`. As it is now if that file has been
// cleaned away, or is of another table or folder.
std::shared_ptr<const Snapshot> SnapshotAtPointer(std::shared_ptr<const Snapshot> latest,
                                                  const std::string& metadata_file);

}  // namespace lochan
