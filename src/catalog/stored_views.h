// The catalog's side of views: for each, a pointer to its current metadata file, kept among those of Iceberg
// tables. Thread-safe.
#pragma once

#include <functional>

#include "catalog/iceberg_entries.h"
#include "catalog/table_places.h"

namespace lochan {

// Each method does what its namesake in Catalog or IcebergEntries says.
class StoredViews {
 public:
  StoredViews(Database& database, const TablePlaces& places, const Services& services)
      : database_(database), places_(places), services_(services) {}

  ViewDefinition Open(const TableName& name);
  void Create(const TableName& name, const std::string& uuid, const ViewDefinition& view,
              OnExisting on_existing);
  std::string AddFile(const TableName& name, const ViewEdit& edit);
  std::string EditFile(const TableName& name, const ViewEdit& edit);
  void Alter(const TableName& name, const std::function<void(ViewDefinition&)>& edit);
  void Register(const TableName& name, const std::string& metadata_file);

  // For a view that has just lost its name. Files that a copy of the catalog may need stay: those outside the
  // warehouse, and those of a view that has a later file. So do those that cannot be read or deleted.
  void DeleteFiles(const std::string& metadata_file);

 private:
  void Name(CatalogTransaction& catalog, const TableName& name, const std::string& file);
  iceberg::ViewMetadata ReadInPlace(CatalogTransaction& catalog, StoredEntry entry);
  void Rewrite(CatalogTransaction& catalog, const StoredEntry& entry,
               const std::function<void(ViewDefinition&)>& edit);

  Database& database_;
  const TablePlaces& places_;
  Services services_;
};

}  // namespace lochan
