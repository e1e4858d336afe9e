// The files of a folder as a snapshot. Each folder below it is listed at most once, when a scan first cannot
// rule it out. Thread-safe.
#pragma once

#include <memory>

#include "formats/hive/folder.h"

namespace lochan::hive {

// The levels of folders must be the identity fields of `definition`, in order.
std::shared_ptr<const Snapshot> MakeFolderSnapshot(Folder folder, TableDefinition definition);

}  // namespace lochan::hive
