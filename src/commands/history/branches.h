// Statements that make, move and drop branches and tags.
#pragma once

#include <memory>
#include <string>

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::PutRef& put);
void Run(Context& context, const sql::DropRef& drop);

// The table on its main branch, whatever the session's audit settings. Throws kInvalid for a name such as
// t.branch_x.
OpenTable ResolveMain(Context& context, const sql::Name& name, Privilege privilege = Privilege::kModify);

// Makes the branch if there is none. Throws kConflict if it is no longer as `table` saw it.
void MoveBranch(Context& context, const OpenTable& table, const std::string& branch, VersionId version);

// Throws kInvalid if the table has been replaced since `version`, so that no column could show its values.
void CheckSharesColumns(const OpenTable& table, VersionId version);

// Throws kInvalid if `rows`, which are to become the table's, break a NOT NULL that was set after they were
// written.
void CheckNotNull(Context& context, const OpenTable& table, const std::shared_ptr<const Snapshot>& rows);

}  // namespace lochan::commands
