// RESTORE: a new version with the rows and columns of an old one.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// Makes a new version with the rows of `past`.
void RestoreTo(Context& context, const OpenTable& target, const Snapshot& past);

void Run(Context& context, const sql::Restore& restore);

}  // namespace lochan::commands
