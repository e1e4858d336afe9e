#include "formats/delta/stats_reader.h"

#include <cmath>
#include <limits>
#include <utility>

#include <simdjson.h>

namespace lochan::delta {
namespace {

namespace ondemand = simdjson::ondemand;

// Some writers pass decimals through a double, which is sure of fewer than 16 digits.
std::optional<Value> DecimalBound(std::string_view text, const Type& type, Bound bound) {
  constexpr double kExactBelow = 1e14;
  constexpr double kBeyondAnyDecimal = 1.5e38;
  constexpr double kInt64Limit = 0x1p63;
  const std::optional<Value> number = FromText(text, {.kind = TypeKind::kDouble});
  if (!number) return std::nullopt;
  const double unscaled = std::get<double>(*number) * std::pow(10.0, type.scale);
  const double magnitude = std::abs(unscaled);
  // Whole decimals may also have been clamped to a 64-bit integer.
  if (std::isnan(unscaled) || magnitude > kBeyondAnyDecimal || magnitude == kInt64Limit) return std::nullopt;
  if (magnitude < kExactBelow) {
    if (std::optional<Value> exact = FromText(text, type)) return exact;
  }
  const double slack = magnitude / kExactBelow;
  return static_cast<Int128>(bound == Bound::kLower ? std::floor(unscaled - slack)
                                                    : std::ceil(unscaled + slack));
}

// Any upper bound may be a prefix. Old Spark marks one with U+FFFD, which is not the last code point.
std::string StringUpperBound(std::string_view text) {
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  if (text.ends_with(kReplacement)) text.remove_suffix(kReplacement.size());
  return std::string(text) += kLastCodePoint;
}

std::optional<Value> ParseBound(std::string_view text, const Type& type, Bound bound) {
  if (type.kind == TypeKind::kBinary || !type.IsOrdered()) return std::nullopt;
  if (type.kind == TypeKind::kDecimal) return DecimalBound(text, type, bound);
  if (type.kind == TypeKind::kString && bound == Bound::kUpper) return StringUpperBound(text);
  std::optional<Value> value = FromText(text, type);
  if (!value || IsNan(*value)) return std::nullopt;
  if (bound == Bound::kUpper && (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampTz)) {
    // Writers cut timestamps down to milliseconds.
    constexpr std::int64_t kCutMicros = 999;
    const auto micros = std::get<std::int64_t>(*value);
    if (micros > std::numeric_limits<std::int64_t>::max() - kCutMicros) return std::nullopt;
    return micros + kCutMicros;
  }
  return value;
}

// Takes in the FLOAT that has these digits too.
Value AllowForFloat(double value, Bound bound) {
  if (std::abs(value) > std::numeric_limits<float>::max() * 2.0) return value;
  const double narrow = static_cast<float>(
      std::clamp<double>(value, std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()));
  return bound == Bound::kLower ? std::min(value, narrow) : std::max(value, narrow);
}

// A string's content, or a number or boolean as it is written.
std::optional<std::string_view> ScalarText(ondemand::value value) {
  const ondemand::json_type type = value.type();
  if (type == ondemand::json_type::string) return value.get_string().value();
  if (type != ondemand::json_type::number && type != ondemand::json_type::boolean) return std::nullopt;
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_first_of(" \t\r\n"));
}

std::optional<std::int64_t> Count(ondemand::value value) {
  std::int64_t count = 0;
  if (value.get(count) != simdjson::SUCCESS || count < 0) return std::nullopt;
  return count;
}

}  // namespace

// Reads one file's JSON. Throws simdjson_error if that is malformed.
class StatsReader::Parser {
 public:
  explicit Parser(const StatsReader& reader) : reader_(reader) {
    stats_.columns.reserve(reader.leaves_.size());
    for (const Field& leaf : reader.leaves_) stats_.columns.push_back({.field = leaf.id});
  }

  FileStats Parse(ondemand::object json) && {
    for (ondemand::field field : json) {
      const std::string_view name = field.escaped_key();
      if (name == "numRecords") {
        stats_.record_count = Count(field.value());
        if (stats_.columns.empty()) break;
      } else if (name == "minValues") {
        ReadSection(field.value(), reader_.root_, Bound::kLower);
      } else if (name == "maxValues") {
        ReadSection(field.value(), reader_.root_, Bound::kUpper);
      } else if (name == "nullCount") {
        ReadSection(field.value(), reader_.root_, std::nullopt);
      }
    }
    std::erase_if(stats_.columns, [](const ColumnStats& column) {
      return !column.lower && !column.upper && !column.null_count;
    });
    for (ColumnStats& column : stats_.columns) column.value_count = stats_.record_count;
    return std::move(stats_);
  }

 private:
  // With no `bound`, the section holds null counts.
  void ReadSection(ondemand::value json, const Node& node, std::optional<Bound> bound) {
    if (json.type().value() != ondemand::json_type::object) return;
    std::size_t missing = node.children.size();
    for (ondemand::field field : json.get_object()) {
      const std::string_view name = field.escaped_key();
      const auto child = node.children.find(
          name.find('\\') == std::string_view::npos ? name : field.unescaped_key().value());
      if (child == node.children.end()) continue;
      if (child->second.children.empty()) {
        ReadLeaf(field.value(), child->second.leaf, bound);
      } else {
        ReadSection(field.value(), child->second, bound);
      }
      if (--missing == 0) break;
    }
  }

  void ReadLeaf(ondemand::value json, std::size_t leaf, std::optional<Bound> bound) {
    ColumnStats& column = stats_.columns[leaf];
    if (!bound) {
      column.null_count = Count(json);
    } else if (const auto text = ScalarText(json)) {
      std::optional<Value> value = ParseBound(*text, reader_.leaves_[leaf].type, *bound);
      const double* number = value ? std::get_if<double>(&*value) : nullptr;
      if (number != nullptr && reader_.once_floats_.contains(column.field))
        value = AllowForFloat(*number, *bound);
      (bound == Bound::kLower ? column.lower : column.upper) = std::move(value);
    }
  }

  const StatsReader& reader_;
  FileStats stats_;
};

std::optional<std::int64_t> CountInStats(std::string_view json) {
  return StatsReader({}, nullptr).Read(json).record_count;
}

StatsReader::StatsReader(const std::vector<Field>& columns, const std::function<bool(FieldId)>& wanted,
                         std::set<FieldId> once_floats)
    : root_(Index(columns, wanted)), once_floats_(std::move(once_floats)) {}

StatsReader::Node StatsReader::Index(const std::vector<Field>& fields,
                                     const std::function<bool(FieldId)>& wanted) {
  Node node;
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kStruct) {
      Node inner = Index(field.type.children, wanted);
      if (!inner.children.empty()) node.children.emplace(field.StoredName(), std::move(inner));
    } else if (!field.type.IsNested() && wanted(field.id)) {
      node.children.emplace(field.StoredName(), Node{.leaf = leaves_.size()});
      leaves_.push_back(field);
    }
  }
  return node;
}

FileStats StatsReader::Read(std::string_view json) const {
  thread_local ondemand::parser parser;
  thread_local std::string padded;
  padded.assign(json).append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    ondemand::document document = parser.iterate(padded.data(), json.size(), padded.size());
    return Parser(*this).Parse(document.get_object());
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
}

}  // namespace lochan::delta
