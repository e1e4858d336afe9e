// A step as a statement of its own, outside a pipeline. Each is a run of that one step.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::DefineStep& define);
void Run(Context& context, const sql::Refresh& refresh);

}  // namespace lochan::commands
