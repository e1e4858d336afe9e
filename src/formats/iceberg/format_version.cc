#include "formats/iceberg/format_version.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"
#include "lochan/error.h"

namespace lochan::iceberg {
namespace {

bool IsOfVersion3(TypeKind kind) {
  return kind == TypeKind::kTimestampNs || kind == TypeKind::kTimestampTzNs || kind == TypeKind::kVariant ||
         kind == TypeKind::kGeometry || kind == TypeKind::kGeography || kind == TypeKind::kUnknown;
}

}  // namespace

const Field* FindNeedForVersion3(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (IsOfVersion3(field.type.kind) || field.initial_default || field.write_default) return &field;
    if (const Field* inner = FindNeedForVersion3(field.type.children)) return inner;
  }
  return nullptr;
}

std::int32_t VersionFor(const TableMetadata& base, const TableDefinition& definition) {
  const auto asked = static_cast<std::int32_t>(
      ParseCount(ValueOf(definition.properties, kFormatVersionKey)).value_or(base.format_version));
  if (asked < base.format_version) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("a table of Iceberg format version {} cannot go back to version {}",
                                     base.format_version, asked),
                 .next = "copy its rows with CREATE TABLE ... AS SELECT"});
  }
  const Field* need = FindNeedForVersion3(definition.schema.columns);
  if (need == nullptr) return asked;
  const bool is_new = base.uuid.empty() && base.location.empty();
  if (is_new && asked < kLatestVersion && definition.properties.contains(kFormatVersionKey)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the type or the default of {} needs Iceberg format version 3",
                                     DisplayName(need->name)),
                 .next = "leave out the property 'format-version', or set it to 3"});
  }
  return kLatestVersion;
}

}  // namespace lochan::iceberg
