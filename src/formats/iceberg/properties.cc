#include "formats/iceberg/properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/column_properties.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/iceberg_expiry.h"
#include "formats/iceberg/iceberg_refs.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/name_mapping.h"
#include "formats/iceberg/property_values.h"
#include "formats/iceberg/spelling.h"
#include "formats/iceberg/write_layout.h"
#include "storage/location.h"
#include "table/mirror.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kOwnPrefix = "lochan.";
constexpr const char* kCommentKey = "comment";
constexpr const char* kPreviousVersionsKey = "write.metadata.previous-versions-max";

constexpr std::int64_t kDefaultPreviousVersions = 100;

void CheckNameMapping(std::string_view value) {
  try {
    ParseNameMapping(value);
  } catch (const Error&) {
    throw BadValue(kNameMappingKey, value, "a name mapping in JSON");
  }
}

constexpr std::array<std::pair<Operation, const char*>, 3> kIsolationKeys = {{
    {Operation::kDelete, "write.delete.isolation-level"},
    {Operation::kUpdate, "write.update.isolation-level"},
    {Operation::kMerge, "write.merge.isolation-level"},
}};

Isolation ParseIsolation(std::string_view key, std::string_view value) {
  if (EqualsIgnoreCase(value, "serializable")) return Isolation::kSerializable;
  if (EqualsIgnoreCase(value, "snapshot")) return Isolation::kSnapshot;
  throw BadValue(key, value, "serializable or snapshot");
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
  if (key == kPreviousVersionsKey || key == kMinManifestsToMergeKey) ParseNumber(key, value);
  if (key == kManifestTargetSizeKey) ParseAtLeast(1, key, value);
  if (key == kMergeManifestsKey || key == kDeleteOldMetadataKey) ParseFlag(key, value);
  if (key == kCleanUpEnabledKey || key == kAuditsEnabledKey) ParseFlag(key, value);
  if (key == kMaxSnapshotAgeKey || key == kMaxRefAgeKey) ParseNumber(key, value);
  if (key == kMinSnapshotsKey) ParseAtLeast(1, key, value);
  if (key == kMetadataPathKey) ParseFolder(key, value);
  if (key == kNameMappingKey) CheckNameMapping(value);
  for (const auto& [operation, isolation_key] : kIsolationKeys) {
    if (key == isolation_key) ParseIsolation(key, value);
  }
  CheckLayoutProperty(key, value);
  CheckColumnProperty(key, value);
  CheckCodecProperty(key, value);
}

}  // namespace

std::string_view ValueOf(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string_view() : found->second;
}

std::string WriterKey(const std::string& writer) { return fmt::format("{}writer.{}", kOwnPrefix, writer); }

bool IsOurs(std::string_view key) { return key.starts_with(kOwnPrefix); }

bool MayCleanUp(const Properties& properties) {
  return IsMirror(properties) || FlagOf(properties, kCleanUpEnabledKey, true);
}

void ShowProperties(const Properties& stored, TableDefinition& definition) {
  definition.comment = ValueOf(stored, kCommentKey);
  definition.properties = stored;
  std::erase_if(definition.properties,
                [](const auto& property) { return IsOurs(property.first) || property.first == kCommentKey; });
  // Another engine may have dropped a column.
  for (const std::string& digits : SplitAt(ValueOf(stored, kClusteringKey), ',')) {
    const auto id = static_cast<FieldId>(ParseCount(digits).value_or(-1));
    if (definition.schema.FindField(id) != nullptr) definition.clustering.push_back(id);
  }
}

Properties StoredProperties(const TableDefinition& definition) {
  Properties stored = definition.properties;
  stored.erase(kFormatVersionKey);
  if (!definition.comment.empty()) stored.emplace(kCommentKey, definition.comment);
  for (const FieldId id : definition.clustering) {
    std::string& ids = stored[kClusteringKey];
    ids += fmt::format("{}{}", ids.empty() ? "" : ",", fmt::underlying(id));
  }
  return stored;
}

void CheckProperties(const Properties& properties, const Properties& before) {
  for (const auto& [key, value] : properties) {
    const auto old = before.find(key);
    if (IsOurs(key) || old == before.end() || old->second != value) CheckProperty(key, value);
  }
}

Isolation ReadIsolation(const Properties& properties, Operation operation) {
  for (const auto& [governed, key] : kIsolationKeys) {
    if (governed == operation)
      return PropertyAs(ParseIsolation, properties, key).value_or(Isolation::kSerializable);
  }
  return Isolation::kSerializable;
}

std::int64_t PreviousVersionsMax(const Properties& properties) {
  // Each file names at least the one before it, as in the reference implementation.
  return std::max<std::int64_t>(1, CountOf(properties, kPreviousVersionsKey, kDefaultPreviousVersions));
}

std::string MetadataFolder(const Properties& properties, std::string_view table_location) {
  const std::optional<std::string> folder = PropertyAs(ParseFolder, properties, kMetadataPathKey);
  return folder ? *folder : JoinLocation(NormalizeLocation(table_location), "metadata");
}

}  // namespace lochan::iceberg
