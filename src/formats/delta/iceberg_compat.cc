#include "formats/delta/iceberg_compat.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/delta/properties.h"
#include "lochan/error.h"

namespace lochan::delta {
namespace {

using enum TypeKind;

Error Forbidden(std::string_view what) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("the Delta feature icebergCompatV2 does not allow {}", what),
           .next = fmt::format("leave out or unset the property {}; ADD FORMAT ICEBERG does not need it",
                               kCompatKey)}};
}

void CheckTypes(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (field.type.kind == kVariant || field.type.kind == kUnknown)
      throw Forbidden("the type " + TypeName(field.type));
    CheckTypes(field.type.children);
  }
}

bool IcebergWidens(const Type& from, const Type& to) {
  if (from.kind == kDecimal) return to.scale == from.scale;
  return from.kind == to.kind || to.kind <= kLong || from.kind == kFloat;
}

void CheckWidenings(const std::vector<Field>& before, const Schema& after) {
  for (const Field& old : before) {
    const Field* field = after.FindField(old.id);
    if (field != nullptr && !IcebergWidens(old.type, field->type))
      throw Forbidden(fmt::format("a change from {} to {}", TypeName(old.type), TypeName(field->type)));
    CheckWidenings(old.type.children, after);
  }
}

}  // namespace

bool IsIcebergCompatible(const TableDefinition& definition) {
  return IsOn(AsConfiguration(definition.properties), kCompatKey);
}

void CheckCompatibleDefinition(const TableDefinition& definition) {
  if (!IsIcebergCompatible(definition)) return;
  const TextMap configuration = AsConfiguration(definition.properties);
  if (ReadMappingMode(configuration) == MappingMode::kNone) throw Forbidden("a table without column mapping");
  if (IsOn(configuration, kVectorsKey)) throw Forbidden("deletion vectors");
  CheckTypes(definition.schema.columns);
}

void CheckCompatibleEvolution(const TableDefinition& before, const TableDefinition& after) {
  if (!IsIcebergCompatible(after)) return;
  if (!IsIcebergCompatible(before))
    throw Forbidden("files that were written without it, so only CREATE or REPLACE can switch it on");
  CheckWidenings(before.schema.columns, after.schema);
}

void CheckCompatibleReplacement(const TableDefinition& before, const TableDefinition& after) {
  if (!IsIcebergCompatible(before) || !IsIcebergCompatible(after) || before.partitioning.empty() ||
      after.partitioning.empty() ||
      std::ranges::equal(before.partitioning, after.partitioning, {}, &PartitionField::name,
                         &PartitionField::name))
    return;
  throw Forbidden("REPLACE with other partition columns");
}

}  // namespace lochan::delta
