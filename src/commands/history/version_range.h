// The versions that lie between two ends, each a version, a branch, a tag or a time.
#pragma once

#include <vector>

#include "commands/history/ancestry.h"
#include "engine/relation.h"

namespace lochan::commands {

// Oldest first, both ends included. Without `last`, it ends at the table's snapshot. Throws kInvalid if no
// line of versions joins the ends, and kNotFound if part of it has expired.
std::vector<const VersionInfo*> VersionRange(const OpenTable& table, const Ancestry& ancestry,
                                             const engine::AsOf& first, const engine::AsOf& last);

}  // namespace lochan::commands
