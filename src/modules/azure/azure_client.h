// The Azure SDK's client for a container, set up to try each request once.
#pragma once

#include <azure/storage/blobs.hpp>

#include "storage/bucket.h"

namespace lochan::azure {

// ADLS Gen2 is reached through its Blob endpoint.
Azure::Storage::Blobs::BlobContainerClient MakeClient(const BucketOptions& options);

}  // namespace lochan::azure
