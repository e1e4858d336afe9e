// The AWS SDK's client, set up to try each request once, and its errors in the terms of storage/bucket.h.
#pragma once

#include <aws/s3/S3Client.h>

#include <memory>
#include <string>
#include <utility>

#include "storage/bucket.h"

namespace lochan::s3 {

// It is never shut down: its threads would race with the end of the process.
void StartSdk();

// Empty for Amazon's own.
std::string EndpointOf(const BucketOptions& options);

std::unique_ptr<Aws::S3::S3Client> MakeClient(const BucketOptions& options);

// For STS, at the same endpoint if that is not Amazon's.
Aws::S3::S3ClientConfiguration Configure(const BucketOptions& options);
std::shared_ptr<Aws::Auth::AWSCredentialsProvider> CredentialsOf(const BucketOptions& options);

Error ToError(const Aws::S3::S3Error& error);

template <typename Outcome>
auto ResultOf(Outcome outcome) {
  if (!outcome.IsSuccess()) throw ToError(outcome.GetError());
  return outcome.GetResultWithOwnership();
}

}  // namespace lochan::s3
