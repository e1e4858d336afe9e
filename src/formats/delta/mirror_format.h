// Delta as the format of a mirror. Thread-safe.
#pragma once

#include <memory>

#include "formats/delta/delta.h"
#include "table/mirror.h"

namespace lochan::delta {

// A `txn` action by which each of our commits to a mirror gives its own version. Other writers leave it
// behind.
inline constexpr const char* kMirrorHeadId = "lochan.mirror-head";

// Borrows `format`, as do the tables that it gives.
std::unique_ptr<MirrorFormat> MakeMirrorFormat(const DeltaFormat& format, const Services& services);

}  // namespace lochan::delta
