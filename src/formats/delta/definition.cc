#include "formats/delta/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/delta/column_mapping.h"
#include "formats/delta/iceberg_compat.h"
#include "formats/delta/properties.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/stats_columns.h"

namespace lochan::delta {
namespace {

Error Unsupported(std::string what, std::string next) {
  return {ErrorCode::kUnsupported, {.what = std::move(what), .next = std::move(next)}};
}

void CheckNames(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (field.stored_name.empty() && !IsPlainName(field.name)) {
      throw Unsupported(
          fmt::format(
              "the column name {} holds a space, tab, newline or one of ,;{{}}()= which Delta forbids "
              "without the feature columnMapping",
              DisplayName(field.name)),
          fmt::format("set the table property '{}' = 'name', or give the column another name", kMappingKey));
    }
    CheckNames(field.type.children);
  }
}

// Change data files have these beside the table's own.
void CheckFeedNames(const Schema& schema) {
  for (const char* name : {"_change_type", "_commit_version", "_commit_timestamp"}) {
    if (schema.FindColumn(name) == nullptr) continue;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("a table with a change data feed cannot have a column {}", name),
                 .next = "give the column another name"});
  }
}

std::string PartitionColumn(const PartitionField& field, const Schema& schema) {
  const std::vector<const Field*> path = schema.PathTo(field.source);
  if (field.transform.kind != TransformKind::kIdentity || path.size() != 1 ||
      !path.front()->type.IsOrdered()) {
    throw Unsupported(
        fmt::format("Delta cannot partition by {}, only by top-level columns of primitive types",
                    PartitionFieldSql(field, schema)),
        "add a generated column that holds this value and partition by it, or make the table USING ICEBERG");
  }
  return path.front()->name;
}

std::vector<std::string> PartitionColumnNames(const TableDefinition& definition) {
  std::vector<std::string> names;
  for (const PartitionField& field : definition.partitioning) {
    std::string name = PartitionColumn(field, definition.schema);
    if (std::ranges::find(names, name) != names.end()) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("PARTITIONED BY names {} twice", DisplayName(name))});
    }
    names.push_back(std::move(name));
  }
  if (names.size() == definition.schema.columns.size()) {
    throw Unsupported("Delta needs at least one column that is not a partition column",
                      "leave a column out of PARTITIONED BY, or make the table USING ICEBERG");
  }
  return names;
}

// SHOW CREATE TABLE in Spark gives checks as properties. A table that has rows must have them checked.
void TakeChecks(bool is_new_table, TableDefinition& definition) {
  std::erase_if(definition.properties, [&](const auto& property) {
    if (!ToLower(property.first).starts_with(kCheckPrefix)) return false;
    if (!is_new_table) {
      throw Error(ErrorCode::kInvalid, {.what = fmt::format("the property {} cannot be set", property.first),
                                        .next = "use ALTER TABLE ... ADD CONSTRAINT name CHECK (...)"});
    }
    definition.checks[ToLower(property.first.substr(kCheckPrefix.size()))] = property.second;
    return true;
  });
}

TableDefinition DefinitionOf(const Metadata& metadata) {
  return ReadDefinition(metadata, ParseSchema(metadata).schema);
}

}  // namespace

TableDefinition ReadDefinition(const Metadata& metadata, Schema schema) {
  if (metadata.provider != "parquet") {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("the Delta table's files are {}, not Parquet", metadata.provider)});
  }
  TableDefinition definition{.schema = std::move(schema),
                             .properties = VisibleProperties(metadata.configuration),
                             .comment = metadata.description.value_or("")};
  for (const std::string& name : metadata.partition_columns) {
    const Field* column = definition.schema.FindColumn(name);
    if (column == nullptr || column->type.IsNested()) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = fmt::format("partition column {} is not a primitive column of the table",
                                       DisplayName(name))});
    }
    definition.partitioning.push_back({.source = column->id, .name = column->name});
  }
  for (const auto& [key, value] : metadata.configuration) {
    if (value && ToLower(key).starts_with(kCheckPrefix))
      definition.checks[key.substr(kCheckPrefix.size())] = *value;
  }
  return definition;
}

void CompleteDefinition(const TableDefinition* before, TableDefinition& definition, IdSource& ids) {
  TakeChecks(before == nullptr, definition);
  definition.properties =
      Respelled(definition.properties, before != nullptr ? before->properties : Properties());
  if (IsIcebergCompatible(definition)) definition.properties.emplace(kMappingKey, "name");
  AssignStoredNames(before, definition, ids);
  if (before != nullptr) FollowStatsColumns(*before, definition);
  for (PartitionField& field : definition.partitioning) {
    if (field.transform == Transform()) field.name = definition.schema.FindField(field.source)->name;
  }
}

Metadata MakeMetadata(const TableDefinition& definition, Metadata previous) {
  TextMap configuration = MakeConfiguration(definition.properties, previous.configuration);
  for (const auto& [name, condition] : definition.checks)
    configuration[std::string(kCheckPrefix) + name] = condition;
  if (ReadMappingMode(configuration) != MappingMode::kNone) {
    configuration[kMaxColumnIdKey] =
        std::to_string(std::max(fmt::underlying(definition.schema.last_id), ReadMaxColumnId(configuration)));
  }
  CheckNames(definition.schema.columns);
  CheckCompatibleDefinition(definition);
  if (IsOn(configuration, kFeedKey)) CheckFeedNames(definition.schema);
  if (!definition.sort_order.empty()) throw NoWriteOrder();
  if (!definition.identifier_fields.empty())
    throw Unsupported("Delta has no identifier fields", "make the table USING ICEBERG");
  Metadata metadata = std::move(previous);
  metadata.description = definition.comment.empty() ? std::nullopt : std::optional(definition.comment);
  metadata.schema_string = SchemaJson(definition.schema, metadata.schema_string);
  metadata.partition_columns = PartitionColumnNames(definition);
  metadata.configuration = std::move(configuration);
  return metadata;
}

Error NoWriteOrder() {
  return Unsupported("Delta keeps no sort order or distribution for writes",
                     "use ORDER BY in the query that writes the rows, or make the table USING ICEBERG");
}

std::vector<Field> PartitionFields(const TableDefinition& definition) {
  std::vector<Field> columns;
  columns.reserve(definition.partitioning.size());
  for (const PartitionField& field : definition.partitioning)
    columns.push_back(*definition.schema.FindField(field.source));
  return columns;
}

std::vector<Field> DataColumns(const TableDefinition& definition) {
  std::vector<Field> columns = definition.schema.columns;
  for (const PartitionField& field : definition.partitioning) {
    std::erase_if(columns, [&](const Field& column) { return column.id == field.source; });
  }
  return columns;
}

std::vector<Field> StoredPartitionColumns(const Metadata& metadata) {
  return UnderStoredNames(PartitionFields(DefinitionOf(metadata)));
}

std::vector<Field> StoredColumns(const Metadata& metadata) {
  return UnderStoredNames(DataColumns(DefinitionOf(metadata)));
}

}  // namespace lochan::delta
