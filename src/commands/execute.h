// Runs one parsed statement.
#pragma once

#include "commands/context.h"
#include "sql/statement.h"

namespace lochan::commands {

void Execute(Context& context, const sql::Statement& statement);

}  // namespace lochan::commands
