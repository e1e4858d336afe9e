// Corrections to plans, where DuckDB alone would give a wrong answer and no error.
#pragma once

namespace duckdb {
class ClientContext;
struct DBConfig;
class LogicalOperator;
}  // namespace duckdb

namespace lochan::engine {

// Makes every query of a database go through the corrections.
void GuardPlans(duckdb::DBConfig& config);

// A string literal, and so a parameter, takes the type of what it meets: `id = '1.6'` would find the id 2.
// Throws for one that would be rounded. `plan` is not yet optimized.
void RefuseRoundedLiterals(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

}  // namespace lochan::engine
