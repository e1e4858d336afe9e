#include "s3_client.h"
#include "storage/presigning.h"

extern "C" void LochanPresignS3(const lochan::BucketOptions& options, std::int64_t life_s,
                                lochan::Presigner& presigner) {
  const std::shared_ptr<Aws::S3::S3Client> client = lochan::s3::MakeClient(options);
  presigner = [client, bucket = options.address.authority, life_s](const std::string& key) {
    std::string url = client->GeneratePresignedUrl(bucket, key, Aws::Http::HttpMethod::HTTP_GET, life_s);
    if (url.empty()) throw lochan::Error(lochan::ErrorCode::kIo, {.what = "cannot sign a URL for S3"});
    return url;
  };
}
