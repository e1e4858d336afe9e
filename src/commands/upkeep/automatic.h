// The upkeep that a table's properties ask for. It runs in the writer's own process, after its commit.
#pragma once

#include <cstdint>

#include "commands/context.h"
#include "commands/upkeep/settings.h"

namespace lochan::commands {

// For the tables that the last statement wrote. That has landed, so a failure here is only a warning.
void RunDueUpkeep(Context& context);

struct UpkeepReport {
  std::int64_t dropped_rows = 0;
  std::int64_t compacted_files = 0;
  std::int64_t deleted_files = 0;
};

// All of it, now, for a table that nobody writes.
UpkeepReport RunUpkeepNow(Context& context, const sql::Name& name);

// The condition that the rows meet that are too old.
sql::SqlText OverdueRows(const Context& context, const RowRetention& retention, const Schema& schema);

}  // namespace lochan::commands
