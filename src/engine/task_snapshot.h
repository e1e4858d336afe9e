// Chosen tasks of a table as a snapshot of their own, so that the one scan can read them for a rewrite.
#pragma once

#include <memory>
#include <vector>

#include "table/snapshot.h"

namespace lochan::engine {

std::shared_ptr<const Snapshot> MakeTaskSnapshot(TableDefinition definition, ColumnMapping mapping,
                                                 std::vector<ScanTask> tasks);

}  // namespace lochan::engine
