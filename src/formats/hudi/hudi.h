// Apache Hudi: a table is a folder of file groups, and the timeline in its `.hoodie` says which files count.
#pragma once

#include <memory>

#include "table/format.h"

namespace lochan::hudi {

// It is also a CanExpire, a CanForget and a HasChangeFeed.
std::unique_ptr<Format> MakeHudiFormat(const Services& services);

}  // namespace lochan::hudi
