#include "formats/delta/struct_stats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "base/json_string.h"
#include "formats/delta/definition.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/properties.h"
#include "lochan/error.h"

namespace lochan::delta {
namespace {

namespace ondemand = simdjson::ondemand;
using enum TypeKind;

constexpr std::int64_t kAllLeaves = std::numeric_limits<std::int64_t>::max();

Field StructField(std::string name, std::vector<Field> fields) {
  return {.name = std::move(name), .type = Type{.kind = kStruct, .children = std::move(fields)}};
}

// The type of a column's leaf within one section of the statistics, if it is there at all.
using LeafType = std::optional<Type> (*)(const Type&);

std::optional<Type> BoundType(const Type& type) {
  const bool has_bounds = type.IsOrdered() && type.kind != kBoolean && type.kind != kBinary;
  return has_bounds ? std::optional(type) : std::nullopt;
}

std::optional<Type> CountType(const Type&) { return Type{.kind = kLong}; }

// Takes up to `leaves` of the fields' leaves. Parquet has no struct without fields.
std::vector<Field> Section(const std::vector<Field>& fields, LeafType leaf_type, std::int64_t& leaves) {
  std::vector<Field> section;
  for (const Field& field : fields) {
    if (field.type.kind == kStruct) {
      std::vector<Field> inner = Section(field.type.children, leaf_type, leaves);
      if (!inner.empty()) section.push_back(StructField(field.name, std::move(inner)));
    } else if (const auto type = leaf_type(field.type); leaves-- > 0 && type) {
      section.push_back({.name = field.name, .type = *type});
    }
  }
  return section;
}

Field StatsField(const Metadata& metadata, std::int64_t leaves) {
  const std::vector<Field> columns = StoredColumns(metadata);
  std::vector<Field> fields = {{.name = "numRecords", .type = {.kind = kLong}}};
  const auto add_section = [&](const char* name, LeafType leaf_type) {
    std::int64_t left = leaves;
    std::vector<Field> section = Section(columns, leaf_type, left);
    if (!section.empty()) fields.push_back(StructField(name, std::move(section)));
  };
  add_section("minValues", BoundType);
  add_section("maxValues", BoundType);
  add_section("nullCount", CountType);
  fields.push_back({.name = "tightBounds", .type = {.kind = kBoolean}});
  return StructField("stats_parsed", std::move(fields));
}

std::int64_t IndexedLeaves(const Metadata& metadata) {
  const WriteSettings settings = ReadSettings(metadata.configuration);
  return !settings.stats_columns.empty() || settings.indexed_columns < 0 ? kAllLeaves
                                                                         : settings.indexed_columns;
}

TableDefinition PartitionedBy(const std::vector<Field>& columns) {
  TableDefinition definition{.schema = Schema{.columns = columns}};
  for (const Field& column : columns) definition.partitioning.push_back({.source = column.id});
  return definition;
}

struct ArrowType {
  std::string format;
  std::size_t width_bytes = 0;  // Zero unless every value takes the same whole bytes.
};

ArrowType ToArrow(const Type& type) {
  switch (type.kind) {
    case kBoolean: return {"b"};
    case kByte: return {"c", 1};
    case kShort: return {"s", 2};
    case kInt: return {"i", 4};
    case kLong: return {"l", 8};
    case kFloat: return {"f", 4};
    case kDouble: return {"g", 8};
    case kDecimal: return {fmt::format("d:{},{},128", type.precision, type.scale), 16};
    case kDate: return {"tdD", 4};
    case kTimestamp: return {"tsu:", 8};
    case kTimestampTz: return {"tsu:UTC", 8};
    case kStruct: return {"+s"};
    default: return {"u"};
  }
}

bool HasType(const ArrowValue& value, const Type& type) {
  // Parquet's INT96 does not say whether it is an instant.
  if (type.kind == kTimestamp || type.kind == kTimestampTz) return value.Format().starts_with("tsu:");
  return value.Format() == ToArrow(type).format;
}

Value ReadValue(const ArrowValue& value, const Type& type) {
  switch (type.kind) {
    case kBoolean: return value.Flag();
    case kByte: return std::int64_t{value.Fixed<std::int8_t>()};
    case kShort: return std::int64_t{value.Fixed<std::int16_t>()};
    case kInt:
    case kDate: return std::int64_t{value.Fixed<std::int32_t>()};
    case kLong:
    case kTimestamp:
    case kTimestampTz: return value.Fixed<std::int64_t>();
    case kFloat: return double{value.Fixed<float>()};
    case kDouble: return value.Fixed<double>();
    case kDecimal: return value.Fixed<Int128>();
    default: return std::string(value.Text());
  }
}

std::optional<std::string> LeafJson(const Value& value, const Type& type) {
  if (const auto* number = std::get_if<double>(&value))
    return std::isfinite(*number) ? std::optional(ToText(value, {.kind = kDouble})) : std::nullopt;
  if (!HasPlainYear(value, type)) return std::nullopt;
  const bool is_quoted =
      type.kind == kString || type.kind == kDate || type.kind == kTimestamp || type.kind == kTimestampTz;
  return is_quoted ? JsonString(ToText(value, type)) : ToText(value, type);
}

std::string StructJson(const ArrowValue& record, const std::vector<Field>& fields) {
  JsonWriter json;
  auto field = fields.begin();
  for (const auto& [name, value] : record.Fields()) {
    // They nearly always come in the same order.
    field = std::ranges::find(field, fields.end(), name, &Field::name);
    if (field == fields.end()) field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end() || value.IsNull() || !HasType(value, field->type)) continue;
    if (field->type.kind == kStruct) {
      json.Raw(name, StructJson(value, field->type.children));
    } else if (const auto leaf = LeafJson(ReadValue(value, field->type), field->type)) {
      json.Raw(name, *leaf);
    }
  }
  return json.Finish();
}

ArrowBuilder Column(const Field& field) {
  using Kind = ArrowBuilder::Kind;
  if (field.type.kind == kStruct) {
    std::vector<ArrowBuilder> children;
    children.reserve(field.type.children.size());
    for (const Field& child : field.type.children) children.push_back(Column(child));
    return ArrowBuilder::Struct(field.name, std::move(children));
  }
  if (ArrowType type = ToArrow(field.type); type.width_bytes > 0)
    return ArrowBuilder::Fixed(field.name, std::move(type.format), type.width_bytes);
  if (field.type.kind == kBoolean) return ArrowBuilder::Primitive(field.name, Kind::kBoolean);
  return ArrowBuilder::Primitive(field.name, field.type.kind == kBinary ? Kind::kBinary : Kind::kString);
}

// A NULL is left to the struct around it, which fills in what it lacks.
void AppendValue(const Value& value, const Type& type, ArrowBuilder& column) {
  static_assert(std::endian::native == std::endian::little, "a narrow integer is a wide one's first bytes");
  if (const auto* flag = std::get_if<bool>(&value)) column.AppendFlag(*flag);
  if (const auto* text = std::get_if<std::string>(&value)) column.AppendText(*text);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) column.AppendFixed(integer);
  if (const auto* unscaled = std::get_if<Int128>(&value)) column.AppendFixed(unscaled);
  if (const auto* number = std::get_if<double>(&value)) {
    const auto single = static_cast<float>(*number);
    column.AppendFixed(type.kind == kFloat ? static_cast<const void*>(&single) : number);
  }
}

// The leaves of a JSON object as they are written, by their paths, which have a NUL before each name.
using LeafTexts = std::map<std::string, std::string>;

void CollectLeaves(ondemand::object json, const std::string& path, int depth, LeafTexts& texts) {
  for (ondemand::field field : json) {
    std::string inner = path + '\0';
    inner += field.unescaped_key().value();
    ondemand::value value = field.value();
    const ondemand::json_type type = value.type();
    if (type == ondemand::json_type::object && depth <= kMaxTypeDepth) {
      CollectLeaves(value.get_object(), inner, depth + 1, texts);
    } else if (type == ondemand::json_type::string) {
      texts[inner] = value.get_string().value();
    } else if (type == ondemand::json_type::number || type == ondemand::json_type::boolean) {
      const std::string_view token = value.raw_json_token();
      texts[inner] = token.substr(0, token.find_first_of(" \t\r\n"));
    }
  }
}

// Empty if the JSON is malformed.
LeafTexts ParseLeaves(std::string_view json) {
  thread_local ondemand::parser parser;
  const simdjson::padded_string padded(json);
  try {
    LeafTexts texts;
    ondemand::document document = parser.iterate(padded);
    CollectLeaves(document.get_object(), "", 0, texts);
    return texts;
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
}

void AppendLeaves(const LeafTexts& texts, const std::string& path, const Type& type, ArrowBuilder& column) {
  if (type.kind == kStruct) {
    for (std::size_t i = 0; i < type.children.size(); ++i)
      AppendLeaves(texts, path + '\0' + type.children[i].name, type.children[i].type, column.ChildAt(i));
    column.Close();
  } else if (const auto text = texts.find(path); text != texts.end()) {
    AppendValue(FromText(text->second, type).value_or(Value{}), type, column);
  }
}

}  // namespace

StructStatsReader::StructStatsReader(const Metadata& metadata) : stats_(StatsField(metadata, kAllLeaves)) {}

std::string StructStatsReader::Json(const ArrowValue& stats) const {
  return StructJson(stats, stats_.type.children);
}

StructStatsWriter::StructStatsWriter(const Metadata& metadata)
    : stats_(StatsField(metadata, IndexedLeaves(metadata))),
      partition_(StructField("partitionValues_parsed", StoredPartitionColumns(metadata))),
      partitions_(PartitionedBy(partition_.type.children)) {}

std::vector<ArrowBuilder> StructStatsWriter::Columns() const {
  if (partition_.type.children.empty()) return {Column(stats_)};
  return {Column(partition_), Column(stats_)};
}

void StructStatsWriter::Append(const AddFile& add, ArrowBuilder& column) const {
  if (const LeafTexts texts = ParseLeaves(add.stats.value_or("{}")); !texts.empty())
    AppendLeaves(texts, "", stats_.type, column.Child(stats_.name));

  const std::vector<Field>& fields = partition_.type.children;
  if (fields.empty()) return;
  const std::optional<PartitionValues> values = partitions_.Parse(add.partition_values);
  if (!values) {
    throw Error(ErrorCode::kCorrupt,
                {.what = fmt::format("a partition value of {} is not of its column's type", add.file.path)});
  }
  ArrowBuilder& record = column.Child(partition_.name);
  for (std::size_t i = 0; i < fields.size(); ++i)
    AppendValue(values->at(i), fields[i].type, record.ChildAt(i));
  record.Close();
}

}  // namespace lochan::delta
