// CALL: finds a procedure by its name, runs it and reports its rows.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::CallProcedure& call);

}  // namespace lochan::commands
