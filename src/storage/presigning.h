// URLs by which anyone can read one object of a store, for a short time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "storage/bucket.h"

namespace lochan {

// Gives the URL of the object with this key, in the bucket that it was made for. For one thread.
using Presigner = std::function<std::string(const std::string& key)>;

// What the modules `s3` and `azure` export, with C linkage. They leave `presigner` empty if we lack what it
// takes to sign.
using MakePresigner = void(const BucketOptions& options, std::int64_t life_s, Presigner& presigner);

}  // namespace lochan
