// Does again, on another line of versions, what some commits did. No data file is copied.
#pragma once

#include <optional>

#include "commands/context.h"

namespace lochan::commands {

// A change to `base` that adds and removes the files, and deletes the rows, that `difference` does. Nullopt
// if `base` has changed one of those files. Equality deletes come along as the positions that they hit.
std::optional<Change> ReplayOn(engine::Connection& engine, const Snapshot& base,
                               const Difference& difference);

}  // namespace lochan::commands
