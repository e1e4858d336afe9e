#include "formats/hive/definition_json.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "lochan/error.h"

namespace lochan::hive {
namespace {

using nlohmann::json;
using enum TypeKind;

using KindName = std::pair<TypeKind, std::string_view>;

constexpr auto kKindNames = std::to_array<KindName>({{kBoolean, "boolean"},
                                                     {kByte, "byte"},
                                                     {kShort, "short"},
                                                     {kInt, "int"},
                                                     {kLong, "long"},
                                                     {kFloat, "float"},
                                                     {kDouble, "double"},
                                                     {kDecimal, "decimal"},
                                                     {kDate, "date"},
                                                     {kTime, "time"},
                                                     {kTimestamp, "timestamp"},
                                                     {kTimestampTz, "timestamptz"},
                                                     {kTimestampNs, "timestamp_ns"},
                                                     {kTimestampTzNs, "timestamptz_ns"},
                                                     {kString, "string"},
                                                     {kUuid, "uuid"},
                                                     {kFixed, "fixed"},
                                                     {kBinary, "binary"},
                                                     {kStruct, "struct"},
                                                     {kList, "list"},
                                                     {kMap, "map"}});

Error Damaged(const std::string& cause) {
  return {ErrorCode::kCorrupt,
          {.what = "the catalog's record of a folder is damaged: " + cause,
           .next = "drop the table and create it again"}};
}

json ToJson(const std::vector<Field>& fields) {
  json list = json::array();
  for (const Field& field : fields) {
    const Type& type = field.type;
    const auto* kind = std::ranges::find(kKindNames, type.kind, &KindName::first);
    if (kind == kKindNames.end())
      throw Error(ErrorCode::kUnsupported, {.what = "a folder cannot have the type " + TypeName(type)});
    list.push_back({{"name", field.name},
                    {"type", kind->second},
                    {"precision", type.precision},
                    {"scale", type.scale},
                    {"length", type.length},
                    {"comment", field.comment},
                    {"fields", ToJson(type.children)}});
  }
  return list;
}

std::vector<Field> FieldsFrom(const json& list, int depth) {
  std::vector<Field> fields;
  for (const json& item : list) {
    const std::string name = item.at("type");
    const auto* kind = std::ranges::find(kKindNames, name, &KindName::second);
    if (kind == kKindNames.end() || depth > kMaxTypeDepth) throw Damaged("it has the type " + name);
    Type type{kind->first, item.at("precision"), item.at("scale"), item.at("length"),
              FieldsFrom(item.at("fields"), depth + 1)};
    if ((type.kind == kList && type.children.size() != 1) || (type.kind == kMap && type.children.size() != 2))
      throw Damaged("a " + name + " lacks its parts");
    if (type.kind == kMap) type.children.front().required = true;
    fields.push_back({.name = item.at("name"), .type = std::move(type), .comment = item.at("comment")});
  }
  return fields;
}

}  // namespace

std::string DefinitionToJson(const TableDefinition& definition) {
  json partitioning = json::array();
  for (const PartitionField& field : definition.partitioning)
    partitioning.push_back(definition.schema.FindField(field.source)->name);
  const json record = {{"columns", ToJson(definition.schema.columns)},
                       {"partitioning", partitioning},
                       {"properties", definition.properties},
                       {"comment", definition.comment}};
  return record.dump(-1, ' ', false, json::error_handler_t::replace);
}

TableDefinition DefinitionFromJson(std::string_view text) {
  try {
    const json record = json::parse(text);
    TableDefinition definition{.schema = {},
                               .properties = record.at("properties").get<Properties>(),
                               .comment = record.at("comment")};
    for (Field& column : FieldsFrom(record.at("columns"), 0)) definition.schema.AddColumn(std::move(column));
    for (const std::string& name : record.at("partitioning").get<std::vector<std::string>>()) {
      const Field* column = definition.schema.FindColumn(name);
      if (column == nullptr) throw Damaged("it has no column " + name);
      definition.partitioning.push_back(MakePartitionField(definition.schema, column->id, {}));
    }
    return definition;
  } catch (const json::exception& exception) {
    throw Damaged(exception.what());
  }
}

}  // namespace lochan::hive
