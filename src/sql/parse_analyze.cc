// ANALYZE.
#include "sql/columns.h"
#include "sql/statements.h"

namespace lochan::sql {

Statement ParseAnalyze(Cursor& cursor) {
  if (cursor.LooksAt("TABLES") && cursor.Size() > 1) cursor.Refuse("ANALYZE TABLES", "analyze each table");
  cursor.Accept("TABLE");
  Analyze analyze{.table = cursor.ExpectName("a table's name")};
  if (cursor.LooksAt("PARTITION")) cursor.Refuse("ANALYZE of one partition", "analyze the whole table");
  if (cursor.AtEnd()) return analyze;
  if (cursor.Accept("WITH")) {  // As in Trino.
    Cursor option = cursor.ExpectGroup();
    option.Expect("columns =");
    analyze.columns = ParseQuotedNames(option);
    option.ExpectEnd();
    return analyze;
  }
  cursor.Expect("COMPUTE STATISTICS");
  if (cursor.Accept("FOR COLUMNS")) {
    analyze.columns = ParseNames(cursor);
  } else if (!cursor.Accept("FOR ALL COLUMNS")) {
    analyze.scans = !cursor.Accept("NOSCAN");
  }
  return analyze;
}

}  // namespace lochan::sql
