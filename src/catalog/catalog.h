// Names for tables and views. Names match in any letter case and keep the case that they were made with.
// Thread-safe, and safe against other processes: every change is atomic and durable.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/format.h"

namespace lochan {

// Always exists.
inline constexpr std::string_view kDefaultNamespace = "default";

struct ViewDefinition {
  std::string sql;                             // The query, as its author typed it.
  std::string default_namespace;               // Where its unqualified names are looked up.
  std::vector<std::string> column_names = {};  // Empty to keep the query's own.
  std::string comment = {};
  // The query's columns when the view was made, which later changes to its tables do not alter. Empty for
  // all.
  std::vector<std::string> query_columns = {};
};

struct CatalogEntry {
  TableName name;                  // As stored.
  const Format* format = nullptr;  // Of a table.
  std::optional<ViewDefinition> view = {};
  std::string pointer = {};  // What the catalog records of a table, which differs between tables.
};

// The pointers of all tables at one moment, by their names as text.
using CatalogMoment = std::map<std::string, std::string>;

enum class OnExisting : std::uint8_t { kFail, kReplace };

// Methods throw kNotFound for an absent namespace or entry, and kAlreadyExists for a name that is taken.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Sorted by name.
  virtual std::vector<std::string> ListNamespaces() = 0;
  // The name as stored.
  virtual std::optional<std::string> FindNamespace(const std::string& name) = 0;
  virtual void CreateNamespace(const std::string& name, const Properties& properties) = 0;
  // Throws kInvalid if it is not empty, or is the default one.
  virtual void DropNamespace(const std::string& name) = 0;

  // Sorted by name. Neither opens a table.
  virtual std::vector<CatalogEntry> List(const std::string& space) = 0;
  virtual std::optional<CatalogEntry> Find(const TableName& name) = 0;
  virtual std::shared_ptr<Table> OpenTable(const CatalogEntry& entry) = 0;
  // Snapshots of one moment show all of a commit to several tables, or none of it.
  virtual CatalogMoment Now() = 0;
  // `table` was opened from `entry`. Gives its latest snapshot if the moment tells nothing of it.
  virtual std::shared_ptr<const Snapshot> SnapshotAt(const CatalogMoment& moment, const CatalogEntry& entry,
                                                     Table& table) = 0;

  // A table that gets its name when its kCreate commit lands. With no `location` it goes to
  // WAREHOUSE/namespace/name, or beside that if the place is not free. Throws kInvalid for a location that
  // is, holds or lies inside another table's.
  virtual std::shared_ptr<Table> StageTable(const TableName& name, const Format& format,
                                            const TableDefinition& definition,
                                            const std::optional<std::string>& location) = 0;
  // Names a table that was opened by path. Throws kUnsupported for a format whose commits need a catalog.
  virtual void RegisterTable(const TableName& name, const Table& table) = 0;
  // kReplace replaces only a view.
  virtual void CreateView(const TableName& name, const ViewDefinition& view, OnExisting on_existing) = 0;

  // These take a table or a view, and touch no files.
  virtual void Rename(const TableName& from, const TableName& to) = 0;
  virtual void Drop(const TableName& name) = 0;
  // Throws kConflict if the name no longer stands for what it did when `entry` was found.
  virtual void DropUnchanged(const CatalogEntry& entry) = 0;

  // Throws kInvalid if writing or clearing `location` could touch a table's files or the catalog's.
  virtual void RequireOutsideTables(const std::string& location) = 0;
};

}  // namespace lochan
