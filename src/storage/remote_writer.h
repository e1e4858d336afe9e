// Streams an object to a bucket, and finds out what became of a write whose answer was lost.
#pragma once

#include <memory>
#include <string>

#include "storage/bucket.h"
#include "storage/retries.h"

namespace lochan {

// Holds at most two parts in memory: one that is being sent, and one that is being filled.
std::unique_ptr<ObjectWriter> MakeRemoteWriter(std::unique_ptr<Upload> upload, std::string location,
                                               const Retries& retries);

}  // namespace lochan
