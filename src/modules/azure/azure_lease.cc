// A shared access signature for one directory, which takes an account with a hierarchical namespace. The SDK
// for blobs signs only whole containers and single blobs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <azure/core/base64.hpp>
#include <azure/storage/common/crypt.hpp>
#include <chrono>

#include "azure_client.h"
#include "storage/lease.h"

namespace lochan::azure {
namespace {

// The fields that are signed, and their order, go by this.
constexpr const char* kVersion = "2020-12-06";

// Each a parameter's name, or none if it is only signed, and its value.
using Fields = std::vector<std::pair<std::string, std::string>>;

std::string TimeText(const Azure::DateTime& time) {
  return time.ToString(Azure::DateTime::DateFormat::Rfc3339, Azure::DateTime::TimeFractionFormat::Truncate);
}

Fields SignedFields(const SigningKey& signing, const std::string& directory, bool writes,
                    const Azure::DateTime& expiry) {
  Fields fields = {{"sp", writes ? "racwdl" : "rl"},
                   {"st", ""},
                   {"se", TimeText(expiry)},
                   {"", fmt::format("/blob/{}/{}/{}", signing.account, signing.container, directory)}};
  if (const auto& key = signing.delegated) {
    fields.insert(fields.end(), {{"skoid", key->SignedObjectId},
                                 {"sktid", key->SignedTenantId},
                                 {"skt", TimeText(key->SignedStartsOn)},
                                 {"ske", TimeText(key->SignedExpiresOn)},
                                 {"sks", key->SignedService},
                                 {"skv", key->SignedVersion},
                                 {"saoid", ""},
                                 {"suoid", ""},
                                 {"scid", ""}});
  } else {
    fields.emplace_back("si", "");
  }
  fields.insert(fields.end(), {{"sip", ""}, {"spr", ""}, {"sv", kVersion}, {"sr", "d"}});
  for (const char* unused : {"snapshot", "ses", "rscc", "rscd", "rsce", "rscl", "rsct"})
    fields.emplace_back(unused, "");
  return fields;
}

std::string Signature(const Fields& fields, const std::string& key) {
  std::vector<std::uint8_t> text;
  for (const auto& [name, value] : fields) {
    text.insert(text.end(), value.begin(), value.end());
    text.push_back('\n');
  }
  text.pop_back();
  using Azure::Core::Convert;
  return Convert::Base64Encode(Azure::Storage::_internal::HmacSha256(text, Convert::Base64Decode(key)));
}

std::optional<Lease> Grant(const BucketOptions& options, const LeaseTerms& terms) {
  using namespace std::chrono;  // NOLINT(google-build-using-namespace)
  const auto expiry = floor<seconds>(system_clock::now()) + seconds(terms.life_s);
  const Azure::DateTime expiry_time{system_clock::time_point(expiry)};
  const std::optional<SigningKey> signing = SigningKeyOf(options, expiry_time);
  if (!signing) return std::nullopt;
  const std::string& directory = options.address.key;
  Fields fields = SignedFields(*signing, directory, terms.writes, expiry_time);
  fields.emplace_back("sig", Signature(fields, signing->key));
  fields.emplace_back("sdd",
                      std::to_string(std::ranges::count(directory, '/') + (directory.empty() ? 0 : 1)));
  std::vector<std::string> parameters;
  for (const auto& [name, value] : fields) {
    if (!name.empty() && !value.empty()) parameters.push_back(name + "=" + Azure::Core::Url::Encode(value));
  }
  return Lease{
      {{"account_name", signing->account}, {"sas_token", fmt::to_string(fmt::join(parameters, "&"))}},
      duration_cast<milliseconds>(expiry.time_since_epoch()).count()};
}

}  // namespace
}  // namespace lochan::azure

extern "C" void LochanLeaseAzure(const lochan::BucketOptions& options, const lochan::LeaseTerms& terms,
                                 std::optional<lochan::Lease>& lease) {
  try {
    lease = lochan::azure::Grant(options, terms);
  } catch (const lochan::Error&) {
    throw;
  } catch (const std::exception&) {
    throw lochan::Error(lochan::ErrorCode::kIo,
                        {.what = "Azure gave no key to sign with",
                         .next = "give the server the account's key, or the role Storage Blob Delegator"});
  }
}
