// Commits a change to a table's metadata alone.
#pragma once

#include <memory>

#include "commands/context.h"

namespace lochan::commands {

// For a change with no new data file for it to clean up. Gives it its commit id, and is otherwise as
// CommitByContract. Returns CommitReport::counts.
Properties CommitChange(Context& context, const OpenTable& target, Change change,
                        const ColumnMapping* mapping = nullptr);
// `edit` came from `target.table`. Makes no commit if it is null.
void CommitEdit(Context& context, const OpenTable& target, std::shared_ptr<const MetadataEdit> edit);

}  // namespace lochan::commands
