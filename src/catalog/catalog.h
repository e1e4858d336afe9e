// Names for tables and views. Names match in any letter case and keep the case that they were made with.
// Thread-safe, and safe against other processes: every change is atomic and durable.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "catalog/attachment.h"
#include "catalog/ledger.h"
#include "catalog/open_tables.h"
#include "storage/credential.h"
#include "table/format.h"
#include "table/view.h"

namespace lochan {

// Always exists.
inline constexpr std::string_view kDefaultNamespace = "default";

struct CatalogEntry {
  TableName name;                  // As stored.
  const Format* format = nullptr;  // Null for a view.
  std::string pointer = {};        // What the catalog records of a table, which differs between tables.

  bool IsView() const { return format == nullptr; }
};

// Only the catalog's own tables may be written to. The others are read from where they lie now.
enum class Standing : std::uint8_t {
  kOwn,
  kBorrowed,  // It was registered, and another catalog may still commit to it. It may not be cleaned up
              // either.
  kMoved,     // It was copied or moved along with the catalog, which still records its old place.
};

// What stands behind a name.
struct Subject {
  CatalogEntry entry;
  std::string uuid;
  std::string folder;  // As the catalog has it, whatever the table's own metadata says.
  Standing standing = Standing::kOwn;
  bool is_attached = false;  // It then has no uuid and no folder.
};

Error ChangedMeanwhile(const TableName& name);

// Namespaces nest by the dots in their names, as in Iceberg's JDBC catalog. Empty for one at the top.
inline std::string ParentNamespace(const std::string& space) {
  const std::size_t dot = space.rfind('.');
  return dot == std::string::npos ? "" : space.substr(0, dot);
}
inline std::string TopNamespace(const std::string& space) { return space.substr(0, space.find('.')); }
// At any depth.
inline bool IsBelow(const std::string& space, const std::string& other) {
  return space.starts_with(other + '.');
}
inline bool IsAtOrBelow(const std::string& space, const std::string& other) {
  return space == other || IsBelow(space, other);
}

// The pointers of all tables at one moment, by their names as text.
using CatalogMoment = std::map<std::string, std::string>;

struct FrozenEntry {
  CatalogEntry entry;
  std::string location;  // Its metadata file if it has one, or else its folder.
  // Null for a view.
  std::shared_ptr<Table> table = {};
  std::shared_ptr<const Snapshot> snapshot = {};
};

// All but the credentials and attachments, as it was at one moment.
struct FrozenCatalog {
  std::map<std::string, Properties> namespaces;
  std::vector<FrozenEntry> entries = {};
};

enum class Intent : std::uint8_t { kWrite, kClean };

enum class OnExisting : std::uint8_t { kFail, kReplace };

// Methods throw kNotFound for an absent namespace or entry, and kAlreadyExists for a name that is taken.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Sorted by name. Without those of attachments.
  virtual std::vector<std::string> ListNamespaces() = 0;
  // Those of the catalog that holds `space`, which may be an attached one.
  virtual std::vector<std::string> ListNamespacesBeside(const std::string& /*space*/) {
    return ListNamespaces();
  }
  // The name as stored.
  virtual std::optional<std::string> FindNamespace(const std::string& name) = 0;
  virtual void CreateNamespace(const std::string& name, const Properties& properties) = 0;
  virtual Properties NamespaceProperties(const std::string& name) = 0;
  // `edit` may not use the catalog.
  virtual void AlterNamespace(const std::string& name, const std::function<void(Properties&)>& edit) = 0;
  // Throws kInvalid if it is not empty, or is the default one.
  virtual void DropNamespace(const std::string& name) = 0;

  // Sorted by name. Neither opens a table.
  virtual std::vector<CatalogEntry> List(const std::string& space) = 0;
  virtual std::optional<CatalogEntry> Find(const TableName& name) = 0;
  // Reads the metadata file of an Iceberg table or a view.
  virtual std::optional<Subject> Examine(const TableName& name) = 0;
  // Those whose folders are, hold or lie inside `location`. Nullopt if the catalog's own file does.
  virtual std::optional<std::vector<CatalogEntry>> EntriesAround(const std::string& location) = 0;
  virtual std::shared_ptr<Table> OpenTable(const CatalogEntry& entry) = 0;
  // Snapshots of one moment show all of a commit to several tables, or none of it.
  virtual CatalogMoment Now() = 0;
  // With its latest snapshot if the moment tells nothing of it.
  virtual SeenTable OpenAt(const CatalogMoment& moment, const CatalogEntry& entry) = 0;
  // Writers wait for it while it asks each Delta table for its version.
  virtual FrozenCatalog Freeze() = 0;

  // A table that gets its name when its kCreate commit lands. With no `location` it goes to
  // WAREHOUSE/namespace/name, or beside that if the place is not free. Throws kInvalid for a location that
  // is, holds or lies inside another table's.
  virtual std::shared_ptr<Table> StageTable(const TableName& name, const Format& format,
                                            const TableDefinition& definition,
                                            const std::optional<std::string>& location) = 0;
  // Where StageTable would put it.
  virtual std::string FreePlace(const TableName& name) = 0;
  // Names a table that was opened by path, and writes nothing in its folder. It is kBorrowed if its commits
  // need a catalog.
  virtual void RegisterTable(const TableName& name, Table& table) = 0;
  // Names a folder of plain files, which stays open to any writer. A table that is staged with the same name
  // and location takes the name over when it commits.
  virtual void RegisterFolder(const TableName& name, const Format& format, const std::string& location,
                              const TableDefinition& definition) = 0;
  // kOwn also for a name that is free.
  virtual Standing StandingOf(const TableName& name) = 0;
  // Throws kReadOnly if the table has moved on without this catalog, or lies in another's warehouse. It looks
  // harder before files are deleted.
  virtual void RequireCurrent(const TableName& name, Intent intent) = 0;
  // Makes a table kOwn and current. Writes only in the folder where it lies now. Returns what the user should
  // know.
  virtual std::vector<std::string> Adopt(const TableName& name, const Cancellation& cancellation) = 0;

  virtual ViewDefinition OpenView(const TableName& name) = 0;
  // `edit` may not use the catalog.
  virtual void AlterView(const TableName& name, const std::function<void(ViewDefinition&)>& edit) = 0;
  // kReplace replaces only a view, which keeps its history and the properties that `view` does not set.
  // Only a new one gets `uuid`.
  virtual void CreateView(const TableName& name, const std::string& uuid, const ViewDefinition& view,
                          OnExisting on_existing) = 0;

  // Names a view whose metadata file has been copied into place.
  virtual void RegisterView(const TableName& name, const std::string& metadata_file) = 0;

  virtual Ledger& GetLedger() = 0;

  // Sorted by name.
  virtual std::vector<Credential> Credentials() = 0;
  // Throws kAlreadyExists also if another one has that type and scope.
  virtual void PutCredential(const Credential& credential, OnExisting on_existing) = 0;
  // Returns whether there was one.
  virtual bool DropCredential(const std::string& name) = 0;

  // Whether another system's catalog has, or would have, this table.
  virtual bool IsAttached(const TableName& /*name*/) { return false; }
  // Sorted by name, which none shares with a namespace.
  virtual std::vector<Attachment> Attachments() = 0;
  virtual void Attach(const Attachment& attachment) = 0;
  // Returns whether there was one.
  virtual bool Detach(const std::string& name) = 0;

  // These take a table or a view, and touch no files but those of a view that is dropped.
  virtual void Rename(const TableName& from, const TableName& to) = 0;
  virtual void Drop(const TableName& name) = 0;
  // Throws kConflict if the name no longer stands for what it did when `entry` was found.
  virtual void DropUnchanged(const CatalogEntry& entry) = 0;
  // Does nothing and returns false, unless the table's catalog is one that deletes the files itself.
  virtual bool DropWithFiles(const TableName& /*name*/) { return false; }

  // Throws kInvalid if writing or clearing `location` could touch a table's files or the catalog's.
  virtual void RequireOutsideTables(const std::string& location) = 0;
};

}  // namespace lochan
