#include "catalog/foreign/share/profile.h"

#include "catalog/foreign/web_service.h"
#include "storage/servers.h"

namespace lochan::share {
namespace {

Error BadProfile(std::string what) {
  return {ErrorCode::kInvalid, {.what = std::move(what), .next = "ask its provider for a new one"}};
}

Credential CredentialIn(Properties& fields) {
  if (fields["type"].empty() || fields["type"] == "bearer_token")
    return {.type = "bearer", .options = {{"token", fields["bearerToken"]}}};
  if (fields["type"] != "oauth_client_credentials")
    throw BadProfile("the profile signs in by neither a bearer token nor OAuth client credentials");
  if (!IsWebAddress(fields["tokenEndpoint"])) throw BadProfile("the profile has no tokenEndpoint");
  Credential credential{.type = "oauth2",
                        .options = {{"endpoint", fields["tokenEndpoint"]},
                                    {"client_id", fields["clientId"]},
                                    {"client_secret", fields["clientSecret"]}}};
  if (!fields["scope"].empty()) credential.options["oauth_scope"] = fields["scope"];
  return credential;
}

}  // namespace

Profile ReadProfile(const std::string& text, std::int64_t now_ms) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.contains("shareCredentialsVersion")) throw BadProfile("the file is no profile of Delta Sharing");
  const nlohmann::json& version = json.at("shareCredentialsVersion");
  if (version != 1 && version != 2 && version != "1" && version != "2")
    throw BadProfile("the profile's shareCredentialsVersion is not 1 or 2");
  Properties fields;
  for (const auto& [name, value] : json.items()) {
    if (value.is_string()) fields[name] = value.get<std::string>();
  }
  Profile profile{fields["endpoint"], CredentialIn(fields)};
  if (!IsWebAddress(profile.endpoint)) throw BadProfile("the profile's endpoint is no web address");
  for (const auto& [name, value] : profile.credential.options) {
    if (value.empty()) throw BadProfile("the profile has no " + name);
  }
  const std::optional<Value> end = FromText(fields["expirationTime"], {TypeKind::kTimestampTz});
  if (end && std::get<std::int64_t>(*end) / 1000 <= now_ms)
    throw BadProfile("the profile expired at " + InstantText(std::get<std::int64_t>(*end) / 1000));
  return profile;
}

}  // namespace lochan::share
