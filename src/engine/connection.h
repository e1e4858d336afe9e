// One session's way into the query engine. One thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/position_set.h"
#include "codec/theta_sketch.h"
#include "engine/relation.h"
#include "engine/result.h"
#include "engine/row_writer.h"
#include "sql/sql_text.h"
#include "table/identity.h"

namespace lochan::engine {

// What an expression comes to, whatever its columns hold.
enum class Reduced : std::uint8_t { kTrue, kFirstColumn, kOther };

// See engine/outline.h.
struct Outline;
struct Aggregation;
// See engine/trace.h.
struct Trace;

// Methods throw Error. One that the engine can place in the user's script says so through Host::Locate.
class Connection {
 public:
  virtual ~Connection() = default;

  // Ends a statement. Until then its queries get one answer for each name, so they read the same snapshots.
  virtual void EndStatement() = 0;
  // Stops the running query. Safe from another thread or a signal handler.
  virtual void Interrupt() = 0;

  // Another connection, with this one's settings.
  virtual std::unique_ptr<Connection> Fork(Host& host) = 0;

  // Streams a query's rows.
  virtual void Query(const sql::SqlText& query, ResultSink& sink) = 0;
  // Runs a query, or a COPY, whose result is small.
  virtual std::vector<TextRow> Fetch(const sql::SqlText& query) = 0;
  // The same for one whose columns are ordered, and have a table's types.
  virtual std::vector<std::vector<Value>> FetchValues(const sql::SqlText& query) = 0;
  // Runs a query whose columns are primitive. Hashes their values in the bytes that Iceberg gives them.
  virtual std::vector<ThetaSketch> Sketch(const sql::SqlText& query) = 0;
  // Runs a query that has these columns, and gives the exact statistics of their leaves.
  virtual std::vector<ColumnStats> Measure(const sql::SqlText& query, const std::vector<Field>& columns) = 0;
  // The columns that a query would give. Does not run it.
  virtual std::vector<ResultColumn> Describe(const sql::SqlText& query) = 0;
  // The same, as the nearest table types that lose nothing, with no ids. Throws kUnsupported if there is
  // none.
  virtual std::vector<Field> DescribeAsFields(const sql::SqlText& query) = 0;
  // For each string literal that the query takes as another type, that type. Does not run it.
  virtual std::map<std::string, Type> CastsOfStrings(const sql::SqlText& query) = 0;
  // The value of an expression of a primitive type. Nullopt unless it is the same whenever it is evaluated.
  virtual std::optional<Value> Constant(const sql::SqlText& expression) = 0;
  // For a query of the shape SELECT expression FROM (columns).
  virtual Reduced Reduce(const sql::SqlText& query) = 0;
  virtual std::string Explain(const sql::SqlText& query, bool analyze) = 0;
  // What a query reads, and how. Does not run it.
  virtual Outline OutlineOf(const sql::SqlText& query) = 0;
  // Nullopt unless the query ends in sums, counts and averages by group.
  virtual std::optional<Aggregation> Split(const sql::SqlText& query) = 0;
  // Where a query's columns come from. Does not run it.
  virtual Trace TraceOf(const sql::SqlText& query) = 0;
  // The same for the first query that `work` gives to a RowWriter or to Hold, which need not be bound again.
  virtual Trace Tracing(const std::function<void()>& work) = 0;

  // What statistics can use of the filter of a query of the shape SELECT ... FROM table WHERE ...
  virtual Predicate FilterOf(const sql::SqlText& query) = 0;
  // The rows of `snapshot` that this statement's queries have depended on so far. Nullopt if none has read
  // it.
  virtual std::optional<Predicate> ReadsOf(const Snapshot& snapshot) = 0;
  // The file that a query of `snapshot` gave this value of kFileColumn.
  virtual const DataFile& FileOf(const Snapshot& snapshot, std::int64_t number) = 0;
  // The positions of the rows that a task leaves out. Reads its delete files.
  virtual PositionSet DeletedRows(const ScanTask& task, const ColumnMapping& mapping) = 0;
  // A name by which this statement's queries can read a relation that no catalog holds.
  virtual sql::SqlText Lend(Relation relation) = 0;
  // The same for the rows that a query gives now. They spill to disk.
  virtual sql::SqlText Hold(const sql::SqlText& query) = 0;
  // An expression by which they take a value from the counter for each row.
  virtual sql::SqlText NextOf(std::shared_ptr<Counter> counter) = 0;

  virtual std::unique_ptr<RowWriter> NewWriter(const TableDefinition& definition, WriteLayout layout) = 0;

  // Nullopt resets the setting.
  virtual void Set(const std::string& name, const std::optional<std::string>& value) = 0;
  // Whether INSERT OVERWRITE is set to replace only the partitions that it writes to.
  virtual bool OverwritesDynamically() const = 0;
  // Where unqualified names are looked up: in kSessionNamespace if the session has views of its own, then
  // here.
  virtual void UseNamespace(const std::string& space, bool has_session_views) = 0;
};

}  // namespace lochan::engine
