// Respells queries and expressions for the engine. Whatever is DuckDB's own syntax passes through, and the
// engine finds the errors in it. Pure.
#pragma once

#include <optional>
#include <string>

#include "sql/cursor.h"
#include "sql/parser.h"
#include "sql/sql_text.h"

namespace lochan::sql {

struct StandIn {
  std::string text;
  std::string alias;  // Unless the query gives one.
};

// Who has a say in the tables that a query names. Each may be null.
struct TableWatcher {
  Qualifier qualify = {};
  // Is told of each, and gives what is to stand for it, or nothing.
  std::function<std::string(const Name&)> table = {};
  // Takes what follows the word STREAM.
  std::function<StandIn(Cursor&)> stream = {};
};

// Each of these throws kSyntax if it is given no tokens.
SqlText RespellExpression(const Cursor& expression);
SqlText RespellCondition(const Cursor& expression, const TableWatcher& watcher);
// What can follow FROM.
SqlText RespellTables(const Cursor& tables, const TableWatcher& watcher = {});
// Throws unless the tokens are one query, which changes nothing.
SqlText RespellQuery(const Cursor& query, const TableWatcher& watcher = {});

// The same as RespellExpression for a place where no column can stand, so that double quotes hold a string.
SqlText RespellConstant(const Cursor& constant);

// Takes a leading WITH clause, and returns what followed the word.
std::optional<Cursor> AcceptCommonTables(Cursor& cursor);

// In a pipeline, Databricks once named the current schema LIVE, in capitals.
void SkipLive(Cursor& cursor);

// What stands after USING in a MERGE.
MergeSource ReadMergeSource(Cursor table);

// Whether the FROM that comes next begins a clause, unlike that of IS DISTINCT FROM.
bool LooksAtFromClause(const Cursor& cursor);

}  // namespace lochan::sql
