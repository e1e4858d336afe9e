// A table format, as the rest of Lochan sees it. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/ids.h"
#include "codec/parquet_io.h"
#include "storage/object_store.h"
#include "table/table.h"

namespace lochan {

// The outside world. Whoever hands these out keeps them alive for as long as any table or snapshot.
struct Services {
  ObjectStore& store;
  ParquetIo& parquet;
  Clock& clock;
  IdSource& ids;
};

// A table's name in a catalog.
struct TableName {
  std::string space;  // The namespace.
  std::string name;

  // "silver.sales", with backticks where a part needs them.
  std::string ToString() const { return DisplayName(space) + "." + DisplayName(name); }
  bool operator==(const TableName&) const = default;
};

enum class Isolation : std::uint8_t {
  kSerializable,  // A change conflicts with whatever would have changed what it read.
  kSnapshot,      // Only with changes to the files that it changes.
};

// Where the copy of a file lies.
using NewPlace = std::function<std::string(const std::string& location)>;

class Format {
 public:
  virtual ~Format() = default;

  // In lower case, as USING and a path's prefix spell it.
  virtual std::string_view Name() const = 0;
  // How the table properties start that are the format's own.
  virtual std::string_view PropertyPrefix() const { return Name(); }
  // Whether Lochan keeps versions in it, as it does not in a folder of plain files or an attached share.
  virtual bool KeepsVersions() const { return true; }
  // Whether its tables are folders of plain files, which have no metadata and no commits.
  virtual bool IsPlainFolder() const { return false; }
  // Whether a table's commits land only through a catalog.
  virtual bool NeedsCatalog() const { return false; }
  // Whether its metadata spells out where each file lies, so that adopting a moved table writes it anew.
  virtual bool RecordsItsPlace() const { return false; }
  // For a table that still names files in other folders once it has been adopted: commits a version with the
  // same rows that has them where `new_place` says. Returns whether that was needed. Throws kConflict if
  // another writer comes first.
  virtual bool Rehome(Table& /*table*/, const NewPlace& /*new_place*/) const { return false; }
  // The primitive type itself if the format has it, else the nearest that loses nothing.
  virtual Type StoredType(const Type& primitive) const = 0;
  // Adds to `definition` what the format derives from it, such as the stored names of new fields. `before` is
  // the definition that it follows, or null. Every definition goes through this before it is written.
  virtual void Complete(const TableDefinition* /*before*/, TableDefinition& /*definition*/) const {}
  // Whether it stores FieldRules and checks. A default is then an expression, not a value.
  virtual bool StoresRules() const { return false; }
  // Whether a write that merges schemas widens a column of this table to take such values.
  virtual bool WidensTo(const TableDefinition& /*table*/, const Type& /*column*/,
                        const Type& /*values*/) const {
    return false;
  }
  // As the table's properties ask.
  virtual Isolation IsolationOf(const TableDefinition& /*table*/, Operation /*operation*/) const {
    return Isolation::kSerializable;
  }
  // Whether a table's partitioning can change while its files stay.
  virtual bool EvolvesPartitioning() const { return false; }
  // Whether it takes Change::restore_to. If not, the rows are copied back.
  virtual bool RelistsFiles() const { return true; }
  // Whether it takes Change::clone_of.
  virtual bool Clones() const { return false; }
  // Whether a column, or a field of one, may have this name.
  virtual bool AllowsName(std::string_view /*name*/) const { return true; }
  // What plain TIMESTAMP means in a column list.
  virtual TypeKind PlainTimestamp() const = 0;
  // The table at a location, with no catalog. Null if there is none.
  virtual std::shared_ptr<Table> OpenByPath(const std::string& location) const = 0;
  // A table with no catalog, which nobody can see until its kCreate commit lands. Writes nothing. Throws
  // kReadOnly if only a catalog can commit.
  virtual std::shared_ptr<Table> StageByPath(const std::string& location,
                                             const TableDefinition& definition) const = 0;
};

}  // namespace lochan
