// The functions by which a write keeps its table's rules. Both are volatile, so the optimizer never runs them
// twice for a row, or for a row that a filter or a join drops.
//
//   lochan_require(value, problem)  The value. Fails with the problem, unless that is NULL.
//   lochan_count(counter)           The next value of a counter that was lent to the statement.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterRuleFunctions(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
