// Does to a real table what the model's statements say, the way that the SQL layer would. Each row is a file.
#pragma once

#include "process.h"

namespace lochan::simulation {

void CreateTable(World& world, Process& process);

// Reads every data file.
State ReadState(Process& process, const Snapshot& snapshot);

// Returns whether there was anything to commit. Runs it again after a conflict, a few times.
bool Execute(World& world, Process& process, const Statement& statement);

}  // namespace lochan::simulation
