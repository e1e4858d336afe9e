#include "formats/delta/properties.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/amounts.h"
#include "base/bad_setting.h"
#include "base/text.h"
#include "formats/delta/protocol.h"
#include "lochan/error.h"
#include "table/mirror.h"

namespace lochan::delta {
namespace {

std::optional<std::string> ParseCodec(std::string_view word) {
  if (word == "none") return "uncompressed";
  if (word == "lz4_raw") return "lz4";
  for (const std::string_view codec : {"uncompressed", "snappy", "gzip", "lz4", "zstd"}) {
    if (word == codec) return std::string(codec);
  }
  return std::nullopt;
}

struct ValueRule {
  std::string_view description;
  bool (*accepts)(std::string_view word);
};

constexpr ValueRule kAnyText = {"text", [](std::string_view) { return true; }};
constexpr ValueRule kFlag = {"true or false",
                             [](std::string_view word) { return word == "true" || word == "false"; }};
constexpr ValueRule kPositive = {"a positive integer",
                                 [](std::string_view word) { return ParseInteger(word) > 0; }};
constexpr ValueRule kCount = {"a count, or -1 for all",
                              [](std::string_view word) { return ParseInteger(word) >= -1; }};
constexpr ValueRule kColumnId = {"a column's id", [](std::string_view word) {
                                   return ParseInteger(word) >= 0 && ParseInteger(word) < (1 << 30);
                                 }};
constexpr ValueRule kSize = {"a size such as 134217728 or '128mb'",
                             [](std::string_view word) { return ParseBytes(word) > 0; }};
constexpr ValueRule kDuration = {"a duration such as 'interval 7 days'",
                                 [](std::string_view word) { return ParseDurationMs(word).has_value(); }};
constexpr ValueRule kCodec = {"snappy, zstd, gzip, lz4_raw or uncompressed",
                              [](std::string_view word) { return ParseCodec(word).has_value(); }};
constexpr ValueRule kMappingMode = {"none, name or id", [](std::string_view word) {
                                      return word == "none" || word == "name" || word == "id";
                                    }};
constexpr ValueRule kPolicy = {"classic or v2",
                               [](std::string_view word) { return word == "classic" || word == "v2"; }};
constexpr ValueRule kIsolation = {
    "Serializable, WriteSerializable or SnapshotIsolation", [](std::string_view word) {
      return word == "serializable" || word == "writeserializable" || word == "snapshotisolation";
    }};

struct KnownProperty {
  std::string_view name;
  ValueRule rule;
};

constexpr KnownProperty kMapping = {kMappingKey, kMappingMode};
constexpr KnownProperty kMaxColumnId = {kMaxColumnIdKey, kColumnId};
constexpr KnownProperty kCheckpointInterval = {"delta.checkpointInterval", kPositive};
constexpr KnownProperty kTombstoneRetention = {"delta.deletedFileRetentionDuration", kDuration};
constexpr KnownProperty kTargetFileSize = {"delta.targetFileSize", kSize};
constexpr KnownProperty kCompression = {"delta.parquet.compression.codec", kCodec};
constexpr KnownProperty kStatsColumns = {kStatsColumnsKey, kAnyText};
constexpr KnownProperty kIndexedColumns = {"delta.dataSkippingNumIndexedCols", kCount};
constexpr KnownProperty kStatsAsJson = {"delta.checkpoint.writeStatsAsJson", kFlag};
constexpr KnownProperty kStatsAsStruct = {"delta.checkpoint.writeStatsAsStruct", kFlag};
constexpr KnownProperty kLogCleanup = {"delta.enableExpiredLogCleanup", kFlag};
constexpr KnownProperty kLogRetention = {"delta.logRetentionDuration", kDuration};
constexpr KnownProperty kTransactionRetention = {"delta.setTransactionRetentionDuration", kDuration};
constexpr KnownProperty kIsolationLevel = {"delta.isolationLevel", kIsolation};
constexpr KnownProperty kProtectedBefore = {"delta.requireCheckpointProtectionBeforeVersion", kCount};

constexpr auto kKnownProperties = std::to_array<KnownProperty>({
    kMapping,
    kCheckpointInterval,
    kTombstoneRetention,
    kTargetFileSize,
    kCompression,
    kStatsColumns,
    kIndexedColumns,
    kStatsAsJson,
    kStatsAsStruct,
    kLogCleanup,
    kLogRetention,
    kTransactionRetention,
    kIsolationLevel,
    // Each commit sets these two itself, whatever it is given.
    {"delta.inCommitTimestampEnablementTimestamp", kCount},
    {"delta.inCommitTimestampEnablementVersion", kCount},
    // Upkeep and mirrors judge these, for every format.
    {"delta.autoOptimize.autoCompact", kAnyText},
    {kUniversalFormatKey, kAnyText},
    // Advice to other engines, which needs nothing of us.
    {"delta.autoOptimize.optimizeWrite", kFlag},
    {"delta.checkpointRetentionDuration", kDuration},
    {"delta.dataSkippingStringPrefixLength", kPositive},
    {"delta.randomizeFilePrefixes", kFlag},
    {"delta.randomPrefixLength", kPositive},
    {"delta.tuneFileSizesForRewrites", kFlag},
    // The switches of table features, which protocol.cc judges.
    {"delta.appendOnly", kFlag},
    {"delta.checkpointPolicy", kPolicy},
    {kFeedKey, kFlag},
    {kVectorsKey, kFlag},
    {"delta.enableIcebergCompatV1", kFlag},
    {kCompatKey, kFlag},
    {"delta.enableInCommitTimestamps", kFlag},
    {kRowTrackingKey, kFlag},
    {kRowTrackingSuspendedKey, kFlag},
    {kWideningKey, kFlag},
    {"delta.enableVariantShredding", kFlag},
});

void CheckValue(const KnownProperty& property, std::string_view value) {
  if (property.rule.accepts(ToLower(value))) return;
  throw BadProperty(property.name, value, property.rule.description);
}

// The property's word, checked, or `fallback` if it is not set.
std::string Setting(const TextMap& configuration, const KnownProperty& property, std::string_view fallback) {
  std::string word = PropertyWord(configuration, property.name);
  if (word.empty()) return std::string(fallback);
  CheckValue(property, word);
  return word;
}

const KnownProperty* FindKnown(std::string_view name) {
  const auto* known = std::ranges::find_if(
      kKnownProperties, [&](const KnownProperty& property) { return EqualsIgnoreCase(property.name, name); });
  return known == kKnownProperties.end() ? nullptr : known;
}

bool IsHidden(std::string_view name) {
  return EqualsIgnoreCase(name, kMaxColumnIdKey) || EqualsIgnoreCase(name, kRowIdNameKey) ||
         EqualsIgnoreCase(name, kRowVersionNameKey);
}

bool IsCheck(std::string_view name) { return ToLower(name).starts_with(kCheckPrefix); }

void CheckProperty(const std::string& name, const std::string& value) {
  if (const KnownProperty* known = FindKnown(name)) return CheckValue(*known, value);
  if (!ToLower(name).starts_with("delta.")) return;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("Lochan does not support the table property {}", name),
               .next = "check its spelling; names of your own must not start with 'delta.'"});
}

}  // namespace

std::string PropertyWord(const TextMap& configuration, std::string_view name) {
  for (const auto& [key, value] : configuration) {
    if (value && EqualsIgnoreCase(key, name)) return ToLower(*value);
  }
  return "";
}

MappingMode ReadMappingMode(const TextMap& configuration) {
  const std::string mode = Setting(configuration, kMapping, "none");
  if (mode == "none") return MappingMode::kNone;
  return mode == "name" ? MappingMode::kName : MappingMode::kId;
}

std::int32_t ReadMaxColumnId(const TextMap& configuration) {
  return static_cast<std::int32_t>(ParseInteger(Setting(configuration, kMaxColumnId, "0")).value());
}

std::int64_t TombstoneRetentionMs(const TextMap& configuration) {
  return ParseDurationMs(Setting(configuration, kTombstoneRetention, "1 week")).value();
}

bool AsksForSnapshotIsolation(const TextMap& configuration) {
  return PropertyWord(configuration, kIsolationLevel.name) == "snapshotisolation";
}

WriteSettings ReadSettings(const TextMap& configuration) {
  const auto read = [&](const KnownProperty& property, std::string_view fallback, auto parse) {
    return parse(Setting(configuration, property, fallback)).value();
  };
  return {.checkpoint_interval = read(kCheckpointInterval, "10", ParseInteger),
          .tombstone_retention_ms = TombstoneRetentionMs(configuration),
          .target_file_bytes = read(kTargetFileSize, "512mb", ParseBytes),
          .compression = read(kCompression, "snappy", ParseCodec),
          .stats_columns = Setting(configuration, kStatsColumns, ""),
          .indexed_columns = read(kIndexedColumns, "32", ParseInteger)};
}

CheckpointSettings ReadCheckpointSettings(const TextMap& configuration) {
  return {.is_v2 = PropertyWord(configuration, "delta.checkpointPolicy") == "v2",
          .stats_as_json = Setting(configuration, kStatsAsJson, "true") == "true",
          .stats_as_struct = Setting(configuration, kStatsAsStruct, "false") == "true",
          .transaction_retention_ms = ParseDurationMs(Setting(configuration, kTransactionRetention, ""))};
}

CleanupSettings ReadCleanupSettings(const TextMap& configuration) {
  return {.enabled = Setting(configuration, kLogCleanup, "true") == "true",
          .retention_ms = ParseDurationMs(Setting(configuration, kLogRetention, "30 days")).value(),
          .protected_before = ParseInteger(Setting(configuration, kProtectedBefore, "0")).value()};
}

Properties VisibleProperties(const TextMap& configuration) {
  Properties properties;
  for (const auto& [name, value] : configuration) {
    if (value && !IsHidden(name) && !IsCheck(name) && !AsksForProtocol(name))
      properties.emplace(name, *value);
  }
  return properties;
}

Properties Respelled(const Properties& properties, const Properties& before) {
  Properties respelled = properties;
  for (const auto& [name, value] : properties) {
    const KnownProperty* known = FindKnown(name);
    if (IsHidden(name)) respelled.erase(name);
    if (known == nullptr || (before.contains(name) && before.at(name) == value)) continue;
    std::erase_if(respelled, [&](const auto& other) { return EqualsIgnoreCase(other.first, known->name); });
    respelled.emplace(known->name, value);
  }
  return respelled;
}

TextMap MakeConfiguration(const Properties& properties, const TextMap& previous) {
  TextMap kept = previous;
  std::erase_if(kept, [&](const auto& entry) {
    const auto wanted = properties.find(entry.first);
    if (wanted != properties.end()) return entry.second != wanted->second;
    return entry.second.has_value() && !IsHidden(entry.first);
  });
  TextMap configuration;
  for (const auto& [name, value] : properties) {
    if (kept.contains(name) || AsksForProtocol(name)) continue;
    CheckProperty(name, value);
    configuration[name] = value;
  }
  configuration.merge(kept);
  return configuration;
}

}  // namespace lochan::delta
