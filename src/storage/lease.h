// Credentials that reach one folder of a store, for a short time. Plain values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/bucket.h"

namespace lochan {

struct LeaseTerms {
  bool writes = false;
  std::string user;  // For the store's own logs.
  std::int64_t life_s = 0;
  std::string role = {};  // That which S3's leases assume.
};

struct Lease {
  // Named as the options of a Credential.
  std::map<std::string, std::string> settings;
  std::int64_t expires_ms = 0;
};

// What the modules `s3` and `azure` export, with C linkage. The folder is the options' address. They leave
// `lease` empty if we lack what it takes to give one.
using GrantLease = void(const BucketOptions& options, const LeaseTerms& terms, std::optional<Lease>& lease);

}  // namespace lochan
