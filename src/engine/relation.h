// What a name in a query can stand for, and whom the engine asks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/cancellation.h"
#include "engine/gate.h"
#include "sql/sql_text.h"
#include "table/metadata_tables.h"
#include "table/snapshot.h"

namespace lochan {
class ArrowReplay;
}

namespace lochan::engine {

// Hidden columns of every stored table, which together name a row.
inline constexpr const char* kFileColumn = "__lochan_file";
inline constexpr const char* kPositionColumn = "__lochan_position";

// Where the engine asks for temporary views.
inline constexpr const char* kSessionNamespace = "#session";

struct StoredRelation {
  std::string name;  // For plans and errors.
  std::shared_ptr<const Snapshot> snapshot;
};

// What a view's query calls its `source`.
inline constexpr const char* kSourceTable = "#source";

struct ViewSource;

struct ViewRelation {
  sql::SqlText query;
  std::string default_namespace;
  std::vector<std::string> column_names;
  Authority authority = {};
  // Whether the rows that it leaves out must not show, be it in an error or in a plan.
  bool is_barrier = false;
  // Whether its own expressions may fail on values that must not show.
  bool hides_errors = false;
  std::shared_ptr<const ViewSource> source = {};
};

using lochan::ListedRelation;
using lochan::RowVisitor;

// The rows that some delete files hold.
struct DeletesRelation {
  FileList files;
};

// Rows that the calling program holds.
struct ArrowRelation {
  std::shared_ptr<ArrowReplay> rows;
};

using Relation = std::variant<StoredRelation, ViewRelation, ListedRelation, DeletesRelation, ArrowRelation>;

struct ViewSource {
  Relation relation;
};

// VERSION AS OF, as text, or TIMESTAMP AS OF.
struct AsOfVersion {
  std::string version;
};
struct AsOfTime {
  std::int64_t time_ms = 0;
};
using AsOf = std::variant<std::monostate, AsOfVersion, AsOfTime>;

struct RelationName {
  std::string space;  // Empty if the query does not say.
  std::string name;
};

// The session that a connection works for. Called on the thread that runs the statement.
class Host {
 public:
  virtual ~Host() = default;

  // Tells of names that a query is likely to resolve next.
  virtual void Expect(const std::vector<RelationName>& names) = 0;
  // Throws kNotFound if the name stands for nothing.
  virtual Relation Resolve(const RelationName& name, const AsOf& as_of, const Authority& authority) = 0;
  // The rows of a SHOW or DESCRIBE that stands as a subquery.
  virtual ListedRelation Show(const std::string& statement) = 0;
  // The query that table_changes stands for. `last` may be empty.
  virtual ViewRelation Changes(const std::string& table, const AsOf& first, const AsOf& last) = 0;
  // A place in the running script, for an error's `where`.
  virtual std::string Locate(std::size_t source_offset) const = 0;
  virtual Gate& GetGate() = 0;
  virtual void ReportProgress(double fraction) = 0;
  virtual const Cancellation& GetCancellation() const = 0;
};

}  // namespace lochan::engine
