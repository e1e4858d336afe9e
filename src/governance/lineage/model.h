// What is made from what. Plain values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "table/bearing.h"

namespace lochan::governance {

struct Dataset {
  enum class Kind : std::uint8_t { kTable, kView, kFile, kStream, kExternal, kExposure };

  Kind kind = Kind::kTable;
  std::string id;  // The UUID of the catalog's own table or view.
  // As it was last seen. What the catalog does not hold has no namespace.
  TableName name;
  std::string folder = {};  // Of a table.
  bool is_dropped = false;
  std::map<std::string, std::string> notes = {};  // An exposure's owner, type, url and comment.

  bool IsInCatalog() const { return kind == Kind::kTable || kind == Kind::kView; }
  std::string Label() const { return IsInCatalog() ? name.ToString() : name.name; }
  bool operator==(const Dataset&) const = default;
};

Dataset DatasetOf(const Subject& subject);
// By a path or a URI, of which it keeps no query and no password.
Dataset DatasetAt(const std::string& address);
// The catalog's table, if that is its folder or lies in it.
std::optional<Subject> FindTableAt(Catalog& catalog, const std::string& location);
Dataset ExposureNamed(const std::string& name);

// What a target has to do with its source.
enum class Tie : std::uint8_t {
  kRows,  // It was given rows once.
  kStep,  // A pipeline's step goes on giving it rows.
  kName,  // It reads whatever has the source's name, as views and exposures do.
};

struct ColumnLink {
  std::string target;
  std::string source;
  Bearing bearing = Bearing::kCopy;
  bool is_current = true;  // Otherwise only the target's earlier versions have such values.
};

struct Input {
  Dataset source;
  std::optional<std::int64_t> version = {};
  bool tells_columns = true;  // Otherwise any column may bear on any.
  std::vector<ColumnLink> links = {};
  std::set<std::string> reads = {};  // The columns that the statement cannot do without.
};

// New names by old ones. A column that is gone has an empty one.
using Renamings = std::map<std::string, std::string>;

// One write, or one definition of a view or an exposure.
struct Making {
  enum class Effect : std::uint8_t { kAdds, kReplaces, kRestores };

  Dataset target;
  std::vector<Input> inputs = {};
  Tie tie = Tie::kRows;
  Effect effect = Effect::kAdds;
  Renamings renamings = {};
  std::set<std::string> recomputed = {};  // The columns that got other values from the target's own.
  std::string statement = {};             // With no literals.
  std::string user = {};
  std::int64_t time_ms = 0;
  std::optional<std::int64_t> version = {};
};

struct PastWrite {
  std::string statement;
  std::string user;
  std::int64_t time_ms = 0;
  std::optional<std::int64_t> source_version = {};
  std::optional<std::int64_t> target_version = {};
};

// All that is known of one source and one target.
struct Edge {
  std::string source;  // Their ids.
  std::string target;
  TableName source_name = {};  // As the last write had it.
  Tie tie = Tie::kRows;
  bool is_current = true;
  bool tells_columns = true;
  std::vector<ColumnLink> links = {};
  std::set<std::string> reads = {};
  std::vector<PastWrite> writes = {};  // The last of each recent statement, newest first. Never empty.
};

}  // namespace lochan::governance
