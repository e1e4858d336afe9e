// The files of a folder as a snapshot. Each folder below it is listed at most once, when a scan first cannot
// rule it out. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/hive/folder.h"

namespace lochan::hive {

// One that a metastore has named. Its files lie anywhere below its folder.
struct PlacedPartition {
  PartitionValues values;
  std::string folder;
};
using PlacedPartitions = std::optional<std::vector<PlacedPartition>>;

// Unless the partitions are given, the levels of folders must be the identity fields of `definition`, in
// order.
std::shared_ptr<const Snapshot> MakeFolderSnapshot(Folder folder, TableDefinition definition,
                                                   PlacedPartitions partitions = {});

}  // namespace lochan::hive
