// A mirror is metadata of a second format in a table's folder, over the same data files. It is a Table like
// any other, whose commits follow those of its source. This is what a format must know to keep one.
// Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/format.h"

namespace lochan {

// Either property of a table lists the formats of its mirrors.
inline constexpr const char* kMirrorsKey = "mirror.formats";
inline constexpr const char* kUniversalFormatKey = "delta.universalFormat.enabledFormats";
// Makes a table a mirror, and holds the format of its source.
inline constexpr const char* kMirrorOfKey = "mirror.of";

// As Change::statement. Such a change knows its files, but not what was done to their rows.
inline constexpr const char* kMirrorStatement = "MIRROR";

inline bool IsMirror(const Properties& properties) { return properties.contains(kMirrorOfKey); }

bool ListsMirrors(std::string_view key);
// Whether the property is one of a mirror's, or lists a table's.
bool IsAboutMirrors(std::string_view key);
// In lower case.
std::set<std::string> MirrorNames(const Properties& properties);
void AddMirrorName(Properties& properties, const std::string& name);
void DropMirrorName(Properties& properties, const std::string& name);

// What the footers of some data files show. A string is the location of one such file, or else empty.
struct FileTraits {
  // A field that a file holds as another type.
  struct OtherType {
    Type stored;
    bool is_held = false;  // Whether every engine reads it as the field's type.
    std::string file = {};
  };

  std::string defies_names;  // The fields' present names would find the wrong columns, now or later.
  std::string defies_ids;    // The fields' ids would.
  std::string
      defies_mapping;  // So would their ids or, in a file with none, the source's ColumnMapping::names.
  std::multimap<FieldId, OtherType> other_types;
  // The top-level columns, in files with no ids, that are none of the table's.
  std::set<std::string> other_columns;
  bool has_deletes = false;
};

// What may be wrong with a mirror, besides its being behind.
struct MirrorSigns {
  // The commit, if the latest is another writer's.
  std::string foreign_commit = {};
  // A file by which another catalog has gone on from the mirror, unseen by those who read it by path.
  std::string fork = {};
  // Its metadata names the folder that it was copied or moved from.
  bool has_moved = false;
  // The latest commit was cut short before all readers could find it.
  bool is_unannounced = false;
  // The versions that every commit must write down again.
  std::int64_t listed_versions = 0;
};

class MirrorFormat {
 public:
  virtual ~MirrorFormat() = default;

  virtual const Format& GetFormat() const = 0;

  // These give tables that commit with no catalog. A kReplace may change anything, and add the very files
  // that it removes. The first gives whatever table of the format lies there, or null.
  virtual std::shared_ptr<Table> Open(const std::string& location) const = 0;
  virtual std::shared_ptr<Table> Stage(const std::string& location, const std::string& uuid,
                                       const TableDefinition& definition) const = 0;
  virtual MirrorSigns SignsOf(const Snapshot& head) const = 0;
  // All that the format has put in the folder besides data files, found without reading any of it.
  virtual std::vector<std::string> OwnFiles(const std::string& location) const = 0;

  // The definition by which the format's readers find the source's rows in its files. `plain` is the
  // source's, with no rules, and partitioned only by columns. The result has the same fields in the same
  // order.
  //
  // With a `head`, `files` are those that are to join it, and the result is nullopt if it cannot evolve so.
  // Without, they are all the source's. Throws kUnsupported, with the way round, if there is no such
  // definition.
  virtual std::optional<TableDefinition> Reflect(const std::string& location, TableDefinition plain,
                                                 const ColumnMapping& mapping, const Snapshot* head,
                                                 const FileTraits& files) const = 0;
  // Throws kBadValue if the format cannot record it.
  virtual void CheckPartitionValue(const Field& /*column*/, const Value& /*value*/) const {}
  // Makes the properties of a mirror fit for a table of its own.
  virtual void Release(Properties& properties, bool merges_on_read) const = 0;
};

// The way round a file that does not fit.
inline constexpr const char* kRewriteFiles = "write its files anew with OPTIMIZE ... FULL";

// For a type that MirrorFormat::Reflect cannot read from a file.
Error NotReadableAs(const Schema& schema, FieldId field, const FileTraits::OtherType& other);

// A Format of which a mirror can be.
class MakesMirrors {
 public:
  virtual ~MakesMirrors() = default;

  // It borrows the format, as do the tables that it gives.
  virtual std::unique_ptr<MirrorFormat> AsMirror() const = 0;
};

}  // namespace lochan
