// Makes the snapshot of a change: its manifests, its manifest list and its summary.
#pragma once

#include "formats/iceberg/attempt_files.h"
#include "formats/iceberg/iceberg_snapshot.h"
#include "table/change.h"
#include "table/format.h"

namespace lochan::iceberg {

// `parent` is null for a snapshot that starts from nothing. `metadata` has the definition that the change
// gives the table. Throws kConflict if `parent` lacks a file that the change removes.
SnapshotInfo WriteSnapshot(const IcebergSnapshot* parent, const TableMetadata& metadata, const Change& change,
                           const Services& services, AttemptFiles& files);

}  // namespace lochan::iceberg
