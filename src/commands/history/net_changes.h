// Changes that undo each other: a row that is both removed and added has not changed.
#pragma once

#include <string>

#include "commands/context.h"
#include "table/transaction.h"

namespace lochan::commands {

// A name by which queries read `tasks` of `snapshot`, with its columns and then those of `more`. Those that a
// task has no partition value for are read from its file.
std::string LendChanges(Context& context, const std::string& label, const Snapshot& snapshot,
                        const std::vector<Field>& more, std::vector<ScanTask> tasks);

// The inserts and deletes that are left of `changes`, which has the columns of `schema`, the type of change,
// and then `groups`. That is empty, or further columns, each after a comma, whose values are netted apart.
std::string NetChanges(const Schema& schema, const std::string& changes, const std::string& groups = "");

// Where a transaction has changed a row twice, its feed would not tell which change came last. This gives
// such a table a feed of net inserts and deletes.
void SettleFeeds(Context& context, Transaction& transaction);

}  // namespace lochan::commands
