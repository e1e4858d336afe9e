// Respells queries and expressions for the engine. Whatever is DuckDB's own syntax passes through, and the
// engine finds the errors in it. Pure.
#pragma once

#include <optional>
#include <string>

#include "sql/cursor.h"
#include "sql/parser.h"
#include "sql/sql_text.h"

namespace lochan::sql {

// Each of these three throws kSyntax if it is given no tokens.
SqlText RespellExpression(const Cursor& expression);
// What can follow FROM.
SqlText RespellTables(const Cursor& tables);
// Throws unless the tokens are one query, which changes nothing.
SqlText RespellQuery(const Cursor& query, const Qualifier& qualify = {});

// The same as RespellExpression for a place where no column can stand, so that double quotes hold a string.
SqlText RespellConstant(const Cursor& constant);

// Takes a leading WITH clause, and returns what followed the word.
std::optional<Cursor> AcceptCommonTables(Cursor& cursor);

// What stands after USING in a MERGE.
MergeSource ReadMergeSource(Cursor table);

// Whether the FROM that comes next begins a clause, unlike that of IS DISTINCT FROM.
bool LooksAtFromClause(const Cursor& cursor);

}  // namespace lochan::sql
