// Where the rows of a query come from. Plain values.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sql/sql_text.h"
#include "table/bearing.h"

namespace lochan::engine {

struct Source {
  enum class Kind : std::uint8_t { kTable, kView, kFile, kStream };

  Kind kind = Kind::kTable;
  std::string name;  // A StoredRelation's, a view's, a path as the query has it, or a URI.

  auto operator<=>(const Source&) const = default;
};

struct SourceColumn {
  Source source;
  std::string column;

  auto operator<=>(const SourceColumn&) const = default;
};

using Origins = std::map<SourceColumn, Bearing>;

struct Trace {
  std::vector<Origins> columns = {};
  // Those that it cannot do without: all that it names, and those of a `*` that reach its result.
  std::set<SourceColumn> reads = {};
  // Each with the version that it reads, where that is known.
  std::map<Source, std::optional<std::int64_t>> sources = {};
};

// The same rows, which a trace takes for those of `source` without looking further. `rows` and the result can
// stand after FROM.
sql::SqlText Marked(const sql::SqlText& rows, const Source& source);
// What Marked has put in a plan, as a constant that the optimizer removes.
std::optional<Source> ReadMark(std::string_view constant);

}  // namespace lochan::engine
