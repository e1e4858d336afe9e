// The audit log in SQL.
#pragma once

#include <string>

#include "commands/procedures/arguments.h"

namespace lochan::commands {

bool IsAuditTable(const std::string& space, const std::string& name);
// system.audit. It is for admins, who may share it through a view.
engine::ListedRelation AuditTable(Gate& gate, Ledger& ledger);

engine::ListedRelation ExpireAudit(Context& context, const Arguments& arguments);

}  // namespace lochan::commands
