// Finds the names that a query reads, before any is looked up.
#pragma once

#include <vector>

#include "duckdb/parser/sql_statement.hpp"
#include "engine/relation.h"

namespace lochan::engine {

// Those of its own WITH clauses too. None unless it is a SELECT.
std::vector<RelationName> NamesIn(duckdb::SQLStatement& statement);

}  // namespace lochan::engine
