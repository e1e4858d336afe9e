// The one sink that every write goes through. It checks rows against the schema, routes them to partitions,
// rolls files and takes their statistics, on all cores. One thread at a time may call it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/sql_text.h"
#include "table/table.h"

namespace lochan::engine {

// What a writer calls the rows of its table that it copies to new files.
inline constexpr const char* kSurvivorsLabel = "the rows that stay";

// What a row of a change query does.
enum class RowAction : std::uint8_t {
  kInsert,
  kUpdate,
  kDelete,
  kDeleteAgain,  // A delete that several rows may ask for.
  kCountSource,  // Changes nothing. In place of a file, it has the number of rows in a MERGE's source.
};

// The values of kFileColumn and kPositionColumn.
struct RowAddress {
  std::int64_t file = 0;
  std::int64_t position = 0;
};

struct ApplyResult {
  RowTally counts;
  std::optional<std::int64_t> source_rows;
  // A row that the query changed twice. The query was stopped there, and the writer is of no further use.
  std::optional<RowAddress> changed_twice;
};

struct FileChanges {
  std::vector<DataFile> added;
  std::vector<DataFile> removed;
  std::vector<DeletedRows> deleted;
  std::vector<LoggedRows> logged;
  std::vector<DataFile> feed;
  std::int64_t copied_rows = 0;
};

// What becomes of the other rows of a file that loses some.
enum class Survivors : std::uint8_t { kCopy, kStay };

// Whether the commit removes this file of the table in any case, so that no new row may join it in its
// bucket.
using Leaving = std::function<bool(const DataFile&)>;

inline bool AllLeave(const DataFile& /*file*/) { return true; }

// Destroying a writer deletes its files, unless Keep was called.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  // `query` gives the table's columns, in order, with their types: see StoreAs. Returns the number of rows.
  virtual std::int64_t Insert(const sql::SqlText& query) = 0;
  // `query` gives a RowAction as TINYINT (NULL for none), the address of a row of `target` as two BIGINTs,
  // and, unless it only deletes, the table's columns. If the layout keeps lineage, the row's id comes last.
  virtual ApplyResult Apply(const sql::SqlText& query, const Snapshot& target) = 0;

  // Adds to the change feed, which the layout must have. `query` gives the table's columns and the type of
  // change. The rows of Insert and Apply get there by themselves.
  virtual void Feed(const sql::SqlText& query) = 0;

  // Closes all files.
  virtual FileChanges Finish(Survivors survivors, const Leaving& is_leaving) = 0;
  virtual void Keep() = 0;
};

// The size at which files with these columns end, if `target_bytes` is asked for.
std::int64_t ReachableFileBytes(const std::vector<Field>& columns, std::int64_t target_bytes);

// `value` with the type of `column`. Evaluating it fails, naming the column and the value, if it does not
// fit.
sql::SqlText StoreAs(const sql::SqlText& value, const Field& column);
// A type as the engine spells it.
std::string EngineTypeName(const Type& type);

}  // namespace lochan::engine
