// lochan_transform(value, kind, argument): the partition value that a Transform gives.
#pragma once

#include "duckdb/main/database.hpp"

namespace lochan::engine {

void RegisterTransformFunction(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
