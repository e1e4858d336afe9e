// SHOW and DESCRIBE. In each result, the column that names a thing is `name`.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

engine::ListedRelation ListingOf(Context& context, const sql::Show& show);

}  // namespace lochan::commands
