#include "formats/delta/schema_json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/delta/protocol.h"

namespace lochan::delta {
namespace {

using Json = nlohmann::ordered_json;

// Each level of a type takes three of JSON; the rest is room for field metadata.
constexpr int kMaxJsonDepth = 4 * kMaxTypeDepth;
constexpr int kMaxPrecision = 38;

constexpr std::array<std::pair<std::string_view, TypeKind>, 12> kPrimitives = {{
    {"boolean", TypeKind::kBoolean},
    {"byte", TypeKind::kByte},
    {"short", TypeKind::kShort},
    {"integer", TypeKind::kInt},
    {"long", TypeKind::kLong},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"date", TypeKind::kDate},
    {"timestamp", TypeKind::kTimestampTz},
    {"timestamp_ntz", TypeKind::kTimestamp},
    {"string", TypeKind::kString},
    {"binary", TypeKind::kBinary},
}};

Error TooDeep() {
  return {ErrorCode::kLimit,
          {.what = fmt::format("the schema nests more than {} levels deep", kMaxTypeDepth)}};
}

Error Damaged(std::string_view cause) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("the Delta table's schema is damaged: {}", cause)}};
}

Error UnsupportedType(std::string_view name) {
  if (name == "variant") return UnsupportedFeature("variantType", Access::kRead);
  return {ErrorCode::kUnsupported, {.what = fmt::format("Lochan does not support the Delta type {}", name)}};
}

Json ParseJson(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxJsonDepth) throw TooDeep();
    return true;
  });
}

// -1 if there is no number there.
int NumberAfter(std::string_view text, char mark) {
  const std::size_t start = std::min(text.find_first_not_of(' ', text.find(mark) + 1), text.size());
  int number = -1;
  std::from_chars(text.data() + start, text.data() + text.size(), number);
  return number;
}

Type ParsePrimitive(std::string_view name) {
  for (const auto& [spelling, kind] : kPrimitives) {
    if (name == spelling) return {.kind = kind};
  }
  if (name == "decimal") return {.kind = TypeKind::kDecimal, .precision = 10};
  if (!name.starts_with("decimal(")) throw UnsupportedType(name);
  Type type{.kind = TypeKind::kDecimal, .precision = NumberAfter(name, '('), .scale = NumberAfter(name, ',')};
  if (type.precision < 1 || type.precision > kMaxPrecision || type.scale < 0 || type.scale > type.precision) {
    throw UnsupportedType(name);
  }
  return type;
}

class SchemaParser {
 public:
  ParsedSchema Parse(const Json& json) && {
    for (const Json& field : json.at("fields")) parsed_.schema.AddColumn(ParseField(field, 1));
    return std::move(parsed_);
  }

 private:
  Field ParseField(const Json& json, int depth) {
    Field field = ParseChild(json.at("name"), json.at("type"), json.value("nullable", true), depth);
    const Json metadata = json.value("metadata", Json::object());
    for (const auto& [key, value] : metadata.items()) {
      parsed_.metadata_keys.insert(key);
      if (key == "comment" && value.is_string()) field.comment = value;
    }
    return field;
  }

  Field ParseChild(std::string name, const Json& type, bool nullable, int depth) {
    if (depth > kMaxTypeDepth) throw TooDeep();
    return {.name = std::move(name), .type = ParseType(type, depth + 1), .required = !nullable};
  }

  Type ParseType(const Json& json, int depth) {
    if (json.is_string()) return ParsePrimitive(json.get<std::string>());
    const std::string kind = json.at("type");
    Type type;
    if (kind == "struct") {
      type.kind = TypeKind::kStruct;
      for (const Json& field : json.at("fields")) type.children.push_back(ParseField(field, depth));
    } else if (kind == "array") {
      type.kind = TypeKind::kList;
      type.children.push_back(
          ParseChild("element", json.at("elementType"), json.value("containsNull", true), depth));
    } else if (kind == "map") {
      type.kind = TypeKind::kMap;
      type.children.push_back(ParseChild("key", json.at("keyType"), false, depth));
      type.children.push_back(
          ParseChild("value", json.at("valueType"), json.value("valueContainsNull", true), depth));
    } else {
      throw UnsupportedType(kind);
    }
    return type;
  }

  ParsedSchema parsed_;
};

// Null if there is none.
const Json& Member(const Json& json, const char* name) {
  static const Json kNull;
  return json.contains(name) ? json.at(name) : kNull;
}

Json TypeJson(const Type& type, const Json& previous);

Json MergedField(const Field& field, const Json& previous_fields) {
  const auto previous = std::ranges::find_if(
      previous_fields, [&](const Json& other) { return other.at("name") == field.name; });
  Json json = previous == previous_fields.end() ? Json::object() : *previous;
  Json type = TypeJson(field.type, Member(json, "type"));
  json["name"] = field.name;
  json["type"] = std::move(type);
  json["nullable"] = !field.required;
  Json& metadata = json["metadata"];
  if (!metadata.is_object()) metadata = Json::object();
  if (field.comment.empty()) {
    metadata.erase("comment");
  } else {
    metadata["comment"] = field.comment;
  }
  return json;
}

Json StructJson(const std::vector<Field>& fields, const Json& previous) {
  Json list = Json::array();
  for (const Field& field : fields) list.push_back(MergedField(field, Member(previous, "fields")));
  return {{"type", "struct"}, {"fields", std::move(list)}};
}

Json TypeJson(const Type& type, const Json& previous) {
  const std::vector<Field>& children = type.children;
  if (type.kind == TypeKind::kStruct) return StructJson(children, previous);
  if (type.kind == TypeKind::kList) {
    return {{"type", "array"},
            {"elementType", TypeJson(children.at(0).type, Member(previous, "elementType"))},
            {"containsNull", !children.at(0).required}};
  }
  if (type.kind == TypeKind::kMap) {
    return {{"type", "map"},
            {"keyType", TypeJson(children.at(0).type, Member(previous, "keyType"))},
            {"valueType", TypeJson(children.at(1).type, Member(previous, "valueType"))},
            {"valueContainsNull", !children.at(1).required}};
  }
  if (type.kind == TypeKind::kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  for (const auto& [spelling, kind] : kPrimitives) {
    if (type.kind == kind) return spelling;
  }
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("Delta has no type {}", TypeName(type)), .next = "cast it to STRING"});
}

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error(ErrorCode::kBadValue, {.what = "a column's name or comment is not UTF-8"});
  }
}

}  // namespace

ParsedSchema ParseSchema(std::string_view json) {
  try {
    return SchemaParser().Parse(ParseJson(json));
  } catch (const Json::exception& error) {
    throw Damaged(error.what());
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kAlreadyExists) throw Damaged(error.Text().what);
    throw;
  }
}

std::string SchemaJson(const Schema& schema, std::string_view previous) {
  return Dump(StructJson(schema.columns, previous.empty() ? Json() : ParseJson(previous)));
}

std::string FieldJson(const Field& field) { return Dump(MergedField(field, Json())); }

}  // namespace lochan::delta
