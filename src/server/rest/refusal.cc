#include "server/rest/refusal.h"

#include <fmt/format.h>

#include "base/amounts.h"
#include "base/json_string.h"
#include "base/utf8.h"
#include "server/request_text.h"

namespace lochan::server {
namespace {

std::string TypeOf(ErrorCode code) {
  if (code == ErrorCode::kAlreadyExists) return "AlreadyExistsException";
  if (code == ErrorCode::kCommitUnknown) return "CommitStateUnknownException";
  switch (StatusOf(code)) {
    case 400: return "BadRequestException";
    case 403: return "ForbiddenException";
    case 404: return "NotFoundException";
    case 409: return "CommitFailedException";
    case 503: return "ServiceUnavailableException";
    default: return "InternalServerError";
  }
}

std::string OneLine(const ErrorText& text) {
  return text.what + (text.where.empty() ? "" : ", at " + text.where) +
         (text.next.empty() ? "" : "; " + text.next);
}

HttpResponse Refuse(Visit& visit, const Refusal& refusal) {
  HttpResponse response{.status = refusal.status,
                        .body = fmt::format(R"({{"error":{{"message":{},"type":"{}","code":{}}}}})",
                                            Quoted(refusal.what()), refusal.type, refusal.status)};
  if (refusal.status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (refusal.status == 503) response.headers["Retry-After"] = "1";
  if (refusal.status >= 500) visit.error = refusal.what();
  return response;
}

}  // namespace

HttpResponse AnswerOrRefuse(Visit& visit, const std::function<HttpResponse()>& answer) {
  try {
    return answer();
  } catch (const Refusal& refusal) {
    return Refuse(visit, refusal);
  } catch (const Error& error) {
    return Refuse(visit, {StatusOf(error.Code()), TypeOf(error.Code()), OneLine(error.Text())});
  } catch (const std::exception& failure) {
    return Refuse(visit, {500, TypeOf(ErrorCode::kInternal), failure.what()});
  }
}

governance::Warden SignIn(Site& site, const HttpRequest& request, Visit& visit, const std::string& source) {
  try {
    governance::Warden warden = site.SignIn(BearerToken(request), source);
    visit.user = warden.User();
    return warden;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kDenied) throw;
    throw Refusal(401, "NotAuthorizedException", OneLine(error.Text()));
  }
}

std::string ReadBody(const HttpRequest& request, std::size_t max_bytes) {
  if (std::optional<std::string> body = request.read_body(max_bytes)) return *std::move(body);
  throw Refusal(413, "BadRequestException",
                fmt::format("the body broke off, or is longer than the limit of {}",
                            BytesText(static_cast<std::int64_t>(max_bytes))));
}

std::string Quoted(std::string_view text) {
  return JsonString(IsUtf8(text) ? std::string(text) : fmt::format("{:?}", text));
}

}  // namespace lochan::server
