#include "formats/iceberg/schema_json.h"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "base/json_string.h"
#include "base/text.h"
#include "formats/iceberg/default_json.h"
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

constexpr std::string_view kIdentifiersKey = "identifier-field-ids";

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
      field.initial_default = ParseDefault(member.Find("initial-default"), field, DefaultKind::kInitial);
      field.write_default = ParseDefault(member.Find("write-default"), field, DefaultKind::kWrite);
      extras_[field.id] = member.MembersOtherThan(
          {"id", "name", "type", "required", "doc", "initial-default", "write-default"});
      fields.push_back(std::move(field));
    }
    return fields;
  }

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
    if (field.initial_default) json.Raw("initial-default", DefaultJson(*field.initial_default, field));
    if (field.write_default) json.Raw("write-default", DefaultJson(*field.write_default, field));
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

// A transform of several columns has `source-ids`. We know no such transform.
SortField ParseRule(const Json& field) {
  const std::vector<Json> sources = field.ItemsOf("source-ids");
  return {.source = FieldId{sources.empty() ? field.At("source-id").Int() : sources.front().Int()},
          .transform = sources.size() > 1 ? Transform{.kind = TransformKind::kUnknown}
                                          : ParseTransform(ToLower(field.At("transform").Text()))};
}

}  // namespace

SchemaInfo ParseSchema(const Json& json) {
  SchemaInfo schema{.id = json.FindInt("schema-id").value_or(0),
                    .columns = SchemaReader().ReadFields(json, 0),
                    .json = json.Raw()};
  for (const Json& id : json.ItemsOf(kIdentifiersKey)) schema.identifier_fields.push_back(FieldId{id.Int()});
  return schema;
}

SchemaInfo MakeSchema(std::int32_t id, const std::vector<Field>& columns, const SchemaInfo* previous,
                      const std::vector<FieldId>& identifier_fields) {
  SchemaReader reader;
  RawMembers others;
  if (previous != nullptr) {
    const JsonDocument document(previous->json, "schema");
    reader.ReadFields(document.Root(), 0);
    others = document.Root().MembersOtherThan({"type", "fields", "schema-id", kIdentifiersKey});
  }
  JsonObject json = StructJson(columns, reader.Extras()).Number("schema-id", id).Members(others);
  if (!identifier_fields.empty()) {
    json.Raw(kIdentifiersKey, JsonArray(identifier_fields, [](FieldId field) {
               return fmt::to_string(fmt::underlying(field));
             }));
  }
  return ParseSchema(JsonDocument(json.Finish(), "schema").Root());
}

SpecInfo ParseSpecFields(const Json& json) {
  SpecInfo spec;
  for (const Json& field : json.Items()) {
    const SortField rule = ParseRule(field);
    // Version 1 may leave the ids out. They then count up.
    const auto position = static_cast<std::int32_t>(spec.fields.size());
    spec.field_ids.push_back(field.FindInt("field-id").value_or(kFirstPartitionFieldId + position));
    spec.fields.push_back(
        {.source = rule.source, .transform = rule.transform, .name = field.At("name").Text()});
    if (rule.transform.kind == TransformKind::kUnknown) spec.unknown_transform = field.At("transform").Text();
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

SortOrderInfo ParseSortOrder(const Json& json) {
  SortOrderInfo order{.id = json.At("order-id").Int(), .json = json.Raw()};
  for (const Json& member : json.ItemsOf("fields")) {
    SortField& field = order.fields.emplace_back(ParseRule(member));
    field.descending = EqualsIgnoreCase(member.At("direction").Text(), "desc");
    field.nulls_first = EqualsIgnoreCase(member.At("null-order").Text(), "nulls-first");
  }
  return order;
}

SortOrderInfo MakeSortOrder(std::int32_t id, const SortOrder& fields) {
  const auto field_json = [](const SortField& field) {
    return JsonObject()
        .Text("transform", TransformName(field.transform))
        .Number("source-id", static_cast<std::int32_t>(field.source))
        .Text("direction", field.descending ? "desc" : "asc")
        .Text("null-order", field.nulls_first ? "nulls-first" : "nulls-last")
        .Finish();
  };
  return {.id = id,
          .fields = fields,
          .json = JsonObject().Number("order-id", id).Raw("fields", JsonArray(fields, field_json)).Finish()};
}

}  // namespace lochan::iceberg
