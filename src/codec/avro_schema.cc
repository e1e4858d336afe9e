#include "codec/avro_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

namespace lochan::avro {
namespace {

using Json = nlohmann::json;
using TypePtr = std::shared_ptr<const Type>;

// A record takes three levels of JSON. The rest is room for defaults and attributes.
constexpr int kMaxJsonDepth = 4 * kMaxDepth;
constexpr std::size_t kMaxWidth = std::numeric_limits<std::int32_t>::max();

struct Primitive {
  std::string_view name;
  Kind kind;
  std::optional<std::size_t> width;
};

constexpr std::array<Primitive, 8> kPrimitives = {{{"null", Kind::kNull, 0},
                                                   {"boolean", Kind::kBoolean, 1},
                                                   {"int", Kind::kInt, {}},
                                                   {"long", Kind::kLong, {}},
                                                   {"float", Kind::kFloat, 4},
                                                   {"double", Kind::kDouble, 8},
                                                   {"bytes", Kind::kBytes, {}},
                                                   {"string", Kind::kString, {}}}};

constexpr std::array<std::pair<std::string_view, Logical>, 12> kLogicalTypes = {
    {{"decimal", Logical::kDecimal},
     {"date", Logical::kDate},
     {"time-millis", Logical::kTimeMillis},
     {"time-micros", Logical::kTimeMicros},
     {"timestamp-millis", Logical::kTimestampMillis},
     {"timestamp-micros", Logical::kTimestampMicros},
     {"timestamp-nanos", Logical::kTimestampNanos},
     {"local-timestamp-millis", Logical::kTimestampMillis},
     {"local-timestamp-micros", Logical::kTimestampMicros},
     {"local-timestamp-nanos", Logical::kTimestampNanos},
     {"uuid", Logical::kUuid},
     {"map", Logical::kMap}}};

Error TooDeep() {
  return {ErrorCode::kLimit, {.what = fmt::format("an Avro schema nests more than {} deep", kMaxDepth)}};
}

Json ParseJson(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxJsonDepth) throw TooDeep();
    return true;
  });
}

TypePtr Finish(Type type) {
  for (const Field& field : type.fields) type.depth = std::max(type.depth, field.type->depth + 1);
  for (const TypePtr& child : type.children) type.depth = std::max(type.depth, child->depth + 1);
  if (type.depth > kMaxDepth) throw TooDeep();
  if (type.width > kMaxWidth) throw Damaged("its schema has a type of impossible size");
  return std::make_shared<const Type>(std::move(type));
}

// The spec has readers ignore a logical type that they do not know.
TypePtr Annotate(TypePtr plain, const Json& json) {
  const auto name = json.find("logicalType");
  if (name == json.end() || !name->is_string()) return plain;
  Type type = *plain;
  for (const auto& [known, logical] : kLogicalTypes) {
    if (known == name->get_ref<const std::string&>()) type.logical = logical;
  }
  if (type.logical == Logical::kDecimal) {
    type.precision = json.value("precision", 0);
    type.scale = json.value("scale", 0);
  }
  // Iceberg has its own mark for a timestamp with no zone.
  type.is_instant = name->get_ref<const std::string&>().starts_with("timestamp-") &&
                    json.value("adjust-to-utc", Json()) != false;
  return Finish(std::move(type));
}

std::string FullName(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
}

class SchemaParser {
 public:
  // `space` is the namespace of the nearest named type around `json`.
  TypePtr Parse(const Json& json, const std::string& space) {
    if (json.is_string()) return Lookup(json.get<std::string>(), space);
    if (json.is_array()) return Union(json, space);
    const Json& kind = json.at("type");
    if (kind == "array")
      return Annotate(Finish({.kind = Kind::kArray, .children = {Parse(json.at("items"), space)}}), json);
    if (kind == "map") return Finish({.kind = Kind::kMap, .children = {Parse(json.at("values"), space)}});
    if (kind == "record" || kind == "enum" || kind == "fixed") return Define(json, space);
    return Annotate(Parse(kind, space), json);
  }

 private:
  TypePtr Lookup(const std::string& name, const std::string& space) const {
    for (const Primitive& primitive : kPrimitives) {
      if (primitive.name == name) return Finish({.kind = primitive.kind, .width = primitive.width});
    }
    auto found = named_.find(FullName(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) throw Damaged(fmt::format("its schema uses the unknown type '{}'", name));
    if (!found->second) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("the recursive Avro type '{}' is not supported", name)});
    }
    return found->second;
  }

  TypePtr Union(const Json& json, const std::string& space) {
    Type type{.kind = Kind::kUnion};
    for (const Json& branch : json) type.children.push_back(Parse(branch, space));
    return Finish(std::move(type));
  }

  TypePtr Define(const Json& json, const std::string& outer_space) {
    const bool has_space = json.contains("namespace") && json.at("namespace").is_string();
    const std::string name = FullName(json.at("name").get<std::string>(),
                                      has_space ? json.at("namespace").get<std::string>() : outer_space);
    const Json& kind = json.at("type");
    if (kind == "enum") {
      return named_[name] =
                 Finish({.kind = Kind::kEnum, .symbols = json.value("symbols", std::vector<std::string>())});
    }
    if (kind == "fixed") {
      return named_[name] =
                 Annotate(Finish({.kind = Kind::kFixed, .width = json.at("size").get<std::size_t>()}), json);
    }
    named_[name] = nullptr;
    const std::size_t dot = name.rfind('.');
    return named_[name] = Record(json, dot == std::string::npos ? "" : name.substr(0, dot));
  }

  TypePtr Record(const Json& json, const std::string& space) {
    Type type{.kind = Kind::kRecord, .width = 0};
    for (const Json& member : json.at("fields").get_ref<const Json::array_t&>()) {
      Field field{.name = member.at("name").get<std::string>(), .type = Parse(member.at("type"), space)};
      if (member.contains("field-id")) field.id = member.at("field-id").get<std::int32_t>();
      if (member.contains("doc") && member.at("doc").is_string()) field.doc = member.at("doc");
      if (member.contains("default") && !member.at("default").is_null())
        field.default_json = member.at("default").dump();
      const std::optional<std::size_t> width = field.type->width;
      type.width = type.width && width ? std::optional(*type.width + *width) : std::nullopt;
      type.fields.push_back(std::move(field));
    }
    return Finish(std::move(type));
  }

  std::map<std::string, TypePtr> named_;  // Null while the type is being defined.
};

Error BadSchema(const Json::exception& error) {
  return Damaged(fmt::format("its schema is not valid ({})", error.what()));
}

}  // namespace

std::shared_ptr<const Type> ParseSchema(std::string_view json) {
  // The files that one thread reads in a row have few schemas, and a small file takes less time than its own.
  constexpr std::size_t kMaxKnown = 4;
  thread_local std::map<std::string, std::shared_ptr<const Type>, std::less<>> known;
  if (const auto found = known.find(json); found != known.end()) return found->second;
  try {
    std::shared_ptr<const Type> schema = SchemaParser().Parse(ParseJson(json), "");
    if (known.size() == kMaxKnown) known.clear();
    return known[std::string(json)] = std::move(schema);
  } catch (const Json::exception& error) {
    throw BadSchema(error);
  }
}

std::vector<std::string> NestedFieldDeclarations(std::string_view json, std::size_t index) {
  try {
    Json type = ParseJson(json).at("fields").at(index).at("type");
    if (type.is_array()) type = Json(type.at(type.at(0).contains("fields") ? 0 : 1));
    std::vector<std::string> declarations;
    for (const Json& field : type.at("fields")) {
      declarations.push_back(field.dump());
    }
    return declarations;
  } catch (const Json::exception& error) {
    throw BadSchema(error);
  }
}

std::string LegalName(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string name = text.empty() || is_digit(text.front()) ? "_" : "";
  for (const char c : text) {
    if (is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      name += c;
    } else {
      name += fmt::format("_x{:X}", static_cast<unsigned char>(c));
    }
  }
  return name;
}

Error Damaged(std::string_view problem) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("an Avro file is damaged: {}", problem)}};
}

}  // namespace lochan::avro
