// lochan_store(value, 'column', NULL::type): the cast into a table's column. Where a plain cast would lose
// part of a value, or fail without saying where, this fails naming the column and the value.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterStoreFunction(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
