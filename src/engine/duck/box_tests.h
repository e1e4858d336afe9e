// Lets a filter on shapes skip files through views and subqueries.
//
// DuckDB moves no filter that can fail below a projection. So each ST_Intersects, ST_Contains or ST_Within
// with a constant gets a companion, which cannot fail and passes every shape, and which tells the scan what
// to look for.
#pragma once

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/logical_operator.hpp"

namespace lochan::engine {

// Whether the query keeps a row only if the boxes around the call's two shapes meet.
bool IsBoxTest(const duckdb::BoundFunctionExpression& call);

void AddBoxTests(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

void RegisterBoxTest(duckdb::ExtensionLoader& loader);

}  // namespace lochan::engine
