// The parsers of single statements. Each takes a statement from just after its first word, unless it says
// otherwise, and leaves to its caller the check that nothing follows. Pure.
#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// Namespaces, tables and views.
Statement ParseCreate(Cursor& cursor);
Statement ParseDrop(Cursor& cursor);
Statement ParseAlter(Cursor& cursor);
Statement ParseTruncate(Cursor& cursor);
Statement ParseComment(Cursor& cursor);
// From after the word VIEW.
CreateView ParseCreateView(Cursor& cursor, IfExists if_exists);
Statement ParseAlterView(Cursor& cursor);
AlterView ParseViewComment(Cursor& cursor);
// From after the word TABLE.
CreateTable ParseCreateTable(Cursor& cursor, IfExists if_exists);
struct TableHead {
  CreateTable table;
  std::vector<SqlText> query_columns;  // Those that are listed with no types.
};
// The same, up to AS. `accept_item` may take an item of the column list.
TableHead ParseTableHead(Cursor& cursor, const std::function<bool(Cursor&)>& accept_item);
// Takes IF NOT EXISTS, if it is there.
IfExists AcceptIfNotExists(Cursor& cursor, IfExists otherwise);

// Rows. `ctes` is what followed a leading WITH, or empty.
Target ParseTarget(Cursor& cursor);
Insert ParseInsert(Cursor& cursor, const SqlText& ctes);
Update ParseUpdate(Cursor& cursor, const SqlText& ctes);
Delete ParseDelete(Cursor& cursor, const SqlText& ctes);
Merge ParseMerge(Cursor& cursor, const SqlText& ctes);
Statement ParseCopy(Cursor& cursor);

// History.
Statement ParseRestore(Cursor& cursor);
// From its first word. The value reaches up to one of `ends`.
std::optional<AsOf> AcceptAsOf(Cursor& cursor, Words ends);

// Folders of plain files. ParseRepair starts after the word REPAIR.
Statement ParseConvert(Cursor& cursor);
Statement ParseRepair(Cursor& cursor);

// Credentials and attachments, each from after that word.
CreateCredential ParseCreateCredential(Cursor& cursor, IfExists if_exists);
DropCredential ParseDropCredential(Cursor& cursor);
Statement ParseAttach(Cursor& cursor);
Statement ParseDetach(Cursor& cursor);

// Pipelines, from the first word.
std::optional<Statement> AcceptStep(Cursor& cursor);

// Procedures.
// In brackets, each given by position or as `name => value`.
std::vector<Argument> ParseArguments(Cursor& cursor);
Statement ParseCall(Cursor& cursor);
// Trino's ALTER TABLE ... EXECUTE, from after that word.
Statement ParseExecute(Cursor& cursor, const Name& table);

// Upkeep.
Statement ParseOptimize(Cursor& cursor);
// What follows Trino's EXECUTE optimize.
Optimize ParseTrinoOptimize(Cursor& cursor, const Name& table);
Statement ParseVacuum(Cursor& cursor);
Statement ParseErase(Cursor& cursor);
Statement ParseAnalyze(Cursor& cursor);

// The session.
Statement ParseSet(Cursor& cursor);
Statement ParseReset(Cursor& cursor);
Statement ParseUse(Cursor& cursor);
Statement ParseExplain(Cursor& cursor);
// From its first word.
std::optional<TransactionControl> AcceptTransactionControl(Cursor& cursor);

// SHOW and DESCRIBE, each from its first word.
bool LooksAtShow(const Cursor& cursor);
Statement ParseShow(Cursor& cursor);
// As a query.
SqlText RespellShow(Cursor statement);

}  // namespace lochan::sql
