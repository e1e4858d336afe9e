// RESTORE and CALL.
#include <vector>

#include "base/text.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

// Each is given by position or as `name => value`.
std::vector<Argument> ParseArguments(Cursor& cursor) {
  std::vector<Argument> arguments;
  Cursor list = cursor.ExpectGroup();
  if (list.AtEnd()) return arguments;
  for (Cursor item : list.TakeList()) {
    Argument& argument = arguments.emplace_back(Argument{.offset = item.Offset()});
    if (item.Peek(1).IsAny({"=>", ":="})) {
      argument.name = ToLower(item.ExpectIdentifier("an argument's name"));
      item.Take();
    }
    argument.value = RespellConstant(item);
  }
  return arguments;
}

}  // namespace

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

Statement ParseCall(Cursor& cursor) {
  return CallProcedure{.procedure = cursor.ExpectName("a procedure's name"),
                       .arguments = ParseArguments(cursor)};
}

}  // namespace lochan::sql
