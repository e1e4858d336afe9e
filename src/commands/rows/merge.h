// MERGE as a part of a larger write.
#pragma once

#include "commands/table_write.h"

namespace lochan::commands {

RowTally MergeInto(Context& context, const sql::Merge& merge, TableWrite& write);

}  // namespace lochan::commands
