// Keeps two catalogs from writing to one table. An Iceberg table would fork, and either side's clean-up would
// delete the other's files. Thread-safe.
//
// Another catalog is known by its id, which a warehouse records. A copy of this one, or an older state of it,
// has the same id, and is known by what a table's folder holds.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "catalog/iceberg_pointers.h"
#include "catalog/table_places.h"

namespace lochan {

// `evidence` is the file or folder that shows it.
Error MovedOn(const TableName& name, const std::string& evidence);

// None of these may be called within a transaction of the catalog.
class Ownership {
 public:
  Ownership(Database& database, const TablePlaces& places, IcebergPointers& pointers, const Formats& formats,
            const Services& services)
      : database_(database), places_(places), pointers_(pointers), formats_(formats), services_(services) {}

  // Throws kReadOnly if `location` lies in the warehouse, and that is another catalog's. Claims one that is
  // nobody's.
  void RequireWarehouse(std::string_view location);
  // As Catalog::RequireCurrent.
  void RequireCurrent(const StoredEntry& entry, Intent intent);
  // What the entry should be, if its table has moved on without the catalog.
  std::optional<StoredEntry> FindSuccessor(const StoredEntry& entry, Intent intent);

 private:
  std::string CatalogId();
  std::optional<std::string> FindLaterMetadata(const StoredEntry& entry, Intent intent);

  Database& database_;
  const TablePlaces& places_;
  IcebergPointers& pointers_;
  const Formats& formats_;
  Services services_;
  std::atomic<bool> has_warehouse_ = false;
};

}  // namespace lochan
