// ALTER TABLE ... ADD FORMAT and DROP FORMAT.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::ChangeMirror& change);

}  // namespace lochan::commands
