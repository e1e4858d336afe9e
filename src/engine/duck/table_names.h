// Finds the names that a query reads, before any is looked up.
#pragma once

#include <functional>
#include <vector>

#include "duckdb/parser/query_node.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "engine/relation.h"

namespace lochan::engine {

using NameVisitor = std::function<void(duckdb::BaseTableRef&)>;

// Those of its own WITH clauses too.
void VisitNames(duckdb::QueryNode& query, const NameVisitor& visit);
// The same as a list. None unless it is a SELECT.
std::vector<RelationName> NamesIn(duckdb::SQLStatement& statement);

}  // namespace lochan::engine
