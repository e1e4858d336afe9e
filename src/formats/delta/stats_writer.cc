#include "formats/delta/stats_writer.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/json_string.h"
#include "codec/code_points.h"
#include "formats/delta/definition.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/stats_columns.h"
#include "formats/delta/stats_reader.h"
#include "table/calendar.h"
#include "table/clustering.h"

namespace lochan::delta {
namespace {

constexpr std::size_t kPrefixCodePoints = 32;

// A JSON value for each field that has one.
using Section = std::map<FieldId, std::string>;

std::string CutString(std::string_view text, Bound bound, std::size_t length) {
  std::size_t end = FirstCodePoints(text, length).size();
  if (bound == Bound::kLower) return std::string(text.substr(0, end));
  while (text.substr(end).starts_with(kLastCodePoint)) end += kLastCodePoint.size();
  return end == text.size() ? std::string(text) : std::string(text.substr(0, end)).append(kLastCodePoint);
}

// The protocol cuts both bounds down to milliseconds and has readers allow for it. Not all do, so the upper
// one is rounded up.
std::optional<std::string> TimestampJson(std::int64_t micros, const Type& type, Bound bound) {
  const std::int64_t excess = FloorMod(micros, 1000);
  micros += bound == Bound::kUpper && excess > 0 ? 1000 - excess : -excess;
  if (!HasPlainYear(micros, type)) return std::nullopt;
  constexpr std::string_view kShape = "0000-00-00T00:00:00.000";
  std::string text = (ToText(micros, {.kind = TypeKind::kTimestamp}) + ".000").substr(0, kShape.size());
  if (type.kind == TypeKind::kTimestampTz) text += 'Z';
  return JsonString(text);
}

std::optional<std::string> BoundJson(const ColumnStats& stats, const Type& type, Bound bound,
                                     std::size_t length) {
  const std::optional<Value>& known = bound == Bound::kLower ? stats.lower : stats.upper;
  if (!known || !HasPlainYear(*known, type)) return std::nullopt;
  const Value& value = *known;
  switch (type.kind) {
    case TypeKind::kByte:
    case TypeKind::kShort:
    case TypeKind::kInt:
    case TypeKind::kLong:
    case TypeKind::kDecimal: return ToText(value, type);
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      // Other engines take the bounds to cover NaN too, and JSON has no NaN or infinity. A FLOAT is written
      // with a DOUBLE's digits, which mean the same at either width.
      if (stats.nan_count != 0 || !std::isfinite(std::get<double>(value))) return std::nullopt;
      return ToText(value, {.kind = TypeKind::kDouble});
    case TypeKind::kDate: return JsonString(ToText(value, type));
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampTz: return TimestampJson(std::get<std::int64_t>(value), type, bound);
    case TypeKind::kString: return JsonString(CutString(std::get<std::string>(value), bound, length));
    default: return std::nullopt;
  }
}

JsonWriter Nest(const std::vector<Field>& fields, const Section& section) {
  JsonWriter json;
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kStruct) {
      const JsonWriter inner = Nest(field.type.children, section);
      if (!inner.Empty()) json.Raw(field.name, inner.Finish());
    } else if (const auto value = section.find(field.id); value != section.end()) {
      json.Raw(field.name, value->second);
    }
  }
  return json;
}

}  // namespace

// Member by member, since a JSON library would round the numbers.
std::string WithWideBounds(std::string_view stats) {
  simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(stats);
  JsonWriter json;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view name = field.unescaped_key();
      if (name != "tightBounds") json.Raw(name, field.value().raw_json().value());
    }
  } catch (const simdjson::simdjson_error&) {
    json = {};
    json.Integer("numRecords", CountInStats(stats).value());
  }
  json.Flag("tightBounds", false);
  return json.Finish();
}

StatsWriter::StatsWriter(const TableDefinition& definition)
    : columns_(UnderStoredNames(DataColumns(definition))), indexed_(IndexedFields(definition)) {}

std::optional<std::string> StatsWriter::Write(const DataFile& file) const {
  if (!file.record_count) return std::nullopt;
  Section lower;
  Section upper;
  Section nulls;
  const std::vector<FieldId> clustering = ClusteredBy(file);
  ForEachLeaf(columns_, [&](const Field& field) {
    const bool clusters = std::ranges::count(clustering, field.id) > 0;
    const ColumnStats* stats = clusters || indexed_.contains(field.id) ? file.FindStats(field.id) : nullptr;
    if (stats == nullptr) return;
    const std::size_t length = clusters ? kClusteredBoundLength : kPrefixCodePoints;
    if (auto json = BoundJson(*stats, field.type, Bound::kLower, length)) lower[field.id] = *std::move(json);
    if (auto json = BoundJson(*stats, field.type, Bound::kUpper, length)) upper[field.id] = *std::move(json);
    if (stats->null_count) nulls[field.id] = std::to_string(*stats->null_count);
  });
  JsonWriter json;
  json.Integer("numRecords", *file.record_count);
  json.Raw("minValues", Nest(columns_, lower).Finish());
  json.Raw("maxValues", Nest(columns_, upper).Finish());
  json.Raw("nullCount", Nest(columns_, nulls).Finish());
  return json.Finish();
}

}  // namespace lochan::delta
