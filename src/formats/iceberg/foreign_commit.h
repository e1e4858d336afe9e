// Makes a commit that another engine has stated fit to apply. Pure. `base` is null if there is no table yet.
#pragma once

#include <optional>
#include <string>

#include "formats/iceberg/updates.h"

namespace lochan::iceberg {

// In the words of the reference implementation, which its clients look for. Nullopt if all hold.
std::optional<std::string> FailedRequirement(const TableMetadata* base, const TableCommit& commit);

// With ids that are free in `base`, and none that is kLastAdded. It lands only on that very metadata file.
// Throws kInvalid or kUnsupported for an update that no table should take.
TableCommit Settled(const TableMetadata* base, const TableCommit& commit);

// Throws kInvalid if engines could not open a table with this metadata.
void CheckSound(const TableMetadata& metadata);

// Whether it adds snapshots, all of which `base` has.
bool HasLanded(const TableMetadata& base, const TableCommit& commit);

}  // namespace lochan::iceberg
