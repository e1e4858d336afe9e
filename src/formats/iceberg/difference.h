// What tells two snapshots of one table apart. Thread-safe.
#pragma once

#include <optional>

#include "formats/iceberg/iceberg_snapshot.h"
#include "table/table.h"

namespace lochan::iceberg {

// Compares the two states instead of walking the snapshots between them, which may have expired or been
// rolled back. Of the manifests that both have, it reads only those of partitions whose deletes differ.
Difference DifferenceBetween(const IcebergSnapshot& earlier, const IcebergSnapshot& later);

// What a snapshot did, told without its parent. Nullopt unless it is an append.
std::optional<Difference> AppendedBy(const IcebergSnapshot& snapshot);

}  // namespace lochan::iceberg
