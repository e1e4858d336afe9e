// Keeps a confined caller's queries from the files, the settings and the inner state of the process.
#pragma once

#include <string_view>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
}  // namespace duckdb

namespace lochan::engine {

// is_member, lochan_user and lochan_denied.
void RegisterCallerFunctions(duckdb::DatabaseInstance& database);

// Puts a guard before each of DuckDB's functions that is not known to be harmless. Only a confined caller
// notices them. No query may be running.
void GuardFunctions(duckdb::ClientContext& context);

// lochan_denied('what', 'next') stands for a column that the caller may not read. A plan that still has it
// once it is optimized is refused.
inline constexpr std::string_view kDeniedFunction = "lochan_denied";

}  // namespace lochan::engine
