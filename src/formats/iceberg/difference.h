// What tells two snapshots of one table apart. Thread-safe.
#pragma once

#include "formats/iceberg/iceberg_snapshot.h"
#include "table/table.h"

namespace lochan::iceberg {

// Compares the two states instead of walking the snapshots between them, which may have expired or been
// rolled back. Of the manifests that both have, it reads only those of partitions whose deletes differ.
Difference DifferenceBetween(const IcebergSnapshot& earlier, const IcebergSnapshot& later);

}  // namespace lochan::iceberg
