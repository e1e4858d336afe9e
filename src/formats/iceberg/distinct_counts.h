// Counts of distinct values: Theta sketches in a Puffin file, with their estimates in the table's metadata.
// Thread-safe.
#pragma once

#include <cstdint>
#include <optional>

#include "formats/iceberg/metadata.h"
#include "table/format.h"
#include "table/sketches.h"

namespace lochan::iceberg {

// As KeepsSketches::StoreSketches.
StoredSketches WriteSketches(const TableMetadata& metadata, const SnapshotInfo& snapshot,
                             const Sketches& sketches, const Services& services);

// The count of `snapshot`, or else that of the latest snapshot before it that has one.
std::optional<std::int64_t> FindDistinctCount(const TableMetadata& metadata, const SnapshotInfo& snapshot,
                                              FieldId column);

}  // namespace lochan::iceberg
