// CALL register_table: names a table that exists already.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation RegisterTable(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
