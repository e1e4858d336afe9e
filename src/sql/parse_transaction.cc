// BEGIN, COMMIT and ROLLBACK.
#include "sql/refusals.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

using Stage = TransactionControl::Step;

constexpr std::string_view kNoSavepoints = "ROLLBACK undoes the whole transaction";

TransactionControl ParseModes(Cursor& cursor) {
  RefuseAny(cursor, "BEGIN ", {{"ATOMIC", "write BEGIN; before the statements, and COMMIT; after them"}});
  TransactionControl begin{.step = Stage::kBegin};
  while (!cursor.AtEnd()) {
    if (cursor.Accept("READ ONLY")) {
      begin.read_only = true;
    } else if (cursor.Accept("ISOLATION LEVEL")) {
      RefuseAny(cursor, "the isolation level ",
                {{"SERIALIZABLE", "leave it out: a table that is only read is not checked at COMMIT"}});
      // A snapshot gives all that these promise.
      if (!cursor.AcceptAny({"SNAPSHOT", "REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED"}))
        cursor.FailExpecting("an isolation level");
    } else if (!cursor.AcceptAny({"READ WRITE", ","})) {
      cursor.FailExpecting("a semicolon, READ ONLY, READ WRITE or ISOLATION LEVEL");
    }
  }
  return begin;
}

}  // namespace

std::optional<TransactionControl> AcceptTransactionControl(Cursor& cursor) {
  RefuseAny(cursor, "", {{"SAVEPOINT", kNoSavepoints}, {"RELEASE", kNoSavepoints}});
  if (cursor.AcceptAny({"START TRANSACTION", "BEGIN TRANSACTION", "BEGIN WORK", "BEGIN"}))
    return ParseModes(cursor);
  const bool commits = cursor.AcceptAny({"COMMIT", "END"});
  if (!commits && !cursor.AcceptAny({"ROLLBACK", "ABORT"})) return std::nullopt;
  cursor.AcceptAny({"TRANSACTION", "WORK"});
  if (!commits) RefuseAny(cursor, "ROLLBACK ", {{"TO", kNoSavepoints}});
  RefuseAny(cursor, "", {{"AND CHAIN", "follow it with BEGIN"}});
  cursor.Accept("AND NO CHAIN");
  return TransactionControl{.step = commits ? Stage::kCommit : Stage::kRollback};
}

}  // namespace lochan::sql
