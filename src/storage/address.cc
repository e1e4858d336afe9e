#include "storage/address.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "lochan/error.h"

namespace lochan {
namespace {

constexpr std::string_view kSchemeEnd = "://";

struct Scheme {
  std::string_view name;
  Service service;
  std::string_view canonical;
};

constexpr auto kSchemes = std::to_array<Scheme>({
    {"s3", Service::kS3, "s3"},
    {"s3a", Service::kS3, "s3"},
    {"s3n", Service::kS3, "s3"},
    {"abfss", Service::kAzure, "abfss"},
    {"abfs", Service::kAzure, "abfss"},
    {"wasbs", Service::kAzure, "abfss"},
    {"wasb", Service::kAzure, "abfss"},
    {"az", Service::kAzure, "az"},
    {"gs", Service::kGcs, "gs"},
    {"gcs", Service::kGcs, "gs"},
    {"hdfs", Service::kHdfs, "hdfs"},
    {"webhdfs", Service::kHdfs, "webhdfs"},
    {"swebhdfs", Service::kHdfs, "swebhdfs"},
    {"share", Service::kLent, "share"},
});

bool IsMadeOf(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

// The location is not quoted, since what is wrong with it may be a key that was put into it.
void CheckAuthority(const Address& address) {
  const std::string_view marks = address.service == Service::kAzure  ? "-.@$"
                                 : address.service == Service::kHdfs ? "-._:[]"
                                                                     : "-._";
  if (IsMadeOf(address.authority, marks)) return;
  throw Error(ErrorCode::kInvalid,
              {.what = "the name of a bucket, container or host must follow " + address.scheme + "://",
               .next = "credentials go in the environment or in CREATE CREDENTIAL, not in the location"});
}

}  // namespace

bool HasScheme(std::string_view location) {
  if (location.starts_with('/')) return false;
  const std::size_t end = location.find(kSchemeEnd);
  return end != std::string_view::npos && IsMadeOf(location.substr(0, end), "+-.");
}

std::optional<Address> ParseAddress(std::string_view location) {
  if (!HasScheme(location)) return std::nullopt;
  const std::string scheme = ToLower(location.substr(0, location.find(kSchemeEnd)));
  const auto* known = std::ranges::find(kSchemes, scheme, &Scheme::name);
  if (known == kSchemes.end()) return std::nullopt;
  const std::string_view rest = location.substr(scheme.size() + kSchemeEnd.size());
  const std::size_t slash = rest.find('/');
  Address address{.service = known->service,
                  .scheme = scheme,
                  .authority = std::string(rest.substr(0, slash)),
                  .key = std::string(slash == std::string_view::npos ? "" : rest.substr(slash + 1))};
  CheckAuthority(address);
  // Some stores follow these and others do not, so a clean-up could not tell what lies inside a table.
  const std::string framed = '/' + address.key + '/';
  if (framed.find("/./") != std::string::npos || framed.find("/../") != std::string::npos) {
    throw Error(ErrorCode::kInvalid, {.what = "a location in an object store cannot have . or .. in it",
                                      .where = std::string(location)});
  }
  return address;
}

std::string CanonicalRoot(const Address& address) {
  std::string scheme(std::ranges::find(kSchemes, address.scheme, &Scheme::name)->canonical);
  std::string authority = address.authority;
  if (address.service == Service::kAzure && authority.find('@') != std::string::npos) {
    constexpr std::string_view kBlob = ".blob.";
    scheme = "abfss";
    if (const std::size_t blob = authority.find(kBlob); blob != std::string::npos)
      authority.replace(blob, kBlob.size(), ".dfs.");
  }
  return scheme + "://" + authority;
}

}  // namespace lochan
