#include "sql/properties.h"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "base/text.h"

namespace lochan::sql {
namespace {

constexpr std::string_view kCodecKey = "write.parquet.compression-codec";
constexpr std::string_view kAgeInSecondsKey = "vacuum_max_snapshot_age_seconds";

constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"compression_codec", kCodecKey},
    {"compression_level", "write.parquet.compression-level"},
    {"data_location", "write.data.path"},
    {"delete_after_commit_enabled", "write.metadata.delete-after-commit.enabled"},
    {"format_version", "format-version"},
    {"max_previous_versions", "write.metadata.previous-versions-max"},
    {"object_store_layout_enabled", "write.object-storage.enabled"},
    {"vacuum_max_metadata_files_to_keep", "write.metadata.previous-versions-max"},
    {kAgeInSecondsKey, "history.expire.max-snapshot-age-ms"},
    {"vacuum_min_snapshots_to_keep", "history.expire.min-snapshots-to-keep"},
    {"write_compression", kCodecKey},
    {"write_target_data_file_size_bytes", "write.target-file-size-bytes"},
});

std::string ParseText(Cursor& cursor, std::string_view what) {
  if (cursor.Peek().IsString()) return cursor.Take().Value();
  const auto belongs = [](const Token& token) {
    return token.IsName() || !token.Digits().empty() || token.IsAny({".", "-", "+", "/"});
  };
  if (!belongs(cursor.Peek())) cursor.FailExpecting(what);
  std::string text = cursor.Take().Value();
  while (belongs(cursor.Peek()) && !cursor.Peek().spaced) text += cursor.Take().Value();
  return text;
}

void Add(const Cursor& at, const std::string& key, std::string value, Properties& properties) {
  if (!properties.emplace(key, std::move(value)).second)
    at.Fail(ErrorCode::kSyntax, fmt::format("the property {} is given twice", key));
}

std::vector<std::string> ParseStringArray(Cursor& cursor) {
  if (!cursor.LooksAt("ARRAY [")) cursor.FailExpecting("ARRAY['a', 'b']");
  cursor.Take();
  std::vector<std::string> strings;
  for (Cursor item : cursor.TakeGroup().TakeList()) {
    strings.push_back(item.ExpectString("a string"));
    item.ExpectEnd();
  }
  return strings;
}

// MAP(ARRAY['key'], ARRAY['value'])
void ParseMapOfProperties(Cursor& cursor, Properties& properties) {
  const Cursor start = cursor;
  cursor.Expect("MAP");
  Cursor arrays = cursor.ExpectGroup();
  const std::vector<std::string> keys = ParseStringArray(arrays);
  arrays.Expect(",");
  const std::vector<std::string> values = ParseStringArray(arrays);
  arrays.ExpectEnd();
  if (keys.size() != values.size()) start.FailExpecting("as many values as keys");
  for (std::size_t i = 0; i < keys.size(); ++i) Add(start, keys[i], values[i], properties);
}

}  // namespace

std::string ParsePropertyKey(Cursor& cursor) { return ParseText(cursor, "a property's name"); }

std::string ParsePropertyValue(Cursor& cursor) {
  if (cursor.Peek().IsAny({"true", "false"})) return ToLower(cursor.Take().text);
  return ParseText(cursor, "a value");
}

void ParseProperty(Cursor& cursor, Properties& properties) {
  const Cursor start = cursor;
  const std::string key = ParsePropertyKey(cursor);
  cursor.AcceptAny({"=", "=>"});
  Add(start, key, ParsePropertyValue(cursor), properties);
}

void ParseProperties(Cursor& cursor, Properties& properties) {
  if (cursor.Accept("( )")) return;
  cursor.ExpectEach([&properties](Cursor& item) { ParseProperty(item, properties); });
}

std::string StandardKey(const std::string& key) {
  for (const auto& [synonym, standard] : kSynonyms) {
    if (EqualsIgnoreCase(key, synonym)) return std::string(standard);
  }
  return key;
}

void ParseTableProperty(Cursor& cursor, Properties& properties) {
  const Cursor start = cursor;
  const std::string key = ParsePropertyKey(cursor);
  cursor.AcceptAny({"=", "=>"});
  if (EqualsIgnoreCase(key, "extra_properties")) {
    ParseMapOfProperties(cursor, properties);
  } else if (EqualsIgnoreCase(key, "parquet_bloom_filter_columns")) {
    for (const std::string& column : ParseStringArray(cursor))
      Add(start, "write.parquet.bloom-filter-enabled.column." + column, "true", properties);
  } else if (cursor.LooksAt("ARRAY [")) {
    start.Refuse(fmt::format("the property {}", key));
  } else {
    const std::string standard = StandardKey(key);
    std::string value = ParsePropertyValue(cursor);
    if (EqualsIgnoreCase(key, kAgeInSecondsKey) && !value.empty()) value += "000";
    if (standard == kCodecKey && standard != key)
      value = EqualsIgnoreCase(value, "none") ? "uncompressed" : ToLower(value);
    Add(start, standard, std::move(value), properties);
  }
}

}  // namespace lochan::sql
