// RESTORE.
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {

std::optional<AsOf> AcceptAsOf(Cursor& cursor, Words ends) {
  AsOf as_of;
  cursor.Accept("FOR");
  if (cursor.AcceptAny({"TIMESTAMP AS OF", "SYSTEM_TIME AS OF"})) {
    as_of.by = AsOf::By::kTimestamp;
  } else if (!cursor.AcceptAny({"VERSION AS OF", "SYSTEM_VERSION AS OF"})) {
    return std::nullopt;
  }
  as_of.value = RespellConstant(cursor.TakeUntil(ends));
  return as_of;
}

Statement ParseRestore(Cursor& cursor) {
  cursor.Accept("TABLE");
  Name table = cursor.ExpectName("a table's name");
  cursor.Accept("TO");
  std::optional<AsOf> to = AcceptAsOf(cursor, {});
  if (!to) cursor.FailExpecting("VERSION AS OF or TIMESTAMP AS OF");
  return Restore{std::move(table), *std::move(to)};
}

}  // namespace lochan::sql
