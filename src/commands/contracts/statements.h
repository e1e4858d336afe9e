// The statements that set, drop, show, export and validate a table's contract.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::Boxed<sql::ContractStatement>& statement);

// SHOW CONTRACT, and SHOW CONTRACT CHANGES.
engine::ListedRelation ShowContract(Context& context, const sql::Show& show);

}  // namespace lochan::commands
