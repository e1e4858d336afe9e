#include "formats/iceberg/properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/schema_json.h"
#include "formats/iceberg/spelling.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kOwnPrefix = "lochan.";
constexpr const char* kCommentKey = "comment";
constexpr const char* kCodecKey = "write.parquet.compression-codec";
constexpr const char* kTargetSizeKey = "write.target-file-size-bytes";
constexpr const char* kPreviousVersionsKey = "write.metadata.previous-versions-max";
constexpr const char* kDataPathKey = "write.data.path";
constexpr const char* kDefaultMetricsKey = "write.metadata.metrics.default";
constexpr const char* kColumnMetricsPrefix = "write.metadata.metrics.column.";

constexpr std::int64_t kDefaultTargetFileBytes = std::int64_t{512} << 20;
constexpr std::int64_t kDefaultPreviousVersions = 100;
constexpr std::size_t kDefaultBoundLength = 16;

Error BadValue(std::string_view key, std::string_view value, std::string_view expected) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("the table property '{}' cannot be '{}'", key, value),
           .next = fmt::format("set it to {}", expected)}};
}

std::string ParseCodec(std::string_view value) {
  constexpr std::array<std::string_view, 6> kCodecs = {"zstd", "snappy", "gzip",
                                                       "lz4",  "brotli", "uncompressed"};
  std::string codec = ToLower(value);
  if (std::ranges::find(kCodecs, codec) != kCodecs.end()) return codec;
  throw BadValue(kCodecKey, value, "zstd, snappy, gzip, lz4, brotli or uncompressed");
}

std::int64_t ParseAtLeast(std::int64_t least, std::string_view key, std::string_view value) {
  if (const std::int64_t number = ParseCount(value).value_or(-1); number >= least) return number;
  throw BadValue(key, value, fmt::format("a whole number, {} or more", least));
}

std::string ParseFolder(std::string_view key, std::string_view value) {
  // A relative path would name another place in each process.
  if (!value.starts_with('/') && value.find(":/") == std::string_view::npos) {
    throw BadValue(key, value, "an absolute path");
  }
  return NormalizeLocation(value);
}

MetricsMode ParseMetricsMode(std::string_view key, std::string_view value) {
  const std::string mode = ToLower(value);
  if (mode == "none") return {.counts = false, .bound_length = 0};
  if (mode == "counts") return {.bound_length = 0};
  if (mode == "full") return {};
  if (const std::int32_t length = NumberBetween("truncate(", mode, ")").value_or(0); length > 0) {
    return {.bound_length = static_cast<std::size_t>(length)};
  }
  throw BadValue(key, value, "none, counts, truncate(N) or full");
}

void CheckWriteMode(std::string_view key, std::string_view value) {
  if (EqualsIgnoreCase(value, "merge-on-read")) {
    throw Unsupported(fmt::format("merge-on-read ('{}')", key), "leave it at 'copy-on-write'");
  }
  if (!EqualsIgnoreCase(value, "copy-on-write")) throw BadValue(key, value, "copy-on-write");
}

void CheckNameMapping(std::string_view value) {
  try {
    ParseNameMapping(value);
  } catch (const Error&) {
    throw BadValue(kNameMappingKey, value, "a name mapping in JSON");
  }
}

void CheckProperty(std::string_view key, std::string_view value) {
  if (IsOurs(key)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the table property '{}' cannot be set", key),
                 .next = fmt::format("names that start with '{}' are reserved", kOwnPrefix)});
  }
  if (key == kFormatVersionKey && ParseCount(value) != kUsualVersion && ParseCount(value) != kLatestVersion) {
    throw Unsupported(fmt::format("writing Iceberg format version {} ('{}')", value, key),
                      "use version 2 or 3");
  }
  if (key == "write.format.default" && !EqualsIgnoreCase(value, "parquet")) {
    throw Unsupported(fmt::format("writing {} data files ('{}')", value, key), "use 'parquet'");
  }
  if (key == "write.delete.mode" || key == "write.update.mode" || key == "write.merge.mode") {
    CheckWriteMode(key, value);
  }
  if (key == kCodecKey) ParseCodec(value);
  if (key == kTargetSizeKey) ParseAtLeast(1, key, value);
  if (key == kPreviousVersionsKey) ParseAtLeast(0, key, value);
  if (key == kDataPathKey || key == kMetadataPathKey) ParseFolder(key, value);
  if (key == kDefaultMetricsKey || key.starts_with(kColumnMetricsPrefix)) ParseMetricsMode(key, value);
  if (key == kNameMappingKey) CheckNameMapping(value);
}

std::string Folder(const Properties& properties, const std::string& key, std::string_view table_location,
                   std::string_view usual_name) {
  const std::string_view value = ValueOf(properties, key);
  return value.empty() ? JoinLocation(NormalizeLocation(table_location), usual_name)
                       : ParseFolder(key, value);
}

}  // namespace

std::string_view ValueOf(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string_view() : found->second;
}

std::string WriterKey(const std::string& writer) { return fmt::format("{}writer.{}", kOwnPrefix, writer); }

bool IsOurs(std::string_view key) { return key.starts_with(kOwnPrefix); }

void ShowProperties(const Properties& stored, TableDefinition& definition) {
  definition.comment = ValueOf(stored, kCommentKey);
  definition.properties = stored;
  std::erase_if(definition.properties,
                [](const auto& property) { return IsOurs(property.first) || property.first == kCommentKey; });
}

Properties StoredProperties(const TableDefinition& definition) {
  Properties stored = definition.properties;
  stored.erase(kFormatVersionKey);
  if (!definition.comment.empty()) stored.emplace(kCommentKey, definition.comment);
  return stored;
}

void CheckProperties(const Properties& properties, const Properties& before) {
  for (const auto& [key, value] : properties) {
    const auto old = before.find(key);
    if (IsOurs(key) || old == before.end() || old->second != value) CheckProperty(key, value);
  }
}

std::string ParquetCompression(const Properties& properties) {
  const std::string_view value = ValueOf(properties, kCodecKey);
  return value.empty() ? "zstd" : ParseCodec(value);
}

std::int64_t TargetFileBytes(const Properties& properties) {
  const std::string_view value = ValueOf(properties, kTargetSizeKey);
  return value.empty() ? kDefaultTargetFileBytes : ParseAtLeast(1, kTargetSizeKey, value);
}

std::int64_t PreviousVersionsMax(const Properties& properties) {
  const std::string_view value = ValueOf(properties, kPreviousVersionsKey);
  if (value.empty()) return kDefaultPreviousVersions;
  // Each file names at least the one before it, as in the reference implementation.
  return std::max<std::int64_t>(1, ParseAtLeast(0, kPreviousVersionsKey, value));
}

std::string DataFolder(const Properties& properties, std::string_view table_location) {
  return Folder(properties, kDataPathKey, table_location, "data");
}

std::string MetadataFolder(const Properties& properties, std::string_view table_location) {
  return Folder(properties, kMetadataPathKey, table_location, "metadata");
}

MetricsMode MetricsModeOf(const Properties& properties, const std::string& dotted_name) {
  for (const std::string& key : {kColumnMetricsPrefix + dotted_name, std::string(kDefaultMetricsKey)}) {
    if (const std::string_view value = ValueOf(properties, key); !value.empty()) {
      return ParseMetricsMode(key, value);
    }
  }
  return {.bound_length = kDefaultBoundLength};
}

}  // namespace lochan::iceberg
