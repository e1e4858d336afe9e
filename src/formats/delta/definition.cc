#include "formats/delta/definition.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/schema_json.h"
#include "table/partition_evolution.h"

namespace lochan::delta {
namespace {

Error Unsupported(std::string what, std::string next) {
  return {ErrorCode::kUnsupported, {.what = std::move(what), .next = std::move(next)}};
}

Error NoWriteOrder() {
  return Unsupported("Delta keeps no sort order or distribution for writes",
                     "use ORDER BY in the query that writes the rows, or make the table USING ICEBERG");
}

void CheckFields(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (field.initial_default || field.write_default) {
      throw Unsupported(fmt::format("a DEFAULT for {} needs the Delta feature allowColumnDefaults",
                                    DisplayName(field.name)),
                        "give the value in each INSERT, or make the table USING ICEBERG");
    }
    if (!IsPlainName(field.name)) {
      throw Unsupported(
          fmt::format(
              "the column name {} holds a space, tab, newline or one of ,;{{}}()= which Delta forbids "
              "without the feature columnMapping",
              DisplayName(field.name)),
          "give the column another name (with AS, in a query), or make the table USING ICEBERG");
    }
    CheckFields(field.type.children);
  }
}

std::string PartitionColumn(const PartitionField& field, const Schema& schema) {
  const std::vector<const Field*> path = schema.PathTo(field.source);
  if (field.transform.kind != TransformKind::kIdentity || path.size() != 1 || path.front()->type.IsNested()) {
    throw Unsupported(
        fmt::format("Delta cannot partition by {}, only by top-level columns of primitive types",
                    PartitionFieldSql(field, schema)),
        "add a column that holds this value and partition by it, or make the table USING ICEBERG");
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

void CheckFieldsKept(const std::vector<Field>& before, const std::vector<Field>& after) {
  for (const Field& old : before) {
    const auto kept = std::ranges::find(after, old.name, &Field::name);
    if (kept == after.end() || kept->id != old.id) {
      throw Unsupported(
          fmt::format("dropping or renaming {} needs the Delta feature columnMapping", DisplayName(old.name)),
          "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT");
    }
    const Type& type = kept->type;
    if (type.kind != old.type.kind || type.precision != old.type.precision || type.scale != old.type.scale) {
      throw Unsupported(
          fmt::format("changing the type of {} needs the Delta feature typeWidening", DisplayName(old.name)),
          "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT");
    }
    CheckFieldsKept(old.type.children, type.children);
  }
}

std::vector<FieldNames> NamesOf(const std::vector<Field>& fields) {
  std::vector<FieldNames> names;
  names.reserve(fields.size());
  for (const Field& field : fields) {
    names.push_back({.field = field.id, .names = {field.name}, .children = NamesOf(field.type.children)});
  }
  return names;
}

}  // namespace

TableDefinition ReadDefinition(const Metadata& metadata, Schema schema) {
  if (metadata.provider != "parquet") {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("the Delta table's files are {}, not Parquet", metadata.provider)});
  }
  PartitionSpec partitioning;
  for (const std::string& name : metadata.partition_columns) {
    const Field* column = schema.FindColumn(name);
    if (column == nullptr || column->type.IsNested()) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = fmt::format("partition column {} is not a primitive column of the table",
                                       DisplayName(name))});
    }
    partitioning.push_back({.source = column->id, .name = column->name});
  }
  return {.schema = std::move(schema),
          .partitioning = std::move(partitioning),
          .properties = VisibleProperties(metadata.configuration),
          .comment = metadata.description.value_or("")};
}

Metadata MakeMetadata(const TableDefinition& definition, Metadata previous) {
  TextMap configuration = MakeConfiguration(definition.properties, previous.configuration);
  CheckNothingSwitchedOn(previous.configuration, configuration);
  CheckFields(definition.schema.columns);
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

void CheckEvolution(const TableDefinition& before, const TableDefinition& after) {
  CheckFieldsKept(before.schema.columns, after.schema.columns);
  if (after.properties.contains(kDistributionKey) && !before.properties.contains(kDistributionKey))
    throw NoWriteOrder();
  if (before.partitioning != after.partitioning) {
    throw Unsupported("Delta cannot change the partitioning of a table in place",
                      "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT");
  }
}

bool IsPlainName(std::string_view name) { return name.find_first_of(" ,;{}()\n\t=") == std::string::npos; }

std::vector<Field> DataColumns(const TableDefinition& definition) {
  std::vector<Field> columns = definition.schema.columns;
  for (const PartitionField& field : definition.partitioning) {
    std::erase_if(columns, [&](const Field& column) { return column.id == field.source; });
  }
  return columns;
}

ColumnMapping MappingByName(const Schema& schema) {
  return {.by_id = false, .names = NamesOf(schema.columns)};
}

}  // namespace lochan::delta
