// Connection::OutlineOf.
#pragma once

#include "engine/duck/query_runner.h"
#include "engine/outline.h"

namespace lochan::engine {

Outline OutlineQuery(QueryRunner& runner, const sql::SqlText& query);
// Whether values that are equal to the engine may be stored as different ones: see Outline.
bool ComparesLoosely(const duckdb::LogicalType& type);

}  // namespace lochan::engine
