// Reads a data file, and compares it with its row count, statistics and partition values.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

// Each mismatch as a phrase. `task` is of `snapshot`, and has its statistics.
std::vector<std::string> CompareContents(Context& context, const Snapshot& snapshot, const ScanTask& task);

}  // namespace lochan::commands
