#include "table/data_file.h"

#include <algorithm>

#include "table/file_groups.h"

namespace lochan {

const Value* DataFile::IdentityValue(FieldId column) const {
  for (std::size_t i = 0; spec && i < std::min(spec->size(), partition.size()); ++i) {
    const PartitionField& field = (*spec)[i];
    if (field.source == column && field.transform.kind == TransformKind::kIdentity) return &partition[i];
  }
  return nullptr;
}

const ColumnStats* DataFile::FindStats(FieldId field) const {
  const auto found = std::ranges::find(stats, field, &ColumnStats::field);
  return found == stats.end() ? nullptr : &*found;
}

std::optional<std::int64_t> ScanTask::ExactRowCount() const {
  if (pending_deletes || except || !file.record_count) return std::nullopt;
  if (deletes.empty()) return file.record_count;
  const DeleteFile& only = *deletes.front();
  // A file of positions may repeat one.
  if (deletes.size() > 1 || only.kind != DeleteFile::Kind::kVector) return std::nullopt;
  if (!only.file.record_count || only.file.record_count > file.record_count) return std::nullopt;
  return *file.record_count - *only.file.record_count;
}

std::int64_t ScanTask::SideFileCount() const {
  return std::ssize(deletes) + (file.logs ? file.logs->Totals().files : 0);
}

ColumnMapping MappingByName(const std::vector<Field>& fields) {
  ColumnMapping mapping{.by_id = false};
  for (const Field& field : fields)
    mapping.names.push_back({field.id, {field.StoredName()}, MappingByName(field.type.children).names});
  return mapping;
}

}  // namespace lochan
