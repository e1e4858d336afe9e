// Lets the engine itself judge a filter such as `year * 100 + month = 202602` for a whole partition.
#pragma once

#include "duckdb/planner/expression.hpp"
#include "table/predicate.h"
#include "table/snapshot.h"

namespace duckdb {
class LogicalGet;
}  // namespace duckdb

namespace lochan::engine {

// What statistics can use of `term`, and where that is not all of it, a formula if it can have one. The
// formula borrows `context`, and is of use only while the statement runs.
Predicate PruningTerm(duckdb::ClientContext& context, const TableDefinition& table,
                      const duckdb::LogicalGet& get, const duckdb::Expression& term);

}  // namespace lochan::engine
