#include "formats/delta/paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "storage/location.h"

namespace lochan::delta {

std::string LogFolder(std::string_view table) { return JoinLocation(table, "_delta_log"); }

std::string CommitLocation(std::string_view table, std::int64_t version) {
  return fmt::format("{}/{:020}.json", LogFolder(table), version);
}

std::string CheckpointLocation(std::string_view table, std::int64_t version) {
  return fmt::format("{}/{:020}.checkpoint.parquet", LogFolder(table), version);
}

std::string ChecksumLocation(std::string_view table, std::int64_t version) {
  return fmt::format("{}/{:020}.crc", LogFolder(table), version);
}

std::string LastCheckpointLocation(std::string_view table) { return LogFolder(table) + "/_last_checkpoint"; }

std::string SidecarFolder(std::string_view table) { return LogFolder(table) + "/_sidecars"; }

std::string ResolvePath(std::string_view table, std::string_view path) {
  std::string decoded = PercentDecode(path);
  if (path.starts_with('/') || path.starts_with("file:/")) return NormalizeLocation(decoded);
  if (path.find("://") != std::string_view::npos) return decoded;
  return JoinLocation(table, decoded);
}

std::string LogPath(std::string_view table, std::string_view location) {
  const std::string prefix = std::string(table) + '/';
  if (location.starts_with(prefix)) return PercentEncode(location.substr(prefix.size()), "/=");
  return AbsoluteUri(location);
}

// Spark matches an absolute path by its text, so this is spelled as Hadoop spells it.
std::string AbsoluteUri(std::string_view location) {
  std::string kept = "/=:@!$&'()*+,;";
  std::ranges::copy_if(location, std::back_inserter(kept), [](unsigned char c) { return c >= 0x80; });
  return (location.starts_with('/') ? "file:" : "") + PercentEncode(location, kept);
}

std::string FileIdentity(std::string_view table, const LogicalFile& file) {
  std::string identity = ResolvePath(table, file.path);
  if (!identity.starts_with('/') && IsRemote(identity)) identity = CanonicalLocation(identity);
  if (const auto& vector = file.deletion_vector) {
    identity += '\0' + vector->storage_type + vector->path_or_inline;
    if (vector->offset) identity += fmt::format("@{}", *vector->offset);
  }
  return identity;
}

}  // namespace lochan::delta
