// ATTACH, DETACH and SHOW CATALOGS.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::Attach& attach);
void Run(Context& context, const sql::Detach& detach);
engine::ListedRelation ListCatalogs(Context& context);

}  // namespace lochan::commands
