// The Azure SDK's client for a container, set up to try each request once.
#pragma once

#include <azure/storage/blobs.hpp>

#include "storage/bucket.h"

namespace lochan::azure {

// ADLS Gen2 is reached through its Blob endpoint.
Azure::Storage::Blobs::BlobContainerClient MakeClient(const BucketOptions& options);

// What signs for an account until `expiry`: its own key, or else one that it delegates to our identity.
struct SigningKey {
  std::string account;
  std::string container;
  std::string key;  // In base64.
  std::optional<Azure::Storage::Blobs::Models::UserDelegationKey> delegated = {};
};

// Nullopt if all that we have is a signature ourselves.
std::optional<SigningKey> SigningKeyOf(const BucketOptions& options, const Azure::DateTime& expiry);

}  // namespace lochan::azure
