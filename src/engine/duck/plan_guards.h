// Corrections to plans, where DuckDB alone would give a wrong answer and no error, or none for hours.
#pragma once

namespace duckdb {
class ClientContext;
struct DBConfig;
class Expression;
class LogicalOperator;
}  // namespace duckdb

namespace lochan::engine {

// Makes every query of a database go through the corrections.
void GuardPlans(duckdb::DBConfig& config);

// A string literal, and so a parameter, takes the type of what it meets: `id = '1.6'` would find the id 2.
// Throws for one that would be rounded, and lets a timestamp that meets nanoseconds keep its own. `plan` is
// not yet optimized.
void GuardLiterals(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

// DuckDB skips row groups by an OR of comparisons, and takes IS [NOT] DISTINCT FROM among them for one that
// no NULL passes. This hides those from it.
void ShieldNullSafeTests(duckdb::Expression& filter);

}  // namespace lochan::engine
