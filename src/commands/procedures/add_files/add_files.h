// CALL add_files: makes the files of a folder part of a table, where they lie.
#pragma once

#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation AddFiles(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
