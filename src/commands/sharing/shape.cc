#include "commands/sharing/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/delta/column_mapping.h"
#include "formats/delta/properties.h"
#include "formats/delta/type_names.h"

namespace lochan::commands {
namespace {

Error NotShareable(std::string what, std::string_view more = "") {
  return {ErrorCode::kUnsupported,
          {.what = std::move(what), .next = fmt::format("its owner can {}{}", kRewriteFiles, more)}};
}

// `fields` are those of the shape, at any depth.
void KeepWhatReadersNeed(std::vector<Field>& fields, SharedShape& shape) {
  for (Field& field : fields) {
    field = {field.id, field.name, field.type, field.required, field.comment};
    if (field.type.kind == TypeKind::kTimestamp) shape.features.insert(kNoZoneFeature);
    if (field.type.kind == TypeKind::kVariant) shape.features.insert(kVariantFeature);
    KeepWhatReadersNeed(field.type.children, shape);
    try {
      if (!field.type.IsNested()) delta::PrimitiveName(field.type);
    } catch (const Error&) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("the protocol has no type {}, which {} has", TypeName(field.type),
                                       shape.definition.schema.DottedName(field.id)),
                   .next = "its owner can share a table in which that column is a STRING"});
    }
  }
}

bool HasOnlyStoredNames(const std::vector<FieldNames>& names, const Schema& schema) {
  return std::ranges::all_of(names, [&](const FieldNames& entry) {
    const Field* field = schema.FindField(entry.field);
    const auto is_stored = [&](const std::string& name) { return name == field->StoredName(); };
    return field == nullptr ||
           (std::ranges::all_of(entry.names, is_stored) && HasOnlyStoredNames(entry.children, schema));
  });
}

// By id, no file may have the names: Spark would filter on a column of that name whatever its id.
void GiveStoredNames(const Type& source, Type& type, bool by_id) {
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    Field& field = type.children[i];
    const Field& original = source.children[i];
    if (type.kind == TypeKind::kStruct) {
      field.stored_name = by_id && original.stored_name.empty()
                              ? fmt::format("col-{}", fmt::underlying(field.id))
                              : original.StoredName();
    }
    GiveStoredNames(original.type, field.type, by_id);
  }
}

void MapColumns(const Snapshot& snapshot, const Survey& survey, SharedShape& shape) {
  const Schema& source = snapshot.Definition().schema;
  const bool by_id = snapshot.Mapping().by_id || !HasOnlyStoredNames(snapshot.Mapping().names, source);
  if (by_id && (survey.defies_ids || !delta::IsStoredId(source.last_id)))
    throw NotShareable("columns have been renamed or dropped, and a data file lacks their ids");
  if (!by_id && survey.defies_stored_names)
    throw NotShareable("a data file spells a column in another letter case than the table does");
  Schema& schema = shape.definition.schema;
  Type row{.kind = TypeKind::kStruct, .children = std::move(schema.columns)};
  GiveStoredNames({.kind = TypeKind::kStruct, .children = source.columns}, row, by_id);
  schema.columns = std::move(row.children);
  delta::NumberParts(schema.columns, [](FieldId) { return false; });
  shape.definition.properties = {{delta::kMappingKey, by_id ? "id" : "name"},
                                 {delta::kMaxColumnIdKey, std::to_string(fmt::underlying(source.last_id))}};
  shape.features.insert(kMappingFeature);
}

// Transforms are left out. Files hold their columns anyway, whose bounds then do the pruning.
PartitionSpec CarriedPartitions(const TableDefinition& source, const Survey& survey) {
  const std::vector<Field>& columns = source.schema.columns;
  PartitionSpec spec;
  for (const PartitionField& field : source.partitioning) {
    const auto column = std::ranges::find(columns, field.source, &Field::id);
    const bool is_needed = survey.only_in_partitions.contains(field.source);
    const bool is_handy =
        column != columns.end() && column->type.kind != TypeKind::kBinary && spec.size() + 1 < columns.size();
    if (field.transform == Transform() && column != columns.end() && (is_needed || is_handy) &&
        !survey.unfit_partitions.contains(field.source))
      spec.push_back({.source = column->id, .name = column->name});
  }
  for (const FieldId column : survey.only_in_partitions) {
    if (std::ranges::count(spec, column, &PartitionField::source) > 0) continue;
    throw NotShareable(fmt::format("a file has {} only as a partition value, which the protocol cannot carry",
                                   source.schema.DottedName(column)));
  }
  return spec;
}

}  // namespace

SharedShape PlainShapeOf(const Snapshot& snapshot) {
  const TableDefinition& source = snapshot.Definition();
  SharedShape shape{TableDefinition{.schema = source.schema, .comment = source.comment}};
  KeepWhatReadersNeed(shape.definition.schema.columns, shape);
  return shape;
}

SharedShape ShapeOf(const Snapshot& snapshot, const Survey& survey, bool with_history) {
  constexpr std::string_view kOrHistory = ", or share it WITH HISTORY";
  SharedShape shape = PlainShapeOf(snapshot);
  if (!survey.obstacle.empty()) throw NotShareable(survey.obstacle);
  if (!with_history && survey.has_deletes)
    throw NotShareable("its files still hold deleted rows, and its history is not shared", kOrHistory);
  if (!with_history && survey.holds_dropped_columns)
    throw NotShareable(
        "its files still hold dropped columns, or others that it lacks, and its history is not shared",
        kOrHistory);
  shape.definition.partitioning = CarriedPartitions(snapshot.Definition(), survey);
  if (survey.defies_names) MapColumns(snapshot, survey, shape);
  if (survey.has_deletes) shape.features.insert(kVectorsFeature);
  if (survey.needs_widening) shape.features.insert(kWideningFeature);
  shape.may_widen = survey.has_narrower_types;
  return shape;
}

}  // namespace lochan::commands
