#include "formats/delta/column_mapping.h"

#include "formats/delta/properties.h"
#include "formats/delta/row_tracking.h"

namespace lochan::delta {
namespace {

// Above the ids that the parser counts out, which a part keeps if it does not fit in here.
constexpr std::int32_t kFirstDerivedId = kFirstPartId + (1 << 28);
constexpr std::int32_t kMaxOwnerId = 1 << 21;
constexpr std::int32_t kIdsPerOwner = 256;

void NumberPartsOf(Type& type, std::int32_t owner, std::int32_t& count) {
  if (type.kind == TypeKind::kStruct) return NumberParts(type.children);
  for (Field& part : type.children) {
    if (owner < kMaxOwnerId && count < kIdsPerOwner)
      part.id = FieldId{kFirstDerivedId + (owner * kIdsPerOwner) + count++};
    NumberPartsOf(part.type, owner, count);
  }
}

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

void NumberParts(std::vector<Field>& fields) {
  for (Field& field : fields) {
    std::int32_t count = 0;
    NumberPartsOf(field.type, static_cast<std::int32_t>(field.id), count);
  }
}

bool IsPlainName(std::string_view name) { return name.find_first_of(" ,;{}()\n\t=") == std::string::npos; }

void AssignStoredNames(const TableDefinition* before, TableDefinition& definition, IdSource& ids) {
  if (ReadMappingMode(AsConfiguration(definition.properties)) == MappingMode::kNone) return;
  NameFields(definition.schema.columns, before != nullptr ? before->schema : Schema(), ids);
  NumberParts(definition.schema.columns);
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
