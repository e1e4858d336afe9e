#include "storage/location.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>

#include "base/text.h"
#include "lochan/error.h"
#include "storage/address.h"

namespace lochan {
namespace {

// Two of these and a `=` still fit the 255 bytes that file systems allow a name.
constexpr std::size_t kMaxFolderNameBytes = 120;

bool IsAlphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

// Nullopt for a place that is not on this machine's disk.
std::optional<std::string_view> LocalPart(std::string_view location) {
  for (const std::string_view prefix : {"file:///", "file://localhost/"}) {
    if (EqualsIgnoreCase(location.substr(0, prefix.size()), prefix))
      return location.substr(prefix.size() - 1);
  }
  if (HasScheme(location)) return std::nullopt;
  constexpr std::string_view kHadoopPrefix = "file:/";
  if (EqualsIgnoreCase(location.substr(0, kHadoopPrefix.size()), kHadoopPrefix)) {
    return location.substr(kHadoopPrefix.size() - 1);
  }
  return location;
}

std::string_view WithoutTrailingSlashes(std::string_view text) {
  return text.substr(0, text.find_last_not_of('/') + 1);
}

// Ends in one slash, so that a prefix of it is a whole folder.
std::string AsPrefix(std::string_view location) {
  const bool is_served = LocalPart(location) || IsRemote(location);
  return JoinLocation(is_served ? CanonicalLocation(location) : std::string(location), "");
}

}  // namespace

std::string NormalizeLocation(std::string_view location) {
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::kInvalid, {.what = "a location cannot be empty or hold a NUL character"});
  }
  if (const std::optional<Address> address = ParseAddress(location))
    return std::string(WithoutTrailingSlashes(address->Root() + '/' + address->key));
  const std::optional<std::string_view> local = LocalPart(location);
  if (!local) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = "Lochan has no store for this location",
         .where = std::string(location),
         .next = "use a path, or start with file:///, s3://, abfss://, az://, gs://, hdfs:// or webhdfs://"});
  }
  std::error_code failure;
  const std::filesystem::path absolute = std::filesystem::absolute(*local, failure);
  if (failure) {
    throw Error(ErrorCode::kIo, {.what = "cannot find the working folder: " + failure.message(),
                                 .where = std::string(location)});
  }
  return "/" + std::string(WithoutTrailingSlashes(absolute.lexically_normal().relative_path().native()));
}

std::string CanonicalLocation(std::string_view location) {
  const std::optional<Address> address = ParseAddress(location);
  return NormalizeLocation(address ? CanonicalRoot(*address) + '/' + address->key : location);
}

bool IsRemote(std::string_view location) { return ParseAddress(location).has_value(); }

std::string JoinLocation(std::string_view folder, std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of('/'), rest.size()));
  return fmt::format("{}/{}", WithoutTrailingSlashes(folder), rest);
}

std::string_view FileName(std::string_view location) { return location.substr(location.rfind('/') + 1); }

std::string_view ParentFolder(std::string_view location) {
  const std::size_t slash = location.rfind('/');
  if (slash == std::string_view::npos) return {};
  if (HasScheme(location) && location.substr(0, slash).ends_with(":/")) return location;  // A bucket.
  return location.substr(0, std::max<std::size_t>(slash, 1));
}

bool IsWithin(std::string_view location, std::string_view folder) {
  return AsPrefix(location).starts_with(AsPrefix(folder));
}

std::string PercentEncode(std::string_view text, std::string_view keep) {
  constexpr std::string_view kUnreserved = "-_.~";
  std::string encoded;
  for (const char c : text) {
    if (IsAlphanumeric(c) || kUnreserved.find(c) != std::string_view::npos ||
        keep.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded(text.substr(0, text.find('%')));
  text.remove_prefix(decoded.size());
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::string FolderName(std::string_view text) {
  if (text.empty()) return "_";
  if (text == ".") return "%2E";
  if (text == "..") return "%2E%2E";
  std::string name = PercentEncode(text);
  if (name.size() > kMaxFolderNameBytes) {
    const std::size_t split_escape = name.find('%', kMaxFolderNameBytes - 2);
    name.resize(std::min(split_escape, kMaxFolderNameBytes));
  }
  return name;
}

std::optional<std::string> HadoopChecksumLocation(std::string_view location) {
  if (!location.starts_with('/')) return std::nullopt;
  const std::string_view name = FileName(location);
  return fmt::format("{}.{}.crc", location.substr(0, location.size() - name.size()), name);
}

}  // namespace lochan
