#include "formats/iceberg/schema_json.h"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/spelling.h"
#include "formats/iceberg/type_names.h"

namespace lochan::iceberg {
namespace {

constexpr std::array<std::pair<std::string_view, TransformKind>, 6> kPlainTransforms = {{
    {"identity", TransformKind::kIdentity},
    {"year", TransformKind::kYear},
    {"month", TransformKind::kMonth},
    {"day", TransformKind::kDay},
    {"hour", TransformKind::kHour},
    {"void", TransformKind::kVoid},
}};

// The keys that we do not know, of each field of a struct.
using FieldExtras = std::map<FieldId, RawMembers>;

class SchemaReader {
 public:
  std::vector<Field> ReadFields(const Json& json, int depth) {
    std::vector<Field> fields;
    for (const Json& member : json.At("fields").Items()) {
      Field field{.id = ReadId(member.At("id")),
                  .name = member.At("name").Text(),
                  .type = ReadType(member.At("type"), depth),
                  .required = member.At("required").Boolean(),
                  .comment = member.TextOf("doc")};
      if (member.Find("initial-default") || member.Find("write-default")) field_with_default_ = field.name;
      extras_[field.id] = member.MembersOtherThan({"id", "name", "type", "required", "doc"});
      fields.push_back(std::move(field));
    }
    return fields;
  }

  const std::optional<std::string>& FieldWithDefault() const { return field_with_default_; }
  const FieldExtras& Extras() const { return extras_; }

 private:
  FieldId ReadId(const Json& json) {
    if (!ids_.insert(json.Int()).second) throw Damaged(fmt::format("two fields have the id {}", json.Int()));
    return FieldId{json.Int()};
  }

  // A list's element, or a map's key or value.
  Field ReadPart(const Json& json, const std::string& name, int depth) {
    return {.id = ReadId(json.At(name + "-id")),
            .name = name,
            .type = ReadType(json.At(name), depth),
            .required = name == "key" || json.At(name + "-required").Boolean()};
  }

  Type ReadType(const Json& json, int depth) {
    if (json.IsText()) return ParsePrimitive(json.Text());
    if (++depth > kMaxTypeDepth) {
      throw Error(ErrorCode::kLimit, {.what = fmt::format("a type nests more than {} deep", kMaxTypeDepth)});
    }
    const std::string kind = json.At("type").Text();
    if (kind == "struct") return {.kind = TypeKind::kStruct, .children = ReadFields(json, depth)};
    if (kind == "list") return {.kind = TypeKind::kList, .children = {ReadPart(json, "element", depth)}};
    if (kind != "map") throw Unsupported(fmt::format("the Iceberg type '{}'", kind));
    return {.kind = TypeKind::kMap,
            .children = {ReadPart(json, "key", depth), ReadPart(json, "value", depth)}};
  }

  std::set<std::int32_t> ids_;
  std::optional<std::string> field_with_default_;
  FieldExtras extras_;
};

std::string TypeJson(const Type& type, const FieldExtras& extras);

JsonObject StructJson(const std::vector<Field>& fields, const FieldExtras& extras) {
  const auto field_json = [&](const Field& field) {
    JsonObject json;
    json.Number("id", static_cast<std::int32_t>(field.id))
        .Text("name", field.name)
        .Boolean("required", field.required)
        .Raw("type", TypeJson(field.type, extras));
    if (!field.comment.empty()) json.Text("doc", field.comment);
    if (const auto found = extras.find(field.id); found != extras.end()) json.Members(found->second);
    return json.Finish();
  };
  return JsonObject().Text("type", "struct").Raw("fields", JsonArray(fields, field_json));
}

std::string TypeJson(const Type& type, const FieldExtras& extras) {
  if (!type.IsNested()) return JsonString(PrimitiveName(type));
  if (type.kind == TypeKind::kStruct) return StructJson(type.children, extras).Finish();
  JsonObject json;
  const auto add_part = [&](const std::string& name, const Field& part) {
    json.Number(name + "-id", static_cast<std::int32_t>(part.id)).Raw(name, TypeJson(part.type, extras));
    if (name != "key") json.Boolean(name + "-required", part.required);
  };
  const bool is_map = type.kind == TypeKind::kMap;
  json.Text("type", is_map ? "map" : "list");
  if (is_map) add_part("key", type.children.front());
  add_part(is_map ? "value" : "element", type.children.back());
  return json.Finish();
}

Transform ParseTransform(std::string_view text) {
  for (const auto& [name, kind] : kPlainTransforms) {
    if (name == text) return {.kind = kind};
  }
  if (const auto count = NumberBetween("bucket[", text, "]").value_or(0); count > 0) {
    return {.kind = TransformKind::kBucket, .argument = count};
  }
  if (const auto width = NumberBetween("truncate[", text, "]").value_or(0); width > 0) {
    return {.kind = TransformKind::kTruncate, .argument = width};
  }
  return {.kind = TransformKind::kUnknown};
}

std::string TransformName(const Transform& transform) {
  for (const auto& [name, kind] : kPlainTransforms) {
    if (kind == transform.kind) return std::string(name);
  }
  return fmt::format("{}[{}]", transform.kind == TransformKind::kBucket ? "bucket" : "truncate",
                     transform.argument);
}

std::vector<FieldNames> ReadMappings(const std::vector<Json>& entries) {
  std::vector<FieldNames> mappings;
  for (const Json& entry : entries) {
    // An entry with no id marks a column of the files that the table does not have.
    const std::optional<std::int32_t> id = entry.FindInt("field-id");
    if (!id) continue;
    FieldNames mapping{.field = FieldId{*id}, .children = ReadMappings(entry.ItemsOf("fields"))};
    for (const Json& name : entry.At("names").Items()) mapping.names.push_back(name.Text());
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::string MappingJson(const Field& field) {
  JsonObject json;
  json.Number("field-id", static_cast<std::int32_t>(field.id))
      .Raw("names", "[" + JsonString(field.name) + "]");
  if (field.type.IsNested()) json.Raw("fields", JsonArray(field.type.children, MappingJson));
  return json.Finish();
}

}  // namespace

SchemaInfo ParseSchema(const Json& json) {
  SchemaReader reader;
  return {.id = json.FindInt("schema-id").value_or(0),
          .columns = reader.ReadFields(json, 0),
          .field_with_default = reader.FieldWithDefault(),
          .json = json.Raw()};
}

SchemaInfo MakeSchema(std::int32_t id, const std::vector<Field>& columns, const SchemaInfo* previous) {
  SchemaReader reader;
  RawMembers others;
  if (previous != nullptr) {
    const JsonDocument document(previous->json, "schema");
    reader.ReadFields(document.Root(), 0);
    others = document.Root().MembersOtherThan({"type", "fields", "schema-id"});
  }
  const std::string json =
      StructJson(columns, reader.Extras()).Number("schema-id", id).Members(others).Finish();
  return ParseSchema(JsonDocument(json, "schema").Root());
}

SpecInfo ParseSpecFields(const Json& json) {
  SpecInfo spec;
  for (const Json& field : json.Items()) {
    const std::string transform = field.At("transform").Text();
    // Version 1 may leave the ids out. They then count up.
    const auto position = static_cast<std::int32_t>(spec.fields.size());
    spec.field_ids.push_back(field.FindInt("field-id").value_or(kFirstPartitionFieldId + position));
    spec.fields.push_back({.source = FieldId{field.At("source-id").Int()},
                           .transform = ParseTransform(transform),
                           .name = field.At("name").Text()});
    if (spec.fields.back().transform.kind == TransformKind::kUnknown) spec.unknown_transform = transform;
  }
  return spec;
}

SpecInfo ParseSpec(const Json& json) {
  SpecInfo spec = ParseSpecFields(json.At("fields"));
  spec.id = json.At("spec-id").Int();
  spec.json = json.Raw();
  return spec;
}

SpecInfo MakeSpec(std::int32_t id, const PartitionSpec& fields, const std::vector<std::int32_t>& field_ids) {
  SpecInfo spec{.id = id, .fields = fields, .field_ids = field_ids};
  spec.json = JsonObject().Number("spec-id", id).Raw("fields", SpecFieldsJson(spec)).Finish();
  return spec;
}

std::string SpecFieldsJson(const SpecInfo& spec) {
  auto field_id = spec.field_ids.begin();
  return JsonArray(spec.fields, [&](const PartitionField& field) {
    return JsonObject()
        .Text("name", field.name)
        .Text("transform", TransformName(field.transform))
        .Number("source-id", static_cast<std::int32_t>(field.source))
        .Number("field-id", *field_id++)
        .Finish();
  });
}

std::vector<FieldNames> ParseNameMapping(std::string_view json) {
  return ReadMappings(JsonDocument(json, "name mapping").Root().Items());
}

std::string ExtendNameMapping(std::string_view json, const std::vector<Field>& columns) {
  const JsonDocument document(json, "name mapping");
  std::vector<std::string> entries;
  std::set<std::optional<std::int32_t>> ids;
  std::set<std::string> names;
  for (const Json& entry : document.Root().Items()) {
    entries.push_back(entry.Raw());
    ids.insert(entry.FindInt("field-id"));
    for (const Json& name : entry.At("names").Items()) names.insert(name.Text());
  }
  for (const Field& column : columns) {
    if (ids.contains(static_cast<std::int32_t>(column.id)) || names.contains(column.name)) continue;
    entries.push_back(MappingJson(column));
  }
  return JsonArray(entries, std::identity());
}

}  // namespace lochan::iceberg
