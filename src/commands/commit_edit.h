// Commits a change to a table's metadata alone.
#pragma once

#include <memory>

#include "commands/context.h"

namespace lochan::commands {

// `edit` came from `target.table`. Makes no commit if it is null. Throws as lochan::Commit does.
void CommitEdit(Context& context, const OpenTable& target, std::shared_ptr<const MetadataEdit> edit);

}  // namespace lochan::commands
