// DuckDB's TRY gives other rows' results when it runs on only some rows of a chunk, as after AND or in CASE.
// So each one goes inside a function, which gets just those rows.
#pragma once

namespace duckdb {
class DatabaseInstance;
class LogicalOperator;
}  // namespace duckdb

namespace lochan::engine {

void RegisterTryFunction(duckdb::DatabaseInstance& database);

// A TRY of mere comparisons is dropped instead, so that files are skipped by them.
void EncloseTries(duckdb::LogicalOperator& plan);

}  // namespace lochan::engine
