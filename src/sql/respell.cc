#include "sql/respell.h"

#include <utility>

#include "sql/respeller.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

SqlText RespellAll(const Cursor& cursor, Context context, const TableWatcher& watcher) {
  Respeller respeller(watcher);
  respeller.Respell(cursor, context);
  return std::move(respeller).Finish();
}

void SkipCommonTable(Cursor& cursor) {
  if (!cursor.Peek().IsName() && !cursor.Peek().IsString()) cursor.FailExpecting("a name for the query");
  cursor.Take();
  if (cursor.Peek().Is("(")) cursor.Skip();
  if (cursor.Accept("USING KEY")) cursor.ExpectGroup();
  cursor.Expect("AS");
  cursor.AcceptAny({"MATERIALIZED", "NOT MATERIALIZED"});
  const Cursor body = cursor.ExpectGroup();
  if (body.Peek().IsAny({"insert", "update", "delete", "merge"})) {
    body.Refuse("changing a table inside WITH", "run the change as a statement of its own");
  }
}

}  // namespace

SqlText RespellExpression(const Cursor& expression) { return RespellCondition(expression, {}); }

SqlText RespellCondition(const Cursor& expression, const TableWatcher& watcher) {
  if (expression.AtEnd()) expression.FailExpecting("an expression");
  return RespellAll(expression, Context::kAny, watcher);
}

SqlText RespellConstant(const Cursor& constant) {
  if (constant.Size() != 1 || !constant.Peek().text.starts_with('"')) return RespellExpression(constant);
  return SqlText::From(constant.Offset(), QuoteString(constant.Peek().Value()));
}

SqlText RespellTables(const Cursor& tables, const TableWatcher& watcher) {
  if (tables.AtEnd()) tables.FailExpecting("a table");
  return RespellAll(tables, Context::kTables, watcher);
}

SqlText RespellQuery(const Cursor& query, const TableWatcher& watcher) {
  if (LooksAtShow(query)) return RespellShow(query);
  Cursor body = query;
  AcceptCommonTables(body);
  if (!body.Peek().IsAny({"(", "select", "values"}) && !body.LooksAtQuery()) body.FailExpecting("a query");
  return RespellAll(query, Context::kAny, watcher);
}

std::optional<Cursor> AcceptCommonTables(Cursor& cursor) {
  if (!cursor.Accept("WITH")) return std::nullopt;
  const Cursor start = cursor;
  if (cursor.Peek(1).IsName() && !cursor.Peek(1).Is("as")) cursor.Accept("RECURSIVE");
  SkipCommonTable(cursor);
  while (cursor.Accept(",")) SkipCommonTable(cursor);
  if (cursor.Peek().Is("with")) cursor.FailExpecting("a comma");
  return cursor.Since(start);
}

bool LooksAtFromClause(const Cursor& cursor) {
  if (!cursor.Peek().IsKeyword({"from"})) return false;
  const Token& before = cursor.Peek().Previous();
  return !before.Is("distinct") || !before.Previous().IsAny({"is", "not"});
}

}  // namespace lochan::sql
