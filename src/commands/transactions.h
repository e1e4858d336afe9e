// BEGIN, COMMIT and ROLLBACK, and what an open transaction means for the statements between them.
#pragma once

#include "commands/context.h"
#include "table/commit.h"

namespace lochan::commands {

void Run(Context& context, const sql::TransactionControl& control);

// Whether the statement leaves the lake as it is.
bool OnlyReads(const sql::Statement& statement);

// These go around each statement. The first throws if an open transaction cannot take it.
void AdmitToTransaction(Context& context, const sql::Statement& statement);
void NoteReadsOfTransaction(Context& context);

// Commits the change or, in a transaction, keeps it for COMMIT. Once this returns, the files in
// `change.added` are no longer the caller's to delete. Throws as lochan::Commit does.
CommitReport CommitOrKeep(Context& context, const OpenTable& target, const Change& change);

}  // namespace lochan::commands
