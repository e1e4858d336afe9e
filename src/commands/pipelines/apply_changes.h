// APPLY CHANGES. The table comes to be the same in whatever order and batches the events arrive, and however
// often.
#pragma once

#include "commands/pipelines/step_table.h"

namespace lochan::commands {

// Begins the table's write, and leaves the commit to the caller.
void ApplyChanges(Context& context, const sql::Step& step, StepTable& table, const sql::SqlText& records);

}  // namespace lochan::commands
