// Converts a nested column of a data file to the table's type, by field ids, where DuckDB's own mapping
// cannot. That loses the NULLs of a struct none of whose stored fields is left, and those around a nested
// default.
#pragma once

#include "duckdb/common/multi_file/multi_file_data.hpp"
#include "duckdb/planner/expression.hpp"
#include "table/schema.h"

namespace lochan::engine {

// `stored` has the table's ids.
bool NeedsRefit(const duckdb::MultiFileColumnDefinition& stored, const Field& field);

// `value` is of the stored type. Casts run in `context`, which must outlive the result.
duckdb::unique_ptr<duckdb::Expression> Refit(duckdb::ClientContext& context,
                                             duckdb::unique_ptr<duckdb::Expression> value,
                                             const duckdb::MultiFileColumnDefinition& stored,
                                             const Field& field);

}  // namespace lochan::engine
