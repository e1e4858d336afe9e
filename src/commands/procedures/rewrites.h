// The procedures that put the same rows in better files.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation RewriteDataFiles(Context& context, const Arguments& arguments);
engine::ListedRelation RewriteManifests(Context& context, const Arguments& arguments);
engine::ListedRelation RewritePositionDeleteFiles(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
