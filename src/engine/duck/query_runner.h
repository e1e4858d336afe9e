// Runs one connection's queries: reports their progress, lets them be cancelled, and turns what goes wrong
// into an Error that points at the user's own text. One thread at a time.
#pragma once

#include <functional>
#include <memory>

#include "duckdb/main/connection.hpp"
#include "engine/duck/statement_scope.h"
#include "sql/sql_text.h"

namespace lochan::engine {

// Takes one thread's share of a query's rows.
class ChunkConsumer {
 public:
  virtual ~ChunkConsumer() = default;

  virtual void Consume(duckdb::DataChunk& chunk) = 0;
  // After the last chunk, unless the query failed.
  virtual void Finish() = 0;
};

using ConsumerFactory = std::function<std::unique_ptr<ChunkConsumer>()>;

struct QueryShape {
  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
};

// Makes the root of a query's plan, which takes its rows.
using CollectorFactory =
    std::function<duckdb::PhysicalOperator&(duckdb::ClientContext&, duckdb::PreparedStatementData&)>;

class QueryRunner {
 public:
  QueryRunner(duckdb::DatabaseInstance& database, Host& host, duckdb::ClientContext& utc);

  duckdb::ClientContext& Context() const { return *connection_.context; }
  StatementScope& Scope() const { return scope_; }

  // Hands over the rows in their order, on this thread.
  void Stream(const sql::SqlText& query, const std::function<void(const QueryShape&)>& begin,
              const std::function<void(duckdb::DataChunk&)>& consume);
  // Hands over the rows on all threads, each of which makes a consumer of its own.
  void Drain(const sql::SqlText& query, const ConsumerFactory& make_consumer);
  // Starts a query, which goes on in the background as far as its collector lets it. Until it has finished or
  // been abandoned, the connection can run no other.
  duckdb::unique_ptr<duckdb::PendingQueryResult> Start(const sql::SqlText& query,
                                                       const CollectorFactory& collect);
  // Does a little of its work on this thread, if there is any to do.
  duckdb::PendingExecutionResult Step(const sql::SqlText& query, duckdb::PendingQueryResult& pending);
  // Binds the query, and lends its plan before any optimization.
  void Inspect(const sql::SqlText& query,
               const std::function<void(const QueryShape&, duckdb::LogicalOperator&)>& look);

  // For work with DuckDB outside any query.
  void Call(const std::function<void()>& work);

 private:
  duckdb::unique_ptr<duckdb::SQLStatement> Parse(const sql::SqlText& query);
  duckdb::unique_ptr<duckdb::QueryResult> Execute(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                                  duckdb::QueryResultOutputType output);
  duckdb::unique_ptr<duckdb::DataChunk> NextChunk(duckdb::QueryResult& result);
  void Pulse();
  void Translating(const sql::SqlText& query, const std::function<void()>& work);

  duckdb::Connection connection_;
  StatementScope& scope_;
};

}  // namespace lochan::engine
