// What Spark's spellings need of functions that DuckDB has by the same name.
//
//   a // {divisor: b}   The respeller's form of a DIV b: the whole part of the quotient, as a BIGINT.
//   length(bytes)
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterSparkOperators(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
