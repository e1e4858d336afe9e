#include "catalog/foreign/vended.h"

#include <array>

#include "base/amounts.h"
#include "catalog/foreign/web_service.h"

namespace lochan {
namespace {

constexpr auto kS3Names = std::to_array<std::pair<const char*, const char*>>({
    {"s3.access-key-id", "key_id"},
    {"s3.secret-access-key", "secret"},
    {"s3.session-token", "session_token"},
    {"s3.endpoint", "endpoint"},
    {"client.region", "region"},
    {"s3.region", "region"},
});

// Those of the longest prefix go before the table's own.
Properties ConfigFor(const std::string& folder, const nlohmann::json& answer) {
  Properties config;
  std::size_t longest = 0;
  for (const nlohmann::json& credential : ItemsIn(answer, "storage-credentials")) {
    const std::string prefix = TextIn(credential, "prefix");
    if (!(folder + '/').starts_with(prefix) || prefix.size() < longest) continue;
    longest = prefix.size();
    config = TextMapIn(credential, "config");
  }
  config.merge(TextMapIn(answer, "config"));
  return config;
}

// Azure's keys end in the account, with its domain or without.
std::string ForAccount(const Properties& config, const std::string& key, const Address& address) {
  const std::string host = address.authority.substr(address.authority.find('@') + 1);
  for (const std::string& name : {key + '.' + host, key + '.' + host.substr(0, host.find('.')), key}) {
    if (config.contains(name)) return config.at(name);
  }
  return "";
}

}  // namespace

std::optional<Lease> VendedFor(const std::string& folder, const nlohmann::json& answer) {
  const std::optional<Address> address = ParseAddress(folder);
  if (!address) return std::nullopt;
  Properties config = ConfigFor(folder, answer);
  Lease lease;
  std::string expiry;
  if (address->service == Service::kS3 && config.contains("s3.access-key-id")) {
    for (const auto& [theirs, ours] : kS3Names) {
      if (config.contains(theirs)) lease.settings[ours] = config.at(theirs);
    }
    if (config.contains("s3.path-style-access"))
      lease.settings["url_style"] = config.at("s3.path-style-access") == "true" ? "path" : "vhost";
    expiry = config["s3.session-token-expires-at-ms"];
  } else if (const std::string sas = ForAccount(config, "adls.sas-token", *address);
             address->service == Service::kAzure && !sas.empty()) {
    lease.settings["sas_token"] = sas;
    expiry = ForAccount(config, "adls.sas-token-expires-at-ms", *address);
  } else if (address->service == Service::kGcs && config.contains("gcs.oauth2.token")) {
    lease.settings["token"] = config.at("gcs.oauth2.token");
    expiry = config["gcs.oauth2.token-expires-at"];
  } else {
    return std::nullopt;
  }
  lease.expires_ms = ParseInteger(expiry).value_or(0);
  return lease;
}

}  // namespace lochan
