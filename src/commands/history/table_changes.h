// table_changes: the rows that a range of versions inserted and deleted.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/history/ancestry.h"
#include "table/changes.h"

namespace lochan::commands {

using Versions = std::vector<const VersionInfo*>;

// Those that table_changes adds.
std::vector<Field> ChangeColumns();
bool KeepsChanges(const OpenTable& table);
// Throws unless table_changes can show them.
void RequireChanges(const OpenTable& table);
// The rows of `task` that the same file lacks in `other`.
ScanTask Except(ScanTask task, const ScanTask& other);

// Of versions that follow each other, up to the table's snapshot at most.
ChangeFeed FeedOf(const Cancellation& cancellation, const OpenTable& table, const Ancestry& ancestry,
                  const Versions& versions);
// The rows that table_changes gives for them, whatever the user may see.
engine::ViewRelation ChangeRows(Context& context, const OpenTable& table, const Versions& versions,
                                ChangeFeed feed);

// Both ends are included. With no `last`, the range ends at the version that the statement sees.
engine::ViewRelation TableChanges(Context& context, const std::string& name, const engine::AsOf& first,
                                  const engine::AsOf& last);

}  // namespace lochan::commands
