#include "azure_client.h"

#include <azure/identity.hpp>
#include <azure/storage/common/storage_credential.hpp>

#include "curl_transport.h"

namespace lochan::azure {
namespace {

using Azure::Storage::StorageSharedKeyCredential;
using Azure::Storage::Blobs::BlobClientOptions;
using Azure::Storage::Blobs::BlobContainerClient;

struct Place {
  std::string container;
  std::string account = {};  // Empty if the location does not say.
  std::string endpoint = {};
};

// container@account.dfs.core.windows.net, or the container alone.
Place PlaceOf(const std::string& authority) {
  const std::size_t at = authority.find('@');
  if (at == std::string::npos) return {.container = authority};
  std::string host = authority.substr(at + 1);
  const std::string account = host.substr(0, host.find('.'));
  if (host == account) host += ".blob.core.windows.net";
  if (host.starts_with(account + ".dfs.")) host.replace(account.size(), 5, ".blob.");
  return {authority.substr(0, at), account, "https://" + host};
}

template <typename Options>
Options WithTransport(const BucketOptions& options) {
  Options made;
  made.Transport.Transport = MakeTransport(options.ca_file);
  return made;
}

// It renews its token before that expires.
std::shared_ptr<Azure::Core::Credentials::TokenCredential> TokensOf(const BucketOptions& options) {
  const auto reaching = WithTransport<Azure::Core::Credentials::TokenCredentialOptions>(options);
  if (options.Setting("client_secret").empty())
    return std::make_shared<Azure::Identity::DefaultAzureCredential>(reaching);
  return std::make_shared<Azure::Identity::ClientSecretCredential>(
      options.Setting("tenant_id"), options.Setting("client_id"), options.Setting("client_secret"), reaching);
}

bool NamesAnother(const std::string& account, const Place& place) {
  return !account.empty() && !place.account.empty() && account != place.account;
}

bool ConnectsToAnother(const std::string& connection, const Place& place) {
  return !connection.empty() && !place.account.empty() &&
         (connection + ';').find("AccountName=" + place.account + ';') == std::string::npos &&
         connection.find("//" + place.account + '.') == std::string::npos;
}

// The environment's, for as far as they are about this account.
std::map<std::string, std::string> AmbientSettings(const BucketOptions& options, const Place& place) {
  const std::string connection = options.Setting("connection_string", {"AZURE_STORAGE_CONNECTION_STRING"});
  if (!connection.empty() && !ConnectsToAnother(connection, place))
    return {{"connection_string", connection}};
  const std::string account =
      options.Setting("account_name", {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
  if (NamesAnother(account, place)) return {};
  return {{"account_name", account},
          {"account_key", options.Setting("account_key", {"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"})},
          {"sas_token", options.Setting("sas_token", {"AZURE_STORAGE_SAS_TOKEN"})}};
}

BlobContainerClient Connect(const BucketOptions& options, Place place) {
  auto reaching = WithTransport<BlobClientOptions>(options);
  reaching.Retry.MaxRetries = 0;
  if (const std::string connection = options.Setting("connection_string"); !connection.empty())
    return BlobContainerClient::CreateFromConnectionString(connection, place.container, reaching);
  if (place.account.empty()) place.account = options.Setting("account_name");
  if (place.account.empty()) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = "the location does not name its storage account",
         .next = "set AZURE_STORAGE_ACCOUNT, or write abfss://container@account.dfs.core.windows.net/"});
  }
  if (place.endpoint.empty()) place.endpoint = "https://" + place.account + ".blob.core.windows.net";
  Azure::Core::Url url(options.Setting("endpoint").empty() ? place.endpoint : options.Setting("endpoint"));
  url.AppendPath(place.container);
  if (const std::string key = options.Setting("account_key"); !key.empty()) {
    return BlobContainerClient(url.GetAbsoluteUrl(),
                               std::make_shared<StorageSharedKeyCredential>(place.account, key), reaching);
  }
  if (const std::string sas = options.Setting("sas_token"); !sas.empty())
    return BlobContainerClient(url.GetAbsoluteUrl() + (sas.starts_with('?') ? "" : "?") + sas, reaching);
  return BlobContainerClient(url.GetAbsoluteUrl(), TokensOf(options), reaching);
}

}  // namespace

BlobContainerClient MakeClient(const BucketOptions& options) {
  const Place place = PlaceOf(options.address.authority);
  if (ConnectsToAnother(options.Setting("connection_string"), place) ||
      NamesAnother(options.Setting("account_name"), place)) {
    throw Error(ErrorCode::kInvalid,
                {.what = "the credential for this location is that of another storage account",
                 .next = "give each account's credential a SCOPE"});
  }
  BucketOptions filled = options;
  if (options.settings.empty()) filled.settings = AmbientSettings(options, place);
  try {
    return Connect(filled, place);
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    // The SDK's message may quote what it could not read.
    throw Error(ErrorCode::kInvalid,
                {.what = "the Azure connection string, endpoint or credential is not valid"});
  }
}

std::optional<SigningKey> SigningKeyOf(const BucketOptions& options, const Azure::DateTime& expiry) {
  const Place place = PlaceOf(options.address.authority);
  BucketOptions filled = options;
  if (options.settings.empty()) filled.settings = AmbientSettings(options, place);
  const std::string container_url = MakeClient(options).GetUrl();
  SigningKey signing{place.account.empty() ? filled.Setting("account_name") : place.account, place.container,
                     filled.Setting("account_key")};
  const std::string connection = filled.Setting("connection_string");
  if (!connection.empty()) {
    const auto parts = Azure::Storage::_internal::ParseConnectionString(connection);
    signing = {parts.AccountName, place.container, parts.AccountKey};
  }
  if (!signing.key.empty()) return signing;
  if (!connection.empty() || !filled.Setting("sas_token").empty()) return std::nullopt;
  const Azure::Storage::Blobs::BlobServiceClient service(container_url.substr(0, container_url.rfind('/')),
                                                         TokensOf(filled),
                                                         WithTransport<BlobClientOptions>(filled));
  signing.delegated = service.GetUserDelegationKey(expiry).Value;
  signing.key = signing.delegated->Value;
  return signing;
}

}  // namespace lochan::azure
