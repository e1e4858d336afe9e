// Shared access signatures: for one blob, or for one directory, which takes an account with a hierarchical
// namespace. The SDK for blobs signs no directories.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <azure/core/base64.hpp>
#include <azure/storage/common/crypt.hpp>
#include <chrono>

#include "azure_client.h"
#include "storage/lease.h"
#include "storage/presigning.h"

namespace lochan::azure {
namespace {

// The fields that are signed, and their order, go by this.
constexpr const char* kVersion = "2020-12-06";

// Each a parameter's name, or none if it is only signed, and its value.
using Fields = std::vector<std::pair<std::string, std::string>>;

std::string TimeText(const Azure::DateTime& time) {
  return time.ToString(Azure::DateTime::DateFormat::Rfc3339, Azure::DateTime::TimeFractionFormat::Truncate);
}

// What a signature allows, in Azure's letters.
struct Scope {
  std::string path;
  const char* resource;
  const char* permissions;
};

Fields SignedFields(const SigningKey& signing, const Scope& scope, const Azure::DateTime& expiry) {
  Fields fields = {{"sp", scope.permissions},
                   {"st", ""},
                   {"se", TimeText(expiry)},
                   {"", fmt::format("/blob/{}/{}/{}", signing.account, signing.container, scope.path)}};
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
  fields.insert(fields.end(), {{"sip", ""}, {"spr", ""}, {"sv", kVersion}, {"sr", scope.resource}});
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

std::string Token(const SigningKey& signing, const Scope& scope, const Azure::DateTime& expiry) {
  Fields fields = SignedFields(signing, scope, expiry);
  fields.emplace_back("sig", Signature(fields, signing.key));
  std::vector<std::string> parameters;
  for (const auto& [name, value] : fields) {
    if (!name.empty() && !value.empty()) parameters.push_back(name + "=" + Azure::Core::Url::Encode(value));
  }
  return fmt::to_string(fmt::join(parameters, "&"));
}

std::chrono::system_clock::time_point ExpiryAfter(std::int64_t life_s) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) +
         std::chrono::seconds(life_s);
}

std::optional<SigningKey> KeyUntil(const BucketOptions& options, const Azure::DateTime& expiry) {
  try {
    return SigningKeyOf(options, expiry);
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    throw Error(ErrorCode::kIo,
                {.what = "Azure gave no key to sign with",
                 .next = "give the server the account's key, or the role Storage Blob Delegator"});
  }
}

std::optional<Lease> Grant(const BucketOptions& options, const LeaseTerms& terms) {
  const auto expiry = ExpiryAfter(terms.life_s);
  const std::optional<SigningKey> signing = KeyUntil(options, expiry);
  if (!signing) return std::nullopt;
  const std::string& directory = options.address.key;
  const std::string token =
      fmt::format("{}&sdd={}", Token(*signing, {directory, "d", terms.writes ? "racwdl" : "rl"}, expiry),
                  std::ranges::count(directory, '/') + (directory.empty() ? 0 : 1));
  return Lease{{{"account_name", signing->account}, {"sas_token", token}},
               std::chrono::duration_cast<std::chrono::milliseconds>(expiry.time_since_epoch()).count()};
}

Presigner PresignerOf(const BucketOptions& options, std::int64_t life_s) {
  const auto expiry = ExpiryAfter(life_s);
  const std::optional<SigningKey> signing = KeyUntil(options, expiry);
  if (!signing) return nullptr;
  return [container = MakeClient(options), signing = *signing, expiry](const std::string& key) {
    return container.GetBlobClient(key).GetUrl() + '?' + Token(signing, {key, "b", "r"}, expiry);
  };
}

}  // namespace
}  // namespace lochan::azure

extern "C" void LochanLeaseAzure(const lochan::BucketOptions& options, const lochan::LeaseTerms& terms,
                                 std::optional<lochan::Lease>& lease) {
  lease = lochan::azure::Grant(options, terms);
}

extern "C" void LochanPresignAzure(const lochan::BucketOptions& options, std::int64_t life_s,
                                   lochan::Presigner& presigner) {
  presigner = lochan::azure::PresignerOf(options, life_s);
}
