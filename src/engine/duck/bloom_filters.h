// Bloom filters for the columns of a row group. DuckDB's own exist only where a column has a dictionary,
// which is where they help least. Thread-safe.
#pragma once

#include <vector>

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "engine/duck/spillable_bytes.h"
#include "table/table.h"

namespace lochan::engine {

struct PendingFilter {
  FieldId column;
  SpillableBytes bytes;
};

// Those that the layout asks for, of the columns whose type can have one. `rows` has the layout's columns.
std::vector<PendingFilter> BuildBloomFilters(duckdb::ClientContext& context, const WriteLayout& layout,
                                             const duckdb::ColumnDataCollection& rows);

}  // namespace lochan::engine
