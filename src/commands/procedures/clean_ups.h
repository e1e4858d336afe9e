// The procedures that delete files.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation ExpireSnapshots(Context& context, const Arguments& arguments);
engine::ListedRelation RemoveOrphanFiles(Context& context, const Arguments& arguments);
// Our own: what the table's properties ask for after a commit.
engine::ListedRelation RunUpkeep(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
