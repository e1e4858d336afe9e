#include "formats/iceberg/spent_deletes.h"

#include <unordered_set>

namespace lochan::iceberg {

SpentDeletes::SpentDeletes(const IcebergSnapshot& snapshot, const Change& change) {
  snapshot.Manifests().VisitLive({.wants_manifest = &ManifestFile::holds_deletes},
                                 [&](const ManifestEntry& entry) { spent_.insert(Identity(entry)); });
  if (spent_.empty()) return;
  std::unordered_set<std::string_view> removed;
  std::unordered_set<std::string_view> has_new_positions;
  for (const DataFile& file : change.removed) removed.insert(file.key);
  for (const DeletedRows& rows : change.deleted) has_new_positions.insert(rows.file.key);
  snapshot.Scan({}, [&](const ScanTask& task) {
    if (removed.contains(task.file.key)) return;
    for (const auto& deletes : task.deletes) {
      if (deletes->kind == DeleteFile::Kind::kEquality || !has_new_positions.contains(task.file.key))
        spent_.erase({deletes->file.key, deletes->offset});
    }
  });
}

}  // namespace lochan::iceberg
