// VERSION AS OF and TIMESTAMP AS OF.
#pragma once

#include <memory>

#include "commands/context.h"
#include "engine/relation.h"

namespace lochan::commands {

// Throws kInvalid for NULL.
engine::AsOf Evaluate(Context& context, const sql::AsOf& as_of);

// The statement's own snapshot if `as_of` is empty. Throws kNotFound.
std::shared_ptr<const Snapshot> SnapshotAsOf(const OpenTable& table, const engine::AsOf& as_of);

}  // namespace lochan::commands
