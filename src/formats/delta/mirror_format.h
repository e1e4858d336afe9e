// Delta as the format of a mirror. Thread-safe.
#pragma once

namespace lochan::delta {

// A `txn` action by which each of our commits to a mirror gives its own version. Other writers leave it
// behind.
inline constexpr const char* kMirrorHeadId = "lochan.mirror-head";

}  // namespace lochan::delta
