#include "commands/upkeep/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/amounts.h"
#include "base/bad_setting.h"
#include "base/text.h"
#include "engine/row_writer.h"
#include "table/compaction_plan.h"
#include "table/format.h"

namespace lochan::commands {
namespace {

constexpr std::string_view kPrefix = "upkeep.";
constexpr std::string_view kMinFilesKey = "upkeep.compact.min-files";
constexpr std::string_view kVacuumKey = "upkeep.vacuum.enabled";
constexpr std::string_view kRowColumnKey = "upkeep.rows.column";
constexpr std::string_view kRowAgeKey = "upkeep.rows.max-age";
constexpr std::array kKeys = {kCompactKey, kMinFilesKey, kVacuumKey, kRowColumnKey, kRowAgeKey};
constexpr std::string_view kDeltaCompactKey = "delta.autoOptimize.autoCompact";

constexpr std::array<std::string_view, 3> kTargetKeys = {
    "write.target-file-size-bytes", "hoodie.parquet.max.file.size", "delta.targetFileSize"};

constexpr std::int64_t kUsualMinFiles = 50;              // As in Spark.
constexpr std::int64_t kMaxRowAgeMs = 100'000 * kDayMs;  // Timestamps in nanoseconds reach back that far.

const std::string* Find(const Properties& properties, std::string_view key) {
  const auto found = std::ranges::find_if(
      properties, [&](const auto& property) { return EqualsIgnoreCase(property.first, key); });
  return found == properties.end() ? nullptr : &found->second;
}

std::optional<bool> Flag(const Properties& properties, std::string_view key) {
  const std::string* value = Find(properties, key);
  if (value == nullptr) return std::nullopt;
  const std::string word = ToLower(*value);
  if (word == "true" || (key == kDeltaCompactKey && (word == "auto" || word == "legacy"))) return true;
  if (word == "false") return false;
  throw BadProperty(key, *value, "true or false");
}

std::optional<std::int64_t> Positive(const Properties& properties, std::string_view key,
                                     std::optional<std::int64_t> (*parse)(std::string_view),
                                     std::string_view wanted) {
  const std::string* value = Find(properties, key);
  if (value == nullptr) return std::nullopt;
  if (const std::optional<std::int64_t> amount = parse(*value); amount > 0) return amount;
  throw BadProperty(key, *value, wanted);
}

std::optional<std::int64_t> Size(const Properties& properties, std::string_view key) {
  return Positive(properties, key, ParseBytes, "a size such as 134217728");
}

std::optional<RowRetention> ReadRowRetention(const Properties& properties) {
  const std::string* column = Find(properties, kRowColumnKey);
  const auto age_ms = Positive(properties, kRowAgeKey, ParseDurationMs, "a duration such as '90 days'");
  if (age_ms > kMaxRowAgeMs)
    throw BadProperty(kRowAgeKey, *Find(properties, kRowAgeKey), "at most 100000 days");
  if (column != nullptr && age_ms) return RowRetention{*column, *age_ms};
  if (column == nullptr && !age_ms) return std::nullopt;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("only one of {} and {} is set", kRowColumnKey, kRowAgeKey),
               .next = "set both, or unset both"});
}

}  // namespace

UpkeepSettings ReadUpkeepSettings(const Properties& properties) {
  const bool as_delta_asks = Flag(properties, kDeltaCompactKey).value_or(false);
  return {.compacts = Flag(properties, kCompactKey).value_or(as_delta_asks),
          .min_small_files =
              Positive(properties, kMinFilesKey, ParseInteger, "a number of files").value_or(kUsualMinFiles),
          .vacuums = Flag(properties, kVacuumKey).value_or(false),
          .rows = ReadRowRetention(properties)};
}

const Field& RetentionColumn(const RowRetention& retention, const Schema& schema) {
  const Field* column = schema.FindColumn(retention.column);
  if (column != nullptr && column->type.kind >= TypeKind::kDate && column->type.kind != TypeKind::kTime &&
      column->type.kind <= TypeKind::kTimestampTzNs)
    return *column;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} is '{}', which would be no column of dates or timestamps",
                                   kRowColumnKey, retention.column),
               .next = "set it to such a column; unset it before that column is renamed or dropped"});
}

void CheckUpkeepProperties(const TableDefinition& definition, const TableDefinition* before) {
  bool is_touched = false;
  for (const auto& [key, value] : definition.properties) {
    const std::string name = ToLower(key);
    const bool is_new =
        before == nullptr || !before->properties.contains(key) || before->properties.at(key) != value;
    is_touched |= name.starts_with(kPrefix) || (is_new && EqualsIgnoreCase(key, kDeltaCompactKey));
    if (is_new && std::ranges::count(kTargetKeys, name, ToLower) > 0) Size(definition.properties, key);
    if (!is_new || !name.starts_with(kPrefix) || std::ranges::count(kKeys, name) > 0) continue;
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("there is no table property {}", key),
                                      .next = fmt::format("those of upkeep are {}", fmt::join(kKeys, ", "))});
  }
  if (!is_touched) return;
  if (const auto rows = ReadUpkeepSettings(definition.properties).rows)
    RetentionColumn(*rows, definition.schema);
}

// A format's own property goes first.
std::int64_t CompactionTargetBytes(const TableDefinition& definition, const Format& format) {
  std::array keys = kTargetKeys;
  std::ranges::stable_partition(
      keys, [&](std::string_view key) { return key.starts_with(format.PropertyPrefix()); });
  std::optional<std::int64_t> bytes;
  for (const std::string_view key : keys) {
    if (!bytes) bytes = Size(definition.properties, key);
  }
  return engine::ReachableFileBytes(definition.schema.columns, bytes.value_or(kUsualTargetBytes));
}

}  // namespace lochan::commands
