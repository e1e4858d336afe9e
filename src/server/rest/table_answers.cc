#include "server/rest/table_answers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/mirror_table.h"
#include "storage/location.h"
#include "storage/unique_name.h"

namespace lochan::server {
namespace {

constexpr std::size_t kLeaseBytes = 4096;

// Under the names that Iceberg's libraries give them. With a `renewal` they fetch more before these expire.
Properties ConfigOf(const std::string& folder, const Lease& lease, const std::string& renewal) {
  const auto& settings = lease.settings;
  const std::string expiry = std::to_string(lease.expires_ms);
  Properties config;
  if (const Address address = ParseAddress(folder).value(); address.service == Service::kAzure) {
    const std::string& account = settings.at("account_name");
    const std::size_t at = address.authority.find('@');
    const std::string host =
        at == std::string::npos ? account + ".dfs.core.windows.net" : address.authority.substr(at + 1);
    config = {{"adls.sas-token." + host, settings.at("sas_token")},
              {"adls.sas-token-expires-at-ms." + host, expiry}};
    if (!renewal.empty()) config["adls.refresh-credentials-endpoint"] = renewal;
    return config;
  }
  config = {
      {"s3.access-key-id", settings.at("key_id")},        {"s3.secret-access-key", settings.at("secret")},
      {"s3.session-token", settings.at("session_token")}, {"s3.session-token-expires-at-ms", expiry},
      {"client.region", settings.at("region")},           {"s3.region", settings.at("region")}};
  if (settings.contains("endpoint")) {
    config["s3.endpoint"] = settings.at("endpoint");
    config["s3.path-style-access"] = settings.at("url_style") == "path" ? "true" : "false";
  }
  if (!renewal.empty()) config["client.refresh-credentials-endpoint"] = renewal;
  return config;
}

// Each with whether the user may write there. Those that the properties name take rights of their own.
std::vector<std::pair<std::string, bool>> PlacesOf(const governance::Warden& warden,
                                                   const ServedTable& table) {
  std::vector<std::pair<std::string, bool>> places = {{table.folder, table.is_writable}};
  std::vector<std::string> others = governance::OtherPlaces(table.metadata->properties);
  others.push_back(table.metadata->location);
  for (const std::string& other : others) {
    const auto is_covered = [&](const auto& place) { return IsWithin(other, place.first); };
    if (!IsRemote(other) || std::ranges::any_of(places, is_covered)) continue;
    try {
      warden.RequireFiles(governance::Right::kReadFiles, other);
      places.emplace_back(NormalizeLocation(other), false);
      if (table.is_writable) warden.RequireFiles(governance::Right::kWriteFiles, other);
      places.back().second = table.is_writable;
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kDenied) throw;
    }
  }
  return places;
}

std::string OnlyReferenced(iceberg::TableMetadata metadata) {
  std::erase_if(metadata.snapshots, [&](const auto& snapshot) {
    return std::ranges::none_of(metadata.refs,
                                [&](const auto& ref) { return ref.second.snapshot_id == snapshot->id; });
  });
  return iceberg::MetadataJson(metadata);
}

}  // namespace

std::shared_ptr<const std::string> TableAnswers::JsonOf(const iceberg::TableMetadata& metadata) {
  if (auto known = texts_.Find(metadata.file)) return known;
  auto text = std::make_shared<const std::string>(iceberg::MetadataJson(metadata));
  if (HasUuidInName(metadata.file)) texts_.Insert(metadata.file, text, text->size());
  return text;
}

std::shared_ptr<const Lease> TableAnswers::LeaseOf(const Call& call, const std::string& folder, bool writes) {
  const ServeOptions& options = call.GetSite().options;
  const std::string key = fmt::format("{}:{} {}", call.Warden().User(), writes, folder);
  if (auto known = leases_.Find(key);
      known && known->expires_ms - call.Lake().clock.NowMs() > options.lease_s * 500)
    return known;
  const std::optional<Lease> lease = call.Lake().stores.LeaseFolder(
      folder, {writes, call.Warden().User(), options.lease_s, options.vend_role});
  if (!lease) return nullptr;
  auto kept = std::make_shared<const Lease>(*lease);
  leases_.Insert(key, kept, kLeaseBytes);
  return kept;
}

std::vector<TableAnswers::Vended> TableAnswers::Vend(const Call& call, const ServedTable& table) {
  // A table that is only staged has nothing to ask by.
  const std::string renewal =
      table.metadata->file.empty()
          ? ""
          : fmt::format("v1/namespaces/{}/tables/{}/credentials", PercentEncode(table.name.space),
                        PercentEncode(table.name.name));
  std::vector<Vended> vended;
  for (const auto& [folder, writes] : PlacesOf(call.Warden(), table)) {
    if (const auto lease = LeaseOf(call, folder, writes))
      vended.push_back({folder, ConfigOf(folder, *lease, renewal), lease->expires_ms});
  }
  return vended;
}

std::string TableAnswers::CredentialsJson(const std::vector<Vended>& vended) {
  return iceberg::JsonArray(vended, [](const Vended& one) {
    return fmt::format(R"({{"prefix":{},"config":{}}})", Quoted(one.prefix), TextMapJson(one.config));
  });
}

HttpResponse TableAnswers::Loaded(const Call& call, const ServedTable& table) {
  const iceberg::TableMetadata& metadata = *table.metadata;
  const std::string snapshots = call.Parameter("snapshots").value_or("all");
  if (snapshots != "all" && snapshots != "refs") throw BadRequest("snapshots must be 'all' or 'refs'");
  const bool vends =
      call.Request().Header("x-iceberg-access-delegation").find("vended-credentials") != std::string::npos;
  const std::vector<Vended> vended = vends ? Vend(call, table) : std::vector<Vended>();

  HttpResponse response;
  if (!metadata.file.empty()) {
    // A client that is told 304 keeps its credentials too.
    const std::string version =
        fmt::format("{} {} {} {} {}", metadata.uuid, metadata.file, snapshots, table.is_writable,
                    vended.empty() ? 0 : vended.front().expires_ms);
    const std::string& tag = response.headers["ETag"] = '"' + Digest(version) + '"';
    if (call.Request().method == "GET" &&
        call.Request().Header("if-none-match").find(tag) != std::string::npos)
      return {.status = 304, .headers = response.headers};
  }
  const auto text =
      snapshots == "refs" ? std::make_shared<const std::string>(OnlyReferenced(metadata)) : JsonOf(metadata);
  response.body = fmt::format(
      R"({{{}"metadata":{},"config":{}{}}})",
      metadata.file.empty() ? "" : fmt::format(R"("metadata-location":{},)", Quoted(metadata.file)), *text,
      vended.empty() ? "{}" : TextMapJson(vended.front().config),
      vended.empty() ? "" : R"(,"storage-credentials":)" + CredentialsJson(vended));
  return response;
}

HttpResponse TableAnswers::Committed(const iceberg::TableMetadata& metadata) {
  return {.body = fmt::format(R"({{"metadata-location":{},"metadata":{}}})", Quoted(metadata.file),
                              *JsonOf(metadata))};
}

HttpResponse TableAnswers::Credentials(const Call& call, const ServedTable& table) {
  return {.body = fmt::format(R"({{"storage-credentials":{}}})", CredentialsJson(Vend(call, table)))};
}

Metadata MetadataOf(const Call& call, const Subject& table) {
  const api::OpenLake& lake = call.Lake();
  if (table.entry.format == &lake.formats.iceberg)
    return lake.formats.iceberg.Files().FindMetadata(table.entry.pointer);
  const std::shared_ptr<Table> mirror =
      iceberg::OpenMirrorTable(lake.formats.iceberg, table.folder, lake.services);
  if (!mirror) return nullptr;
  Metadata metadata = iceberg::AsIceberg(*mirror->Latest()).Metadata();
  return IsMirror(metadata->properties) ? metadata : nullptr;
}

}  // namespace lochan::server
