// The procedure that drops a table's old versions and deletes their files.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation ExpireSnapshots(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
