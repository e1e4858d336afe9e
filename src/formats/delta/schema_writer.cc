#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "formats/delta/column_mapping.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/type_names.h"
#include "lochan/error.h"

namespace lochan::delta {
namespace {

using Json = nlohmann::ordered_json;

// Null if there is none.
const Json& Member(const Json& json, const char* name) {
  static const Json kNull;
  return json.contains(name) ? json.at(name) : kNull;
}

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error(ErrorCode::kBadValue, {.what = "a column's name or comment is not UTF-8"});
  }
}

void SetOrErase(Json& metadata, const char* key, const std::string& text) {
  if (text.empty()) {
    metadata.erase(key);
  } else {
    metadata[key] = text;
  }
}

void WriteRules(const FieldRules& rules, Json& metadata) {
  SetOrErase(metadata, kDefaultKey, rules.default_sql);
  SetOrErase(metadata, kGenerationKey, rules.generated_sql);
  const Json invariant = {{"expression", {{"expression", rules.invariant_sql}}}};
  SetOrErase(metadata, kInvariantKey, rules.invariant_sql.empty() ? "" : Dump(invariant));
  if (!rules.identity) return;
  metadata[kIdentityStartKey] = rules.identity->start;
  metadata[kIdentityStepKey] = rules.identity->step;
  metadata[kIdentityOpenKey] = rules.identity->takes_given_values;
  if (rules.identity->last) metadata[kIdentityLastKey] = *rules.identity->last;
}

Json StructJson(const std::vector<Field>& fields, const Json& previous);

// `metadata` is that of the nearest struct field, and `path` leads from there to this type.
Json TypeJson(const Type& type, const Json& previous, const std::string& path, Json& metadata) {
  const auto part = [&](std::size_t index, const char* member) {
    const Field& child = type.children.at(index);
    return TypeJson(child.type, Member(previous, member), path + (path.empty() ? "" : ".") + child.name,
                    metadata);
  };
  if (Member(previous, "type") == "udt") {
    Json stored = TypeJson(type, previous.at("sqlType"), path, metadata);
    const bool is_same = nlohmann::json(stored) == nlohmann::json(previous.at("sqlType"));
    return is_same ? previous : stored;
  }
  if (type.kind == TypeKind::kStruct) return StructJson(type.children, previous);
  if (type.kind == TypeKind::kList) {
    return {{"type", "array"},
            {"elementType", part(0, "elementType")},
            {"containsNull", !type.children.at(0).required}};
  }
  if (type.kind == TypeKind::kMap) {
    return {{"type", "map"},
            {"keyType", part(0, "keyType")},
            {"valueType", part(1, "valueType")},
            {"valueContainsNull", !type.children.at(1).required}};
  }
  const Type old = previous.is_string() ? ParsePrimitive(previous.get<std::string>()) : type;
  if (old != type && old.kind != TypeKind::kUnknown) {
    Json change = {{"fromType", PrimitiveName(old)}, {"toType", PrimitiveName(type)}};
    if (!path.empty()) change["fieldPath"] = path;
    metadata[kTypeChangesKey].push_back(std::move(change));
  }
  return PrimitiveName(type);
}

void CollectPartIds(const Type& type, const std::string& path, Json& ids) {
  if (type.kind == TypeKind::kStruct) return;
  for (const Field& part : type.children) {
    const std::string key = path + '.' + part.name;
    if (IsStoredId(part.id)) ids[key] = fmt::underlying(part.id);
    CollectPartIds(part.type, key, ids);
  }
}

Json MergedField(const Field& field, const Json& previous_fields) {
  const auto previous = std::ranges::find_if(previous_fields, [&](const Json& other) {
    const Json& physical = Member(Member(other, "metadata"), kPhysicalNameKey);
    return (physical.is_null() || field.stored_name.empty() ? other.at("name") : physical) ==
           field.StoredName();
  });
  Json json = previous == previous_fields.end() ? Json::object() : *previous;
  Json metadata = Member(json, "metadata").is_object() ? json.at("metadata") : Json::object();
  Json type = TypeJson(field.type, Member(json, "type"), "", metadata);
  SetOrErase(metadata, "comment", field.comment);
  WriteRules(field.rules, metadata);
  if (!field.stored_name.empty()) {
    metadata[kColumnIdKey] = fmt::underlying(field.id);
    metadata[kPhysicalNameKey] = field.stored_name;
    Json part_ids;
    CollectPartIds(field.type, field.stored_name, part_ids);
    if (!part_ids.empty()) metadata[kPartIdsKey] = std::move(part_ids);
  }
  json["name"] = field.name;
  json["type"] = std::move(type);
  json["nullable"] = !field.required;
  json["metadata"] = std::move(metadata);
  return json;
}

Json StructJson(const std::vector<Field>& fields, const Json& previous) {
  Json list = Json::array();
  for (const Field& field : fields) list.push_back(MergedField(field, Member(previous, "fields")));
  return {{"type", "struct"}, {"fields", std::move(list)}};
}

}  // namespace

std::string SchemaJson(const Schema& schema, std::string_view previous) {
  return Dump(StructJson(schema.columns, previous.empty() ? Json() : Json::parse(previous)));
}

std::string FieldJson(const Field& field) { return Dump(MergedField(field, Json())); }

}  // namespace lochan::delta
