// Takes back the writes of writers that have died. Thread-safe.
#pragma once

#include <string>
#include <vector>

#include "formats/hudi/moment.h"

namespace lochan::hudi {

// Of the pending instants of `moment`. Returns their times.
std::vector<std::string> RollBackFailedWrites(const Moment& moment);

}  // namespace lochan::hudi
