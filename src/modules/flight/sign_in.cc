#include "sign_in.h"

#include <arrow/flight/server_auth.h>
#include <arrow/flight/server_middleware.h>
#include <arrow/util/base64.h>
#include <arrow/util/string.h>

namespace lochan::flight {
namespace {

namespace af = arrow::flight;

constexpr const char* kKey = "user";
constexpr const char* kHeader = "authorization";

class SignedIn final : public af::ServerMiddleware {
 public:
  SignedIn(std::string user, std::string bearer) : user_(std::move(user)), bearer_(std::move(bearer)) {}

  const std::string& User() const { return user_; }
  std::string name() const override { return kKey; }
  // A client that gave a password looks here for the token to go on with.
  void SendingHeaders(af::AddCallHeaders* headers) override {
    if (!bearer_.empty()) headers->AddHeader(kHeader, "Bearer " + bearer_);
  }
  void CallCompleted(const arrow::Status& /*status*/) override {}

 private:
  const std::string user_;
  const std::string bearer_;
};

class Doorman final : public af::ServerMiddlewareFactory {
 public:
  explicit Doorman(server::SqlService& service) : service_(service) {}

  arrow::Status StartCall(const af::CallInfo& /*info*/, const af::ServerCallContext& context,
                          std::shared_ptr<af::ServerMiddleware>* middleware) override {
    const auto found = context.incoming_headers().find(kHeader);
    try {
      *middleware = SignIn(found == context.incoming_headers().end() ? "" : std::string(found->second));
      return arrow::Status::OK();
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kDenied) return ToStatus(error);
      return af::MakeFlightError(af::FlightStatusCode::Unauthenticated, error.what());
    }
  }

 private:
  std::shared_ptr<SignedIn> SignIn(const std::string& header) const {
    using arrow::internal::AsciiEqualsCaseInsensitive;
    const std::string scheme = header.substr(0, header.find(' '));
    const std::string rest = header.substr(header.find(' ') + 1);
    if (!AsciiEqualsCaseInsensitive(scheme, "basic"))
      return std::make_shared<SignedIn>(
          service_.SignIn(AsciiEqualsCaseInsensitive(scheme, "bearer") ? rest : ""), "");
    const std::string pair = arrow::util::base64_decode(rest);
    const std::string token = pair.substr(pair.find(':') + 1);
    const std::string user = service_.SignIn(token);
    if (AsciiEqualsCaseInsensitive(user, pair.substr(0, pair.find(':'))))
      return std::make_shared<SignedIn>(user, token);
    throw Error(ErrorCode::kDenied, {.what = "denied: the token is that of another user"});
  }

  server::SqlService& service_;
};

}  // namespace

void RequireSignIn(af::FlightServerOptions& options, server::SqlService& service) {
  options.auth_handler = std::make_shared<af::NoOpAuthHandler>();
  options.middleware.emplace_back(kKey, std::make_shared<Doorman>(service));
}

server::SqlClient ClientOf(const af::ServerCallContext& context) {
  return {dynamic_cast<SignedIn&>(*context.GetMiddleware(kKey)).User(),
          [&context] { return context.is_cancelled(); }};
}

}  // namespace lochan::flight
