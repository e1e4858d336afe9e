#include "formats/iceberg/column_properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"
#include "formats/iceberg/property_values.h"
#include "formats/iceberg/spelling.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kDefaultMetricsKey = "write.metadata.metrics.default";
constexpr const char* kMaxInferredKey = "write.metadata.metrics.max-inferred-column-defaults";
constexpr const char* kBloomBytesKey = "write.parquet.bloom-filter-max-bytes";
constexpr const char* kMetricsPrefix = "write.metadata.metrics.column.";
constexpr const char* kBloomPrefix = "write.parquet.bloom-filter-enabled.column.";
constexpr const char* kBloomRatePrefix = "write.parquet.bloom-filter-fpp.column.";
constexpr std::array<std::string_view, 6> kPrefixes = {kMetricsPrefix,
                                                       kBloomPrefix,
                                                       kBloomRatePrefix,
                                                       "write.parquet.dict-encoding-enabled.column.",
                                                       "write.parquet.bloom-filter-ndv.column.",
                                                       "write.parquet.stats-enabled.column."};

constexpr MetricsMode kNoMetrics = {.counts = false, .bound_length = 0};
constexpr MetricsMode kUsualMetrics = {.bound_length = 16};
constexpr std::int64_t kDefaultMaxInferred = 100;
constexpr double kDefaultBloomRate = 0.01;
constexpr std::int64_t kDefaultBloomBytes = 1 << 20;

MetricsMode ParseMetricsMode(std::string_view key, std::string_view value) {
  const std::string mode = ToLower(value);
  if (mode == "none") return kNoMetrics;
  if (mode == "counts") return {.bound_length = 0};
  if (mode == "full") return {};
  if (const std::int32_t length = NumberBetween("truncate(", mode, ")").value_or(0); length > 0) {
    return {.bound_length = static_cast<std::size_t>(length)};
  }
  throw BadValue(key, value, "none, counts, truncate(N) or full");
}

std::int64_t ParseBloomBytes(std::string_view key, std::string_view value) {
  constexpr std::int64_t kOneBlock = 32;
  return ParseAtLeast(kOneBlock, key, value);
}

double ParseRate(std::string_view key, std::string_view value) {
  const double rate = std::get<double>(FromText(value, {.kind = TypeKind::kDouble}).value_or(0.0));
  if (rate > 0 && rate < 1) return rate;
  throw BadValue(key, value, "a number between 0 and 1, such as 0.01");
}

using FieldsByName = std::map<std::string, const Field*, std::less<>>;

// Under their dotted names. The fields of a struct in a list or map also go without "element" or "value".
void IndexFields(const std::vector<Field>& fields, const std::string& prefix, FieldsByName& index) {
  for (const Field& field : fields) {
    const std::string name = prefix + field.name;
    index.emplace(name, &field);
    IndexFields(field.type.children, name + ".", index);
    if (field.type.kind != TypeKind::kList && field.type.kind != TypeKind::kMap) continue;
    const Type& item = field.type.children.back().type;
    if (item.kind != TypeKind::kStruct) continue;
    for (const Field& part : item.children) index.emplace(name + "." + part.name, &part);
  }
}

FieldsByName IndexFields(const std::vector<Field>& columns) {
  FieldsByName index;
  IndexFields(columns, "", index);
  return index;
}

// Empty unless the key ends with the name of a column.
std::string_view PrefixOf(std::string_view key) {
  const auto prefix =
      std::ranges::find_if(kPrefixes, [&](auto candidate) { return key.starts_with(candidate); });
  return prefix == kPrefixes.end() ? std::string_view() : *prefix;
}

// The first primitive fields, where those of a struct come before any that lie deeper in it.
void CollectFirst(std::size_t limit, const std::vector<Field>& fields, std::set<FieldId>& first) {
  for (const Field& field : fields) {
    if (!field.type.IsNested() && first.size() < limit) first.insert(field.id);
  }
  for (const Field& field : fields) CollectFirst(limit, field.type.children, first);
}

bool FollowsOrder(FieldId column, const SortOrder& order) {
  return std::ranges::any_of(order, [&](const SortField& field) {
    const TransformKind kind = field.transform.kind;
    return field.source == column && kind != TransformKind::kBucket && kind != TransformKind::kVoid &&
           kind != TransformKind::kUnknown;
  });
}

}  // namespace

std::map<FieldId, MetricsMode> MetricsModesOf(const Properties& properties, const Schema& schema,
                                              const SortOrder& order) {
  const std::optional<MetricsMode> for_all = PropertyAs(ParseMetricsMode, properties, kDefaultMetricsKey);
  std::set<FieldId> inferred;
  CollectFirst(CountOf(properties, kMaxInferredKey, kDefaultMaxInferred), schema.columns, inferred);
  std::map<FieldId, MetricsMode> modes;
  ForEachLeaf(schema.columns, [&](const Field& leaf) {
    MetricsMode mode = for_all.value_or(inferred.contains(leaf.id) ? kUsualMetrics : kNoMetrics);
    if (mode.bound_length == 0 && FollowsOrder(leaf.id, order)) mode = kUsualMetrics;
    mode.is_set = for_all.has_value();
    modes[leaf.id] =
        PropertyAs(ParseMetricsMode, properties, kMetricsPrefix + schema.DottedName(leaf.id)).value_or(mode);
  });
  return modes;
}

std::vector<BloomFilter> BloomFiltersOf(const Properties& properties, const Schema& schema) {
  std::vector<BloomFilter> filters;
  for (const auto& [name, field] : IndexFields(schema.columns)) {
    if (!FlagOf(properties, kBloomPrefix + name, false)) continue;
    if (std::ranges::find(filters, field->id, &BloomFilter::column) != filters.end()) continue;
    filters.push_back({field->id,
                       PropertyAs(ParseRate, properties, kBloomRatePrefix + name).value_or(kDefaultBloomRate),
                       PropertyAs(ParseBloomBytes, properties, kBloomBytesKey).value_or(kDefaultBloomBytes)});
  }
  return filters;
}

void CheckColumnProperty(std::string_view key, std::string_view value) {
  if (key == kDefaultMetricsKey || key.starts_with(kMetricsPrefix)) ParseMetricsMode(key, value);
  if (key == kMaxInferredKey) ParseNumber(key, value);
  if (key == kBloomBytesKey) ParseBloomBytes(key, value);
  if (key.starts_with(kBloomPrefix)) ParseFlag(key, value);
  if (key.starts_with(kBloomRatePrefix)) ParseRate(key, value);
}

void CheckNamedColumns(const Properties& properties, const Properties& before, const Schema& schema) {
  const FieldsByName fields = IndexFields(schema.columns);
  for (const auto& [key, value] : properties) {
    const std::string_view prefix = PrefixOf(key);
    if (prefix.empty() || before.contains(key) || fields.contains(key.substr(prefix.size()))) continue;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the table property '{}' names no column of the table", key),
                 .next = "end it with a column's name, in the letter case that DESCRIBE shows"});
  }
}

Properties FollowColumns(const Properties& properties, const std::vector<Field>& before,
                         const std::vector<Field>& after) {
  const FieldsByName old_fields = IndexFields(before);
  const Schema schema{.columns = after};
  Properties followed;
  for (const auto& [key, value] : properties) {
    const std::string_view prefix = PrefixOf(key);
    const auto old = prefix.empty() ? old_fields.end() : old_fields.find(key.substr(prefix.size()));
    if (old == old_fields.end()) {
      followed.emplace(key, value);
    } else if (const FieldId id = old->second->id; schema.FindField(id) != nullptr) {
      followed[std::string(prefix) + schema.DottedName(id)] = value;
    }
  }
  return followed;
}

}  // namespace lochan::iceberg
