// ERASE: takes rows out of every version of a table, and all trace of them out of its files.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::Erase& erase);

}  // namespace lochan::commands
