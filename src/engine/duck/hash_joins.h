// DuckDB tries every pair of rows for an outer, semi or anti join whose condition is not all comparisons of
// the two sides as it was written. MERGE makes such joins of `s.id = t.id AND s.op = 'u'`, and of a key that
// is compared as `s.k = t.k OR (s.k IS NULL AND t.k IS NULL)`. Pure.
#pragma once

#include "duckdb/planner/logical_operator.hpp"

namespace lochan::engine {

// Makes a hash join of each that has an equality, if its other terms are comparisons too, or test one side
// alone. `plan` is optimized.
void HashJoinsWithKeys(duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

}  // namespace lochan::engine
