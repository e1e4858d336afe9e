// DuckDB's filters as predicates. What cannot be said exactly becomes kUnknown, so the result proves no more
// than the filter does.
#pragma once

#include <vector>

#include "duckdb/planner/expression.hpp"
#include "table/predicate.h"

namespace duckdb {
class LogicalGet;
class TableFilterSet;
}  // namespace duckdb

namespace lochan::engine {

// The columns of `filter` come from `get`, a scan of a table with this schema.
Predicate ToPredicate(duckdb::ClientContext& context, const Schema& schema, const duckdb::LogicalGet& get,
                      const duckdb::Expression& filter);

// The same for the filters that a running scan is given, join filters among them. Their keys index
// `column_ids`.
Predicate ToPredicate(duckdb::ClientContext& context, const Schema& schema,
                      const duckdb::vector<duckdb::column_t>& column_ids,
                      const duckdb::TableFilterSet& filters);

}  // namespace lochan::engine
