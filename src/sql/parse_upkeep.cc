// OPTIMIZE, VACUUM and ERASE.
#include <charconv>
#include <utility>

#include "base/amounts.h"
#include "sql/columns.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

// As in Spark, a string is the path of a Delta table.
Name ExpectTable(Cursor& cursor) {
  const std::size_t offset = cursor.Offset();
  if (cursor.Peek().IsString()) return {{"delta", cursor.ExpectString("a path")}, offset};
  if (cursor.LooksAt("TABLE") && cursor.Peek(1).IsName()) cursor.Take();
  return cursor.ExpectName("a table's name");
}

std::int64_t ExpectRetentionMs(Cursor& cursor) {
  constexpr double kMost = 1e6;
  const std::string_view text = cursor.Peek().Digits();
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || !(count >= 0 && count <= kMost))
    cursor.FailExpecting("a number from 0 to 1000000");
  cursor.Take();
  if (cursor.AcceptAny({"HOURS", "HOUR"})) return static_cast<std::int64_t>(count * kHourMs);
  if (cursor.AcceptAny({"DAYS", "DAY"})) return static_cast<std::int64_t>(count * kDayMs);
  cursor.FailExpecting("HOURS or DAYS");
}

// A word that ends the statement, unless it is a column that the condition ends with.
bool AcceptLast(Cursor& condition, std::string_view word) {
  const Token& last = condition.Last(1).Peek();
  if (condition.Size() < 2 || !last.Is(word) || !last.Previous().EndsOperand()) return false;
  condition = condition.WithoutLast(1);
  return true;
}

}  // namespace

Statement ParseOptimize(Cursor& cursor) {
  Optimize optimize{.table = ExpectTable(cursor)};
  if (cursor.Accept("REWRITE DATA")) cursor.Expect("USING BIN_PACK");  // As in Athena.
  optimize.is_full = cursor.Accept("FULL");
  if (cursor.Accept("WHERE")) {
    optimize.where =
        RespellExpression(cursor.TakeUntil([](const Cursor& at) { return at.LooksAt("ZORDER BY"); }));
  }
  if (cursor.Accept("ZORDER BY")) optimize.zorder = ParseNames(cursor);
  return optimize;
}

Optimize ParseTrinoOptimize(Cursor& cursor, const Name& table) {
  Optimize optimize{.table = table};
  if (cursor.Peek().Is("(")) {
    Cursor option = cursor.ExpectGroup();
    if (!option.AtEnd()) {
      option.Expect("file_size_threshold =>");
      const Cursor size = option;
      optimize.small_bytes = ParseBytes(option.ExpectString("a size"));
      if (!optimize.small_bytes) size.FailExpecting("a size such as '100MB'");
    }
    option.ExpectEnd();
  }
  if (cursor.Accept("WHERE")) optimize.where = RespellExpression(cursor.TakeRest());
  return optimize;
}

// LITE and FULL tell Spark where to look for files. We always look at both the log and the folder.
Statement ParseVacuum(Cursor& cursor) {
  Vacuum vacuum{.table = ExpectTable(cursor)};
  while (true) {
    if (!vacuum.retain_ms && cursor.Accept("RETAIN")) {
      vacuum.retain_ms = ExpectRetentionMs(cursor);
    } else if (cursor.Accept("DRY RUN")) {
      vacuum.is_dry_run = true;
    } else if (cursor.Accept("FORCE")) {
      vacuum.force = true;
    } else if (!cursor.AcceptAny({"LITE", "FULL"})) {
      return vacuum;
    }
  }
}

Statement ParseErase(Cursor& cursor) {
  cursor.Expect("FROM");
  Erase erase{.target = ParseTarget(cursor)};
  cursor.Expect("WHERE");
  Cursor condition = cursor.TakeRest();
  erase.force = AcceptLast(condition, "force");
  erase.cascade = AcceptLast(condition, "cascade");
  erase.force = erase.force || AcceptLast(condition, "force");
  erase.where = RespellExpression(condition);
  return erase;
}

}  // namespace lochan::sql
