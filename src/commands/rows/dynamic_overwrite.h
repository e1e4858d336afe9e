// INSERT OVERWRITE in Spark's dynamic mode, which replaces the partitions that the new rows fall in.
#pragma once

#include "commands/table_write.h"

namespace lochan::commands {

// Removes the old rows of the partitions that `write` has put rows in so far. That includes rows in files of
// other specs, which belong to the partition that they would be written to now.
void ClearWrittenPartitions(Context& context, const sql::Name& table, TableWrite& write);

}  // namespace lochan::commands
