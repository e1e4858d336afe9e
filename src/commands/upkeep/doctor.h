// `lochan doctor`: tells what ails each table, and runs the cures that lose nothing.
#pragma once

#include <optional>

#include "commands/context.h"

namespace lochan::commands {

// Of all tables, if none is named. It goes on past one that fails, and throws at the end.
void Doctor(Context& context, const std::optional<sql::Name>& table, bool fixes);

}  // namespace lochan::commands
