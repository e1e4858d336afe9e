#include "storage/web_client.h"

#include "http.h"

namespace lochan::web {
namespace {

class CurlClient final : public WebClient {
 public:
  explicit CurlClient(const std::string& ca_file) : http_(ca_file) {}

  WebAnswer Send(const WebRequest& given) override {
    Request request{.method = given.method, .url = given.url, .headers = given.headers, .body = given.body};
    request.timeout_s = given.timeout_s;
    if (const AwsKeys& keys = given.aws_keys; !given.aws_service.empty()) {
      request.aws_scope = "aws:amz:" + keys.region + ':' + given.aws_service;
      request.aws_keys = keys.key_id + ':' + keys.secret;
      if (!keys.session_token.empty())
        request.headers.push_back("X-Amz-Security-Token: " + keys.session_token);
    }
    Response response = http_.Send(request);
    return {response.status, std::move(response.body), std::move(response.headers)};
  }

 private:
  Http http_;
};

}  // namespace
}  // namespace lochan::web

extern "C" lochan::WebClient* LochanOpenWebClient(const std::string& ca_file) {
  return new lochan::web::CurlClient(ca_file);
}
