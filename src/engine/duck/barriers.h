// A barrier keeps a query's own expressions from the rows that a view leaves out, where an error could show
// their values. It is an OFFSET 0, which DuckDB moves nothing past.
#pragma once

#include <string>

namespace duckdb {
class Expression;
struct DBConfig;
}  // namespace duckdb

namespace lochan::engine {

inline std::string BehindBarrier(const std::string& query) {
  return "SELECT * FROM (" + query + "\n) OFFSET 0";
}

// Whether it is a constant, or a test that cannot fail unless its operands do.
bool OnlyCompares(const duckdb::Expression& test);

// Lets plain comparisons pass the barriers of a database's plans, so that files are still skipped, and takes
// the barriers out once a plan is settled.
void OptimizeAroundBarriers(duckdb::DBConfig& config);

}  // namespace lochan::engine
