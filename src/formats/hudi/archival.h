// Keeps the active timeline short, and rids the metadata of the names of partitions. Thread-safe.
#pragma once

#include <memory>

#include "formats/hudi/place.h"

namespace lochan::hudi {

// Archives the instants that a clean has passed, as far as their files have gone.
void ArchiveCleanedInstants(const std::shared_ptr<const Place>& place);
// Takes the paths out of what other engines archived, and unmarks the partitions that have no files.
void ForgetPartitions(const std::shared_ptr<const Place>& place);

}  // namespace lochan::hudi
