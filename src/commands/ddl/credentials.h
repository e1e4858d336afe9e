// Statements about the credentials that the catalog keeps.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::CreateCredential& create);
void Run(Context& context, const sql::DropCredential& drop);
engine::ListedRelation ListCredentials(Context& context);

}  // namespace lochan::commands
