// Connection::Split.
#pragma once

#include <optional>

#include "engine/duck/query_runner.h"
#include "engine/outline.h"

namespace lochan::engine {

std::optional<Aggregation> SplitQuery(QueryRunner& runner, const sql::SqlText& query);

// lochan_average(sum, count, NULL of the values' type), which gives what avg does, to the last bit.
void RegisterAverage(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
