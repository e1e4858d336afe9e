// ANALYZE.
#include "sql/statements.h"

namespace lochan::sql {

Statement ParseAnalyze(Cursor& cursor) {
  if (cursor.LooksAt("TABLES") && cursor.Size() > 1) cursor.Refuse("ANALYZE TABLES", "analyze each table");
  cursor.Accept("TABLE");
  Analyze analyze{.table = cursor.ExpectName("a table's name")};
  if (cursor.LooksAt("PARTITION")) cursor.Refuse("ANALYZE of one partition", "analyze the whole table");
  if (cursor.AtEnd()) return analyze;
  cursor.Expect("COMPUTE STATISTICS");
  if (cursor.Accept("FOR COLUMNS")) {
    analyze.columns.push_back(cursor.ExpectName("a column's name"));
    while (cursor.Accept(",")) analyze.columns.push_back(cursor.ExpectName("a column's name"));
  } else if (!cursor.Accept("FOR ALL COLUMNS")) {
    analyze.scans = !cursor.Accept("NOSCAN");
  }
  return analyze;
}

}  // namespace lochan::sql
