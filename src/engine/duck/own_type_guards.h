// Keeps DuckDB from treating our own types as those that they are aliases of.
#pragma once

namespace duckdb {
class ClientContext;
class LogicalOperator;
}  // namespace duckdb

namespace lochan::engine {

// For a plan that is not optimized yet. Refuses to compare variants, and hides casts from the optimizer,
// which would move them across comparisons and take bounds through them.
void GuardOwnTypes(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

}  // namespace lochan::engine
