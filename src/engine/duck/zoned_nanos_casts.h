// The casts that DuckDB lacks for timestamps in nanoseconds.
#pragma once

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression.hpp"

namespace lochan::engine {

// For a value that is about to become a timestamp in nanoseconds. If it is a literal such as TIMESTAMP '...'
// with more digits than that type holds, gives it a type that holds them, and returns true.
bool KeepLiteralsNanoseconds(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::Expression>& value);

void RegisterZonedNanosCasts(duckdb::ExtensionLoader& loader);

}  // namespace lochan::engine
