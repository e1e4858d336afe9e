// Single HTTP requests to a service that is no store. The modules implement this. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/bucket.h"

namespace lochan {

struct AwsKeys {
  std::string key_id;
  std::string secret;
  std::string session_token = {};
  std::string region = {};
};

class AwsIdentity {
 public:
  virtual ~AwsIdentity() = default;

  // Renews those that are about to expire. They are empty if none are found.
  virtual AwsKeys Keys() = 0;
};

struct WebRequest {
  std::string method;
  std::string url;
  std::vector<std::string> headers = {};
  std::string body = {};
  // If it is given, the request is signed for this service of Amazon's, by Signature Version 4.
  std::string aws_service = {};
  AwsKeys aws_keys = {};
  int timeout_s = 0;  // For all of it. With 0, only a stall ends it.
};

struct WebAnswer {
  int status = 0;
  std::string body;
  std::map<std::string, std::string> headers = {};  // By name in lower case.
};

class WebClient {
 public:
  virtual ~WebClient() = default;

  // Follows no redirect. Throws kBusy if no answer comes.
  virtual WebAnswer Send(const WebRequest& request) = 0;
};

// Loads the module `web`.
std::unique_ptr<WebClient> NewWebClient();

// What the modules `web` and `s3` export, with C linkage. The caller owns the result.
using OpenWebClient = WebClient*(const std::string& ca_file);
using FindAwsIdentity = AwsIdentity*(const BucketOptions& options);

}  // namespace lochan
