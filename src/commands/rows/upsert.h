// INSERT into a table with record keys, where a row takes the place of the stored one that has its key.
#pragma once

#include "commands/table_write.h"

namespace lochan::commands {

// Whether the session or the table asks for that.
bool Upserts(const Context& context, const OpenTable& target);

// `rows` have all of the table's columns and types. Of those with one key, stored or new, the one with the
// greatest ordering value stays, and on a tie the last.
RowTally Upsert(Context& context, TableWrite& write, const sql::SqlText& rows);

// "2 rows inserted, 1 updated, 0 deleted".
std::string UpsertOutcome(const RowTally& counts);

}  // namespace lochan::commands
