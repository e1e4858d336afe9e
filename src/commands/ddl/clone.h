// CREATE TABLE ... SHALLOW CLONE: a new table that starts out with another's files.
#pragma once

#include "commands/context.h"
#include "sql/statement.h"

namespace lochan::commands {

// `replaced` is the table that has the name now, if any.
// A clone has a WriterSequence of this name. Unlike the files that it borrows, that stays for good.
inline std::string CloneMark(const Table& source) { return "lochan.clone-of." + source.Uuid(); }

void CreateClone(Context& context, const sql::CreateTable& create, const std::optional<OpenTable>& replaced);

}  // namespace lochan::commands
