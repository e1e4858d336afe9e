// Spreads independent pieces of work over threads.
#pragma once

#include <cstddef>
#include <functional>

namespace lochan {

std::size_t CoreCount();

// Calls `work` once for each index below `count`, on at most `max_threads` threads, the caller's among them.
// After the first exception no further piece starts; it is rethrown when the running ones have ended.
void ParallelFor(std::size_t count, const std::function<void(std::size_t)>& work,
                 std::size_t max_threads = CoreCount());

}  // namespace lochan
