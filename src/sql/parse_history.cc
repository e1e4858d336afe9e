// RESTORE.
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {

Statement ParseRestore(Cursor& cursor) {
  cursor.Accept("TABLE");
  Restore restore{.table = cursor.ExpectName("a table's name")};
  cursor.AcceptAny({"TO", "FOR"});
  if (cursor.AcceptAny({"TIMESTAMP AS OF", "SYSTEM_TIME AS OF"})) {
    restore.by = Restore::By::kTimestamp;
  } else if (!cursor.AcceptAny({"VERSION AS OF", "SYSTEM_VERSION AS OF"})) {
    cursor.FailExpecting("VERSION AS OF or TIMESTAMP AS OF");
  }
  restore.value = RespellConstant(cursor.TakeRest());
  return restore;
}

}  // namespace lochan::sql
