// table_changes('t', first [, last]), which the host turns into a query.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterChangesFunction(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
