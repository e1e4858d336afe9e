// Makes a store of a bucket: retries, resumed and parallel reads, whole listings, and the proof that it
// honours create-if-absent.
#pragma once

#include <memory>

#include "base/clock.h"
#include "base/ids.h"
#include "storage/bucket.h"

namespace lochan {

// It takes only locations in that bucket, under any of their schemes.
std::unique_ptr<ObjectStore> MakeRemoteStore(std::unique_ptr<Bucket> bucket, Clock& clock, IdSource& ids);

}  // namespace lochan
