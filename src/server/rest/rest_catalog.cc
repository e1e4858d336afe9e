#include "server/rest/rest_catalog.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "base/text.h"
#include "server/request_text.h"
#include "server/rest/routes.h"

namespace lochan::server {
namespace {

using Handler = HttpResponse (*)(Call&);

constexpr std::string_view kRoot = "/iceberg/v1/";
constexpr std::int64_t kReceiptLifeMs = 1'800'000;
// By then a request that has not finished is taken to have died with its server.
constexpr std::int64_t kRequestLifeMs = 120'000;
constexpr std::size_t kMaxKeyBytes = 128;

struct Route {
  std::string_view method;
  std::string_view path;
  std::string_view name;
  Handler answer;
  // For a repeat of one whose answer is not kept, since that is large or holds credentials.
  Handler replay = nullptr;

  bool Changes() const { return method == "DELETE" || (method == "POST" && answer != TableExists); }
};

HttpResponse GetConfig(Call& call);

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "config", "getConfig", GetConfig},
    {"GET", "namespaces", "listNamespaces", ListNamespaces},
    {"POST", "namespaces", "createNamespace", CreateNamespace},
    {"GET", "namespaces/{namespace}", "loadNamespaceMetadata", LoadNamespace},
    {"HEAD", "namespaces/{namespace}", "namespaceExists", NamespaceExists},
    {"DELETE", "namespaces/{namespace}", "dropNamespace", DropNamespace},
    {"POST", "namespaces/{namespace}/properties", "updateProperties", UpdateProperties},
    {"GET", "namespaces/{namespace}/tables", "listTables", ListTables},
    {"POST", "namespaces/{namespace}/tables", "createTable", CreateTable, LoadNamedTable},
    {"POST", "namespaces/{namespace}/register", "registerTable", RegisterTable, LoadNamedTable},
    {"GET", "namespaces/{namespace}/tables/{table}", "loadTable", LoadTable},
    {"HEAD", "namespaces/{namespace}/tables/{table}", "tableExists", TableExists},
    {"POST", "namespaces/{namespace}/tables/{table}", "updateTable", UpdateTable, LoadTable},
    {"DELETE", "namespaces/{namespace}/tables/{table}", "dropTable", DropTable},
    {"GET", "namespaces/{namespace}/tables/{table}/credentials", "loadCredentials", LoadCredentials},
    {"POST", "namespaces/{namespace}/tables/{table}/metrics", "reportMetrics", TableExists},
    {"POST", "tables/rename", "renameTable", RenameTable},
    {"POST", "transactions/commit", "commitTransaction", CommitTransaction},
    {"GET", "namespaces/{namespace}/views", "listViews", ListViews},
    {"POST", "namespaces/{namespace}/views", "createView", CreateView, LoadNamedView},
    {"POST", "namespaces/{namespace}/register-view", "registerView", RegisterView, LoadNamedView},
    {"GET", "namespaces/{namespace}/views/{view}", "loadView", LoadView},
    {"HEAD", "namespaces/{namespace}/views/{view}", "viewExists", ViewExists},
    {"POST", "namespaces/{namespace}/views/{view}", "replaceView", ReplaceView, LoadView},
    {"DELETE", "namespaces/{namespace}/views/{view}", "dropView", DropView},
    {"POST", "views/rename", "renameView", RenameView},
});

// There is one warehouse, whatever a client calls it.
HttpResponse GetConfig(Call& /*call*/) {
  const std::string endpoints = iceberg::JsonArray(std::span(kRoutes).subspan(1), [](const Route& route) {
    return fmt::format(R"("{} /v1/{{prefix}}/{}")", route.method, route.path);
  });
  return {.body = fmt::format(
              R"({{"defaults":{{}},"overrides":{{}},"endpoints":{},"idempotency-key-lifetime":"PT{}M"}})",
              endpoints, kReceiptLifeMs / 60'000)};
}

// Below the root, with what names a namespace, a table or a view in the place that its routes have for that.
struct Path {
  explicit Path(std::string_view target) {
    if (!target.starts_with(kRoot)) return;
    Levels segments = SplitAt(target.substr(kRoot.size()), '/');
    if (segments.size() > 1 && segments.back().empty()) segments.pop_back();
    const bool is_in_namespace = segments.size() > 1 && segments[0] == "namespaces";
    if (is_in_namespace) space = std::exchange(segments[1], "{namespace}");
    if (is_in_namespace && segments.size() > 3)
      name = std::exchange(segments[3], segments[2] == "views" ? "{view}" : "{table}");
    form = fmt::to_string(fmt::join(segments, "/"));
  }

  std::string form;
  std::string space;
  std::string name;
};

const Route& FindRoute(const std::string& method, const std::string& form) {
  for (const Route& route : kRoutes) {
    if (route.path == form && route.method == method) return route;
  }
  if (std::ranges::count(kRoutes, form, &Route::path) > 0)
    throw Refusal(405, "UnsupportedOperationException", "this route does not take " + method);
  throw Refusal(404, "NotFoundException", "there is no such route; the catalog's URI ends in /iceberg");
}

// An outcome is kept unless it is a failure of the server's, after which the request may be run again.
HttpResponse AnswerOnce(Call& call, const Route& route, const std::string& given_key, const std::string& body,
                        Visit& visit) {
  if (given_key.size() > kMaxKeyBytes) throw BadRequest("the Idempotency-Key is too long");
  Ledger& ledger = call.GetCatalog().GetLedger();
  const std::string key = Digest(call.Warden().User() + ':' + given_key);
  const std::int64_t now_ms = call.Lake().clock.NowMs();
  const Receipt ours{Digest(call.Request().method + call.Request().target + '\n' + body), now_ms};
  if (const auto earlier = ledger.Reserve(key, ours, now_ms - kReceiptLifeMs, now_ms - kRequestLifeMs)) {
    if (earlier->fingerprint != ours.fingerprint)
      throw Refusal(422, "UnprocessableEntityException", "the Idempotency-Key is that of another request");
    if (earlier->status == 0)
      throw Refusal(503, "ServiceUnavailableException",
                    "the request with this Idempotency-Key is still running");
    if (earlier->status == 200 && route.replay != nullptr) return route.replay(call);
    return {.status = earlier->status, .body = earlier->body};
  }
  HttpResponse response = AnswerOrRefuse(visit, [&] { return route.answer(call); });
  try {
    if (response.status >= 500) {
      ledger.Release(key);
    } else {
      ledger.Settle(key, response.status,
                    response.status == 200 && route.replay != nullptr ? "" : response.body);
    }
  } catch (const Error& error) {
    Log("warning", error.what());
  }
  return response;
}

}  // namespace

HttpResponse RestCatalog::Answer(const HttpRequest& request, Visit& visit) {
  const Path path(PathOf(request));
  if (path.form == "oauth/tokens" && request.method == "POST") {
    visit.route = "getToken";
    return GetToken(site_, request, visit);
  }
  Call call(site_, answers_, request, SignIn(site_, request, visit));
  const Route& route = FindRoute(request.method, path.form);
  visit.route = route.name;
  HttpResponse response = AnswerOrRefuse(visit, [&] {
    const std::string body = request.method == "POST" ? ReadBody(request, site_.options.max_body_bytes) : "";
    call.SetBody(body);
    call.SetPath(path.space, path.name);
    if (route.Changes() && site_.lake->principal.read_only)
      throw governance::Denied("the lake is served read-only");
    const std::string key = route.Changes() ? request.Header("idempotency-key") : "";
    return key.empty() ? route.answer(call) : AnswerOnce(call, route, key, body, visit);
  });
  call.Audit(route.name, response.status);
  return response;
}

}  // namespace lochan::server
