#include <aws/core/auth/AWSCredentialsProvider.h>

#include "s3_client.h"
#include "storage/web_client.h"

namespace lochan::s3 {
namespace {

class Identity final : public AwsIdentity {
 public:
  explicit Identity(const BucketOptions& options)
      : provider_(CredentialsOf(options)), region_(Configure(options).region) {}

  AwsKeys Keys() override {
    const Aws::Auth::AWSCredentials keys = provider_->GetAWSCredentials();
    return {keys.GetAWSAccessKeyId(), keys.GetAWSSecretKey(), keys.GetSessionToken(), region_};
  }

 private:
  const std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider_;
  const std::string region_;
};

}  // namespace
}  // namespace lochan::s3

extern "C" lochan::AwsIdentity* LochanFindAwsIdentity(const lochan::BucketOptions& options) {
  lochan::s3::StartSdk();
  return new lochan::s3::Identity(options);
}
