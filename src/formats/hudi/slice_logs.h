// The logs of one file slice, as the engine's merge reads them.
#pragma once

#include <memory>

#include "formats/hudi/moment.h"
#include "table/file_groups.h"

namespace lochan::hudi {

// As of the commit `rank`. `slice` must be of `moment`.
std::shared_ptr<const Logs> MakeLogs(std::shared_ptr<const Moment> moment, Rank rank, Slice slice,
                                     std::shared_ptr<const MergeRule> rule);

}  // namespace lochan::hudi
