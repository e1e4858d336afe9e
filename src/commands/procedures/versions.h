// The procedures that move a table among its versions.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation RollbackToSnapshot(Context& context, const Arguments& arguments);
engine::ListedRelation RollbackToTimestamp(Context& context, const Arguments& arguments);
engine::ListedRelation SetCurrentSnapshot(Context& context, const Arguments& arguments);
engine::ListedRelation FastForward(Context& context, const Arguments& arguments);
engine::ListedRelation CherrypickSnapshot(Context& context, const Arguments& arguments);
engine::ListedRelation PublishChanges(Context& context, const Arguments& arguments);
engine::ListedRelation AncestorsOf(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
