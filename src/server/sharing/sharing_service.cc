#include "server/sharing/sharing_service.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "server/request_text.h"
#include "server/sharing/routes.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;  // With a star for each name.
  std::string_view name;
  HttpResponse (*answer)(ShareCall&);
};

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "shares", "listShares", ListShares},
    {"GET", "shares/*", "getShare", GetShare},
    {"GET", "shares/*/schemas", "listSchemas", ListSharedSchemas},
    {"GET", "shares/*/all-tables", "listAllTables", ListSharedTables},
    {"GET", "shares/*/schemas/*/tables", "listSharedTables", ListSharedTables},
    {"HEAD", "shares/*/schemas/*/tables/*", "getTableVersion", GetTableVersion},
    {"GET", "shares/*/schemas/*/tables/*/version", "getTableVersion", GetTableVersion},
    {"GET", "shares/*/schemas/*/tables/*/metadata", "getTableMetadata", GetTableMetadata},
    {"POST", "shares/*/schemas/*/tables/*/query", "queryTable", QueryTable},
    {"GET", "shares/*/schemas/*/tables/*/changes", "queryTableChanges", QueryTableChanges},
    {"GET", "files/*", "readFile", ReadSharedFile},
    {"HEAD", "files/*", "readFile", ReadSharedFile},
});

// Words and names take turns. Some clients double a slash.
const Route& FindRoute(const HttpRequest& request, std::vector<std::string>& names) {
  const std::string_view path = PathOf(request);
  std::vector<std::string> segments = SplitAt(path.substr(kSharingRoot.size()), '/');
  std::erase(segments, "");
  std::string form;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    form += (i == 0 ? "" : "/") + (i % 2 == 0 ? segments[i] : "*");
    if (i % 2 == 1) names.push_back(PercentDecode(segments[i]));
  }
  for (const Route& route : kRoutes) {
    if (route.path == form && route.method == request.method) return route;
  }
  if (std::ranges::count(kRoutes, form, &Route::path) > 0)
    throw Refusal(405, "METHOD_NOT_ALLOWED", "this route does not take " + request.method);
  throw Refusal(404, "ENDPOINT_NOT_FOUND", "there is no such route; the endpoint ends in /delta-sharing");
}

const char* CodeOf(int status) {
  switch (status) {
    case 400: return "INVALID_PARAMETER_VALUE";
    case 403: return "PERMISSION_DENIED";
    case 404: return "RESOURCE_DOES_NOT_EXIST";
    case 409:
    case 503: return "TEMPORARILY_UNAVAILABLE";
    default: return "INTERNAL_ERROR";
  }
}

// A recipient is told of no place in our stores, and nothing of our own failures.
Refusal RefusalFor(const std::exception& failure, const std::string& label, Visit& visit) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) return *refusal;
  const auto* error = dynamic_cast<const Error*>(&failure);
  const int status = error == nullptr ? 500 : StatusOf(error->Code());
  if (error == nullptr || status >= 500) {
    visit.error = failure.what();
    return {status, CodeOf(status), "the server could not answer; its log says why"};
  }
  const ErrorText& text = error->Text();
  const bool is_named = label.empty() || text.what.find(label) != std::string::npos;
  return {status, CodeOf(status),
          (is_named ? "" : label + ": ") + text.what + (text.next.empty() ? "" : "; " + text.next)};
}

HttpResponse Refuse(const Refusal& refusal) {
  HttpResponse response{
      .status = refusal.status,
      .body = fmt::format(R"({{"errorCode":"{}","message":{}}})", refusal.type, Quoted(refusal.what()))};
  if (refusal.status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (refusal.status == 503) response.headers["Retry-After"] = "1";
  return response;
}

}  // namespace

SharingService::SharingService(Site& site) : state_(std::make_unique<SharingState>(site)) {}

SharingService::~SharingService() = default;

bool SharingService::Takes(std::string_view path) {
  return path.starts_with(kSharingRoot) &&
         (path.size() == kSharingRoot.size() || path[kSharingRoot.size()] == '/');
}

HttpResponse SharingService::Answer(const HttpRequest& request, Visit& visit) {
  std::optional<ShareCall> call;
  HttpResponse response;
  try {
    std::vector<std::string> names;
    const Route& route = FindRoute(request, names);
    visit.route = route.name;
    call.emplace(*state_, request, std::move(names));
    if (route.answer != ReadSharedFile) call->SignIn();
    response = route.answer(*call);
  } catch (const std::exception& failure) {
    response = Refuse(RefusalFor(failure, call ? call->Label() : "", visit));
  }
  if (call) call->Audit(visit, response.status);
  response.headers["Cache-Control"] = "no-store";
  return response;
}

void SharingService::Tidy() { state_->change_files.DeleteExpired(); }

}  // namespace lochan::server
