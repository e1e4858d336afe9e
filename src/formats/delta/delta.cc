#include "formats/delta/delta.h"

#include "formats/delta/definition.h"
#include "formats/delta/delta_table.h"
#include "storage/location.h"

namespace lochan::delta {

Type DeltaFormat::StoredType(const Type& primitive) const {
  if (primitive.kind == TypeKind::kTime || primitive.kind == TypeKind::kUuid)
    return {.kind = TypeKind::kString};
  if (primitive.kind == TypeKind::kFixed) return {.kind = TypeKind::kBinary};
  // Storing a value that has nanoseconds fails.
  if (primitive.kind == TypeKind::kTimestampNs) return {.kind = TypeKind::kTimestamp};
  if (primitive.kind == TypeKind::kTimestampTzNs) return {.kind = TypeKind::kTimestampTz};
  if (!primitive.IsOrdered()) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "Lochan cannot store the type " + TypeName(primitive) + " in a Delta table",
                 .next = "use an Iceberg table, or cast the column to STRING"});
  }
  return primitive;
}

bool DeltaFormat::AllowsName(std::string_view name) const { return IsPlainName(name); }

std::shared_ptr<Table> DeltaFormat::OpenByPath(const std::string& location) const {
  std::optional<LogPosition> position = Log(services_, NormalizeLocation(location)).LoadLatest();
  if (!position) return nullptr;
  const auto latest = std::make_shared<DeltaSnapshot>(*std::move(position));
  return std::make_shared<DeltaTable>(*this, services_, latest->State().GetMetadata().id, latest);
}

std::shared_ptr<Table> DeltaFormat::StageByPath(const std::string& location,
                                                const TableDefinition& definition) const {
  return std::make_shared<DeltaTable>(
      *this, services_, services_.ids.NewUuid(),
      std::make_shared<DeltaSnapshot>(NormalizeLocation(location), definition));
}

}  // namespace lochan::delta
