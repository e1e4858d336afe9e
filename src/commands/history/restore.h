// RESTORE: a new version with the rows and columns of an old one.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::Restore& restore);

}  // namespace lochan::commands
