// ANALYZE TABLE and compute_table_stats: both store how many distinct values a table's columns have.
#pragma once

#include "commands/context.h"
#include "commands/procedures/arguments.h"

namespace lochan::commands {

void Run(Context& context, const sql::Analyze& analyze);
engine::ListedRelation ComputeTableStats(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
