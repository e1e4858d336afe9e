// Changes a table that has no keys, and may hold a row many times.
#pragma once

#include "commands/pipelines/step_table.h"

namespace lochan::commands {

// Adds the rows of one query and takes out those of the other, as far as they do not cancel out. Throws
// kCorrupt if the table lacks one that is to go.
void ApplyNetRows(Context& context, StepTable& table, TableWrite& write, const sql::SqlText& added,
                  const sql::SqlText& removed);

}  // namespace lochan::commands
