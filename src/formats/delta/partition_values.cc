#include "formats/delta/partition_values.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/delta/definition.h"
#include "lochan/error.h"
#include "storage/location.h"
#include "table/calendar.h"

namespace lochan::delta {
namespace {

constexpr const char* kNullFolder = "__HIVE_DEFAULT_PARTITION__";
constexpr std::int64_t kFirstDayOfYear1 = -719'162;
constexpr std::int64_t kFirstDayOfYear10000 = 2'932'897;

Error BadValue(const Field& column, std::string_view value, std::string_view reason, std::string next) {
  return {
      ErrorCode::kBadValue,
      {.what = fmt::format("partition column {} cannot hold {}: {}", DisplayName(column.name), value, reason),
       .next = std::move(next)}};
}

std::string BytesText(const std::string& bytes, const Field& column) {
  if (bytes.empty()) {
    throw BadValue(
        column, "an empty value", "Delta reads it back as NULL",
        fmt::format("replace the empty value, or store NULL with NULLIF({}, '')", DisplayName(column.name)));
  }
  if (!IsUtf8(bytes)) {
    throw BadValue(column, "the bytes " + ToHex(bytes), "Delta stores partition values as UTF-8 text",
                   fmt::format("partition by a STRING column that holds hex({})", DisplayName(column.name)));
  }
  return bytes;
}

std::optional<std::string> PartitionText(const Value& value, const Field& column) {
  if (IsNull(value)) return std::nullopt;
  if (const auto* bytes = std::get_if<std::string>(&value)) return BytesText(*bytes, column);
  std::string text = ToText(value, column.type);
  if (!HasPlainYear(value, column.type)) {
    throw BadValue(column, text, "Delta's partition values have years from 1 to 9999",
                   "correct the value, or do not partition by this column");
  }
  // Only an instant may be written in ISO 8601.
  if (column.type.kind == TypeKind::kTimestamp) std::ranges::replace(text, 'T', ' ');
  return text;
}

std::optional<Value> ParseValue(const TextMap& texts, const Field& column) {
  const auto entry = std::ranges::find_if(
      texts, [&](const auto& text) { return EqualsIgnoreCase(text.first, column.StoredName()); });
  std::string text = entry == texts.end() ? "" : entry->second.value_or("");
  if (text.empty()) return Value{};
  if (column.type.kind == TypeKind::kBinary) return text;
  // The column may have been a DATE when the file was written.
  const bool is_timestamp =
      column.type.kind == TypeKind::kTimestamp || column.type.kind == TypeKind::kTimestampTz;
  if (is_timestamp && ParseDate(text)) text += " 00:00:00";
  const std::optional<Value> value = FromText(text, column.type);
  return !value && text == kNullFolder ? Value{} : value;
}

}  // namespace

bool HasPlainYear(const Value& value, const Type& type) {
  const bool is_timestamp = type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampTz;
  if (!is_timestamp && type.kind != TypeKind::kDate) return true;
  const std::int64_t per_day = is_timestamp ? kMicrosPerDay : 1;
  const auto time = std::get<std::int64_t>(value);
  return time >= kFirstDayOfYear1 * per_day && time < kFirstDayOfYear10000 * per_day;
}

PartitionColumns::PartitionColumns(const TableDefinition& definition)
    : columns_(PartitionFields(definition)) {}

std::optional<PartitionValues> PartitionColumns::Parse(const TextMap& texts) const {
  PartitionValues values;
  for (const Field& column : columns_) {
    std::optional<Value> value = ParseValue(texts, column);
    if (!value) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values;
}

TextMap PartitionColumns::Serialize(const PartitionValues& values) const {
  TextMap texts;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    texts.emplace(columns_[i].StoredName(), PartitionText(values.at(i), columns_[i]));
  }
  return texts;
}

std::string PartitionColumns::Folder(const PartitionValues& values) const {
  const TextMap texts = Serialize(values);
  std::string folder;
  for (const Field& column : columns_) {
    folder += fmt::format("{}={}/", FolderName(column.StoredName()),
                          FolderName(texts.at(column.StoredName()).value_or(kNullFolder)));
  }
  return folder;
}

}  // namespace lochan::delta
