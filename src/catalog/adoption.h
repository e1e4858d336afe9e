// How a table that was made elsewhere becomes the catalog's own. Thread-safe.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/iceberg_pointers.h"
#include "catalog/ownership.h"
#include "catalog/table_places.h"

namespace lochan {

// Each method does what its namesake in Catalog says.
class Adoption {
 public:
  Adoption(Database& database, const TablePlaces& places, IcebergPointers& pointers, Ownership& ownership,
           const Formats& formats, const Services& services)
      : database_(database),
        places_(places),
        pointers_(pointers),
        ownership_(ownership),
        formats_(formats),
        services_(services) {}

  void Register(const TableName& name, Table& table);
  Standing StandingOf(CatalogTransaction& catalog, const StoredEntry& entry) const;
  std::vector<std::string> Adopt(const TableName& name, const Cancellation& cancellation);
  // The table of `entry`, which is now at `location`. Throws kNotFound.
  std::shared_ptr<Table> OpenByPath(const StoredEntry& entry, const std::string& location) const;

 private:
  std::vector<std::string> CatchUp(const StoredEntry& entry);
  // Throws kConflict if the entry has changed since it was read.
  void Take(const StoredEntry& entry, const std::string& location, const std::string& table_uuid = "");

  Database& database_;
  const TablePlaces& places_;
  IcebergPointers& pointers_;
  Ownership& ownership_;
  const Formats& formats_;
  Services services_;
};

}  // namespace lochan
