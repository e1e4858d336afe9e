// Brings what other lines of versions did onto a table's main branch.
#pragma once

#include "commands/context.h"
#include "commands/history/ancestry.h"

namespace lochan::commands {

void Run(Context& context, const sql::MergeBranch& merge);

// Applies what one version did to its parent. Returns the version of the main branch that has it.
VersionId CherryPick(Context& context, const OpenTable& main, const Ancestry& ancestry,
                     const VersionInfo& source);

}  // namespace lochan::commands
