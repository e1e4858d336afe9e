// The AWS SDK's client, set up to try each request once, and its errors in the terms of storage/bucket.h.
#pragma once

#include <aws/s3/S3Client.h>

#include <memory>
#include <string>
#include <utility>

#include "storage/bucket.h"

namespace lochan::s3 {

// Empty for Amazon's own.
std::string EndpointOf(const BucketOptions& options);

std::unique_ptr<Aws::S3::S3Client> MakeClient(const BucketOptions& options);

Error ToError(const Aws::S3::S3Error& error);

template <typename Outcome>
auto ResultOf(Outcome outcome) {
  if (!outcome.IsSuccess()) throw ToError(outcome.GetError());
  return outcome.GetResultWithOwnership();
}

}  // namespace lochan::s3
