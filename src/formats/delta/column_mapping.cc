#include "formats/delta/column_mapping.h"

#include "formats/delta/properties.h"
#include "formats/delta/row_tracking.h"

namespace lochan::delta {
namespace {

void NameParts(Type& type, const Schema& before, IdSource& ids);

void NameFields(std::vector<Field>& fields, const Schema& before, IdSource& ids) {
  for (Field& field : fields) {
    if (field.stored_name.empty()) {
      const Field* old = before.FindField(field.id);
      field.stored_name = old != nullptr ? old->StoredName() : "col-" + ids.NewUuid();
    }
    NameParts(field.type, before, ids);
  }
}

void NameParts(Type& type, const Schema& before, IdSource& ids) {
  if (type.kind == TypeKind::kStruct) return NameFields(type.children, before, ids);
  for (Field& part : type.children) NameParts(part.type, before, ids);
}

std::vector<FieldNames> NamesOf(const std::vector<Field>& fields) {
  std::vector<FieldNames> names;
  names.reserve(fields.size());
  for (const Field& field : fields)
    names.push_back(
        {.field = field.id, .names = {field.StoredName()}, .children = NamesOf(field.type.children)});
  return names;
}

}  // namespace

bool IsPlainName(std::string_view name) { return name.find_first_of(" ,;{}()\n\t=") == std::string::npos; }

void AssignStoredNames(const TableDefinition* before, TableDefinition& definition, IdSource& ids) {
  if (ReadMappingMode(AsConfiguration(definition.properties)) == MappingMode::kNone) return;
  NameFields(definition.schema.columns, before != nullptr ? before->schema : Schema(), ids);
}

ColumnMapping MappingOf(const Schema& schema, const TextMap& configuration) {
  std::vector<Field> columns = schema.columns;
  const std::vector<Field> lineage = StoredLineage(configuration);
  columns.insert(columns.end(), lineage.begin(), lineage.end());
  return {.by_id = ReadMappingMode(configuration) == MappingMode::kId,
          .names = NamesOf(columns),
          .has_lineage = !lineage.empty()};
}

}  // namespace lochan::delta
