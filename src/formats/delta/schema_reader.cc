#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "formats/delta/column_mapping.h"
#include "formats/delta/properties.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/type_names.h"
#include "lochan/error.h"
#include "table/schema_evolution.h"

namespace lochan::delta {
namespace {

using Json = nlohmann::json;

// Each level of a type takes three of JSON; the rest is room for field metadata.
constexpr int kMaxJsonDepth = 4 * kMaxTypeDepth;

Error TooDeep() {
  return {ErrorCode::kLimit,
          {.what = fmt::format("the schema nests more than {} levels deep", kMaxTypeDepth)}};
}

Error Damaged(std::string_view cause) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("the Delta table's schema is damaged: {}", cause)}};
}

Json ParseJson(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxJsonDepth) throw TooDeep();
    return true;
  });
}

FieldRules ParseRules(const Json& metadata) {
  FieldRules rules{.default_sql = metadata.value(kDefaultKey, ""),
                   .generated_sql = metadata.value(kGenerationKey, "")};
  if (metadata.contains(kInvariantKey)) {
    const Json invariant = ParseJson(metadata.at(kInvariantKey).get<std::string>());
    rules.invariant_sql = invariant.at("expression").at("expression");
  }
  if (metadata.contains(kIdentityStartKey)) {
    rules.identity = Identity{.start = metadata.at(kIdentityStartKey),
                              .step = metadata.at(kIdentityStepKey),
                              .takes_given_values = metadata.value(kIdentityOpenKey, false)};
    if (metadata.contains(kIdentityLastKey)) rules.identity->last = metadata.at(kIdentityLastKey);
  }
  return rules;
}

// Whether the field itself was ever a FLOAT.
bool CheckTypeChanges(const std::string& name, const Json& metadata) {
  bool was_float = false;
  for (const Json& change : metadata.value(kTypeChangesKey, Json::array())) {
    const Type from = ParsePrimitive(change.at("fromType").get<std::string>());
    const Type to = ParsePrimitive(change.at("toType").get<std::string>());
    if (from != to && from.kind != TypeKind::kUnknown && !IsWidening(from, to)) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("{} was changed from {} to {}, which the Delta feature typeWidening "
                                       "does not allow",
                                       DisplayName(name), TypeName(from), TypeName(to))});
    }
    was_float |= from.kind == TypeKind::kFloat && !change.contains("fieldPath");
  }
  return was_float;
}

class SchemaParser {
 public:
  explicit SchemaParser(const TextMap& configuration)
      : mode_(ReadMappingMode(configuration)), last_id_(ReadMaxColumnId(configuration)) {}

  ParsedSchema Parse(const Json& json) && {
    std::vector<Field> columns = ParseFields(json, 1);
    // Numbering them also finds a name that is there twice.
    for (const Field& column : columns) parsed_.schema.AddColumn(column);
    if (mode_ != MappingMode::kNone && has_all_ids_) {
      NumberParts(columns, IsStoredId);
      parsed_.schema = {.columns = std::move(columns), .last_id = FieldId{last_id_}};
    }
    for (const std::vector<std::string>& path : once_floats_)
      parsed_.once_floats.insert(FieldAt(parsed_.schema, path).id);
    return std::move(parsed_);
  }

 private:
  std::vector<Field> ParseFields(const Json& json, int depth) {
    std::vector<Field> fields;
    for (const Json& field : json.at("fields")) fields.push_back(ParseField(field, depth));
    return fields;
  }

  Field ParseField(const Json& json, int depth) {
    Field field = ParsePart(json.at("name"), json.at("type"), json.value("nullable", true), depth);
    const Json metadata =
        json.contains("metadata") && json.at("metadata").is_object() ? json.at("metadata") : Json::object();
    if (metadata.value("comment", Json()).is_string()) field.comment = metadata.at("comment");
    field.rules = ParseRules(metadata);
    if (CheckTypeChanges(field.name, metadata)) once_floats_.emplace_back(path_).push_back(field.name);
    if (mode_ != MappingMode::kNone) ReadMapping(metadata, field);
    return field;
  }

  // Some writers set the mode `name` and nothing else, and their files have the plain names.
  void ReadMapping(const Json& metadata, Field& field) {
    field.stored_name = metadata.value(kPhysicalNameKey, field.name);
    if (mode_ == MappingMode::kName && !metadata.contains(kColumnIdKey)) {
      has_all_ids_ = false;
      return;
    }
    TakeId(metadata.at(kColumnIdKey).get<std::int64_t>(), field);
    if (metadata.contains(kPartIdsKey)) ReadPartIds(metadata.at(kPartIdsKey), field.stored_name, field.type);
  }

  void ReadPartIds(const Json& ids, const std::string& path, Type& type) {
    if (type.kind == TypeKind::kStruct) return;
    for (Field& part : type.children) {
      const std::string key = path + '.' + part.name;
      if (ids.contains(key)) TakeId(ids.at(key).get<std::int64_t>(), part);
      ReadPartIds(ids, key, part.type);
    }
  }

  void TakeId(std::int64_t id, Field& field) {
    if (id < 0 || id >= kFirstPartId || !ids_.insert(id).second)
      throw Damaged(
          fmt::format("{} has the id {}, which is taken or out of range", DisplayName(field.name), id));
    field.id = FieldId{static_cast<std::int32_t>(id)};
    last_id_ = std::max(last_id_, static_cast<std::int32_t>(id));
  }

  Field ParsePart(std::string name, const Json& json, bool nullable, int depth) {
    if (depth > kMaxTypeDepth) throw TooDeep();
    path_.push_back(name);
    Type type = ParseType(json, depth + 1);
    path_.pop_back();
    return {.id = FieldId{next_part_id_++},
            .name = std::move(name),
            .type = std::move(type),
            .required = !nullable};
  }

  Type ParseType(const Json& json, int depth) {
    if (json.is_string()) return ParsePrimitive(json.get<std::string>());
    const std::string kind = json.at("type");
    if (kind == "struct") return {.kind = TypeKind::kStruct, .children = ParseFields(json, depth)};
    if (kind == "array") {
      return {.kind = TypeKind::kList,
              .children = {
                  ParsePart("element", json.at("elementType"), json.value("containsNull", true), depth)}};
    }
    if (kind == "map") {
      return {.kind = TypeKind::kMap,
              .children = {
                  ParsePart("key", json.at("keyType"), false, depth),
                  ParsePart("value", json.at("valueType"), json.value("valueContainsNull", true), depth)}};
    }
    // One of Spark's user-defined types, such as a vector, is stored as a plain one.
    return kind == "udt" ? ParseType(json.at("sqlType"), depth) : ParsePrimitive(kind);
  }

  const MappingMode mode_;
  std::int32_t last_id_;
  std::int32_t next_part_id_ = kFirstPartId;
  std::set<std::int64_t> ids_;
  bool has_all_ids_ = true;
  std::vector<std::string> path_;
  std::vector<std::vector<std::string>> once_floats_;
  ParsedSchema parsed_;
};

}  // namespace

ParsedSchema ParseSchema(const Metadata& metadata) {
  if (metadata.schema_string.empty()) {
    throw Error(ErrorCode::kNotFound, {.what = "the Delta table has no columns yet at this version",
                                       .next = "read a later version"});
  }
  try {
    return SchemaParser(metadata.configuration).Parse(ParseJson(metadata.schema_string));
  } catch (const Json::exception& error) {
    throw Damaged(error.what());
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kAlreadyExists) throw Damaged(error.Text().what);
    throw;
  }
}

}  // namespace lochan::delta
