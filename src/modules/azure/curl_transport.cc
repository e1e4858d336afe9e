#include "curl_transport.h"

#include <utility>

#include "../web/http.h"

namespace lochan::azure {
namespace {

namespace http = Azure::Core::Http;
using Azure::Core::Context;

class ReceivedBody final : public Azure::Core::IO::BodyStream {
 public:
  explicit ReceivedBody(std::string bytes) : bytes_(std::move(bytes)) {}

  std::int64_t Length() const override { return std::ssize(bytes_); }

 private:
  std::size_t OnRead(std::uint8_t* buffer, std::size_t size, const Context& /*context*/) override {
    const std::size_t copied = bytes_.copy(reinterpret_cast<char*>(buffer), size, position_);
    position_ += copied;
    return copied;
  }

  const std::string bytes_;
  std::size_t position_ = 0;
};

class Transport final : public http::HttpTransport {
 public:
  explicit Transport(const std::string& ca_file) : http_(ca_file) {}

  std::unique_ptr<http::RawResponse> Send(http::Request& given, const Context& context) override {
    const std::vector<std::uint8_t> body = given.GetBodyStream()->ReadToEnd(context);
    web::Request request{.method = given.GetMethod().ToString(),
                         .url = given.GetUrl().GetAbsoluteUrl(),
                         .body = {reinterpret_cast<const char*>(body.data()), body.size()},
                         .takes_cut_answer = !given.ShouldBufferResponse()};
    // The signature covers it, so libcurl must not add one.
    if (!given.GetHeader("content-type")) request.headers.emplace_back("Content-Type:");
    for (const auto& [name, value] : given.GetHeaders())
      request.headers.emplace_back(name).append(": ").append(value);
    web::Response response = http_.Send(request);
    auto raw =
        std::make_unique<http::RawResponse>(1, 1, static_cast<http::HttpStatusCode>(response.status), "");
    for (const auto& [name, value] : response.headers) raw->SetHeader(name, value);
    raw->SetBodyStream(std::make_unique<ReceivedBody>(std::move(response.body)));
    return raw;
  }

 private:
  web::Http http_;
};

}  // namespace

std::shared_ptr<http::HttpTransport> MakeTransport(const std::string& ca_file) {
  return std::make_shared<Transport>(ca_file);
}

}  // namespace lochan::azure
