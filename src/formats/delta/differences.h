// What commits did to a table's rows.
#pragma once

#include <memory>
#include <vector>

#include "formats/delta/delta_snapshot.h"
#include "table/changes.h"
#include "table/format.h"

namespace lochan::delta {

// Of `commits`, taken together, which lead from the first snapshot to the second.
Difference DifferenceOf(const DeltaSnapshot& from, const DeltaSnapshot& to,
                        const std::vector<std::shared_ptr<const Actions>>& commits);

// Of each version, by "Add CDC File" in the protocol. See HasChangeFeed.
ChangeFeed ReadChangeFeed(const std::shared_ptr<const Snapshot>& latest, std::int64_t first,
                          std::int64_t last, const Services& services);

}  // namespace lochan::delta
