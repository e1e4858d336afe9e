// CREATE TABLE ... SHALLOW CLONE: a new table that starts out with another's files.
#pragma once

#include "commands/context.h"
#include "sql/statement.h"

namespace lochan::commands {

// `replaced` is the table that has the name now, if any.
void CreateClone(Context& context, const sql::CreateTable& create, const std::optional<OpenTable>& replaced);

}  // namespace lochan::commands
