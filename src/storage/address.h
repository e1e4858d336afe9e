// The parts of a location that is not on the local disk. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lochan {

// kLent is for the files of an attached share, which have no other address that lasts.
enum class Service : std::uint8_t { kS3, kAzure, kGcs, kHdfs, kLent };

struct Address {
  Service service = Service::kS3;
  std::string scheme;     // In lower case.
  std::string authority;  // bucket, container@account.dfs.core.windows.net, or host:port.
  std::string key;        // What follows the slash after the authority, as it is spelled.

  std::string Root() const { return scheme + "://" + authority; }
};

// Whether it starts with a scheme and `://`.
bool HasScheme(std::string_view location);

// Nullopt unless a service has that scheme. Throws kInvalid for a location that no object can safely have.
std::optional<Address> ParseAddress(std::string_view location);

// The one of its root's spellings that stands for them all: s3://b for s3a://b.
std::string CanonicalRoot(const Address& address);

}  // namespace lochan
