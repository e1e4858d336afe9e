// CONVERT TO and MSCK REPAIR TABLE.
#include "base/text.h"
#include "sql/columns.h"
#include "sql/statements.h"

namespace lochan::sql {

Statement ParseConvert(Cursor& cursor) {
  cursor.Expect("TO");
  ConvertTable convert;
  convert.format = ToLower(cursor.ExpectIdentifier("DELTA or ICEBERG"));
  convert.source = cursor.ExpectName("a table's name, or parquet.`folder`");
  convert.takes_statistics = !cursor.Accept("NO STATISTICS");
  if (cursor.Accept("PARTITIONED BY"))
    cursor.ExpectEach([&](Cursor& item) { convert.partitioning.push_back(ParseColumn(item)); });
  if (cursor.Accept("NO STATISTICS")) convert.takes_statistics = false;
  return convert;
}

Statement ParseRepair(Cursor& cursor) {
  cursor.Expect("TABLE");
  RepairTable repair{cursor.ExpectName("a table's name")};
  cursor.AcceptAny({"ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS"});
  return repair;
}

}  // namespace lochan::sql
