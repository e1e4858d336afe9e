// Where tables go. No table's folder is, holds or lies inside another's, so cleaning up one never harms
// another. Thread-safe.
//
// A new table's first commit is written, and the table named, within one writing transaction of the catalog.
// So to whoever holds the next one, a table that has a commit, a claim and no name is what a crash left
// behind.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog_transaction.h"
#include "catalog/formats.h"

namespace lochan {

class TablePlaces {
 public:
  TablePlaces(const std::string& warehouse, const Database& database, const Formats& formats,
              const Services& services);

  // A place that holds no file and is no table's.
  std::string Choose(CatalogTransaction& catalog, const TableName& name) const;

  // Throws `code` if a table at `location` would share its folder with another, or with the lake's own files.
  void RequireUnshared(CatalogTransaction& catalog, const std::string& location, ErrorCode code) const;

  // As Catalog::EntriesAround.
  std::optional<std::vector<StoredEntry>> EntriesAround(CatalogTransaction& catalog,
                                                        const std::string& location) const;

  // For a place that the user chose. Throws kInvalid if it is shared, or already holds a table other than one
  // that a crash left unnamed. `catalog` must be writing.
  void Vacate(CatalogTransaction& catalog, const std::string& location) const;

  // Entries are recorded by absolute path, so a copy of the lake would read, change and purge the original's.
  // This gives the entry's location in the copy if its folder was copied or moved along with the catalog, and
  // else the one that is recorded.
  std::string PresentLocation(CatalogTransaction& catalog, const StoredEntry& entry) const;
  const std::string& Warehouse() const { return warehouse_; }
  bool IsInWarehouse(std::string_view location) const;

  // The entry of that name, if it is a folder of plain files at `location`, and so gives way to a table
  // there.
  std::optional<StoredEntry> FindFolder(CatalogTransaction& catalog, const TableName& name,
                                        const std::string& location) const;

  // Takes back the first commit of a table that never got its name.
  void Unmake(Table& table) const;

  // Gives a table its name, if that and its place are still free. Throws kAlreadyExists if the name is not.
  void Settle(CatalogTransaction& catalog, const StoredEntry& table, ErrorCode if_shared) const;

 private:
  // What a table at `location` would share its folder with.
  std::optional<std::string> Overlap(const std::vector<StoredEntry>& entries,
                                     const std::string& location) const;
  // The same place under the catalog's present folder, for each of its earlier folders that holds `location`.
  std::vector<std::string> Twins(const std::vector<std::string>& homes, std::string_view location) const;
  // Each entry, and each again at its twins.
  std::vector<StoredEntry> TakenPlaces(CatalogTransaction& catalog) const;
  bool IsEmpty(const std::string& location) const;

  std::string warehouse_;
  std::string home_;  // The folder of the catalog's file, if it is one.
  std::vector<std::string> catalog_files_;
  const Formats& formats_;
  Services services_;
};

}  // namespace lochan
