// What a column's type alone does not enforce, and DuckDB's Parquet writer would let through.
#pragma once

#include "duckdb/common/types/data_chunk.hpp"
#include "table/schema.h"

namespace lochan::engine {

// Throws kViolation or kBadValue, naming the column and the value, for a NULL where none may be, an infinite
// date or timestamp, the time 24:00, or bytes of the wrong length. Looks inside nested values. `rows` has the
// schema's columns.
void CheckRows(const Schema& schema, duckdb::DataChunk& rows);

}  // namespace lochan::engine
