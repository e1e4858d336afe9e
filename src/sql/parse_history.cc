// RESTORE, and the procedures that do the same.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "sql/parser.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

Name ParseQuotedName(Cursor argument) {
  const Cursor start = argument;
  const std::string text = argument.ExpectString("a table's name");
  argument.ExpectEnd();
  try {
    return {.parts = ParseName(text).parts, .offset = start.Offset()};
  } catch (const Error& error) {
    start.Fail(error.Code(), fmt::format("'{}' is not a table's name", text));
  }
}

// Each argument is given by position or as `name => value`.
std::vector<Cursor> ParseArguments(Cursor& cursor, const std::vector<std::string_view>& names) {
  const std::string expected = fmt::format("the arguments are {} and {}", names.front(), names.back());
  const Cursor start = cursor;
  std::vector<std::optional<Cursor>> given(names.size());
  std::size_t position = 0;
  for (Cursor argument : cursor.ExpectGroup().TakeList()) {
    const Cursor at = argument;
    std::size_t index = position++;
    if (argument.Peek(1).IsAny({"=>", ":="})) {
      const std::string name = ToLower(argument.ExpectIdentifier("an argument's name"));
      index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
      argument.Take();
    }
    if (index >= names.size() || given[index])
      at.Fail(ErrorCode::kSyntax, "this argument is not expected", expected);
    given[index] = argument;
  }
  std::vector<Cursor> arguments;
  for (const std::optional<Cursor>& argument : given) {
    if (!argument)
      start.Fail(ErrorCode::kSyntax, fmt::format("{} is missing", names[arguments.size()]), expected);
    arguments.push_back(*argument);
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
  const Cursor start = cursor;
  const std::vector<std::string> parts = cursor.ExpectName("a procedure's name").parts;
  const std::string procedure = ToLower(parts.back());
  const bool in_system =
      (parts.size() == 2 || parts.size() == 3) && EqualsIgnoreCase(parts[parts.size() - 2], "system");
  const bool by_version = procedure == "rollback_to_snapshot";
  if (!in_system || (!by_version && procedure != "rollback_to_timestamp")) {
    start.Refuse(fmt::format("the procedure {}", procedure),
                 "the procedures are system.rollback_to_snapshot and system.rollback_to_timestamp");
  }
  const std::vector<Cursor> arguments =
      ParseArguments(cursor, {"table", by_version ? "snapshot_id" : "timestamp"});
  return Restore{.table = ParseQuotedName(arguments[0]),
                 .by = by_version ? Restore::By::kVersion : Restore::By::kTimestamp,
                 .value = RespellConstant(arguments[1])};
}

}  // namespace lochan::sql
