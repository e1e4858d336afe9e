#include "formats/iceberg/delete_index.h"

#include <algorithm>
#include <utility>

namespace lochan::iceberg {
namespace {

bool IsUnpartitioned(const PartitionSpec& spec) {
  return std::ranges::all_of(
      spec, [](const PartitionField& field) { return field.transform.kind == TransformKind::kVoid; });
}

bool Applies(const ManifestEntry& deletes, const ManifestEntry& data) {
  // Equality deletes spare the rows of their own commit; position deletes do not.
  if (deletes.content == Content::kEqualityDeletes) return data.sequence_number < deletes.sequence_number;
  return data.sequence_number <= deletes.sequence_number &&
         (!deletes.referenced_data_file || deletes.referenced_data_file == data.file.key);
}

}  // namespace

DeleteIndex::DeleteIndex(const ManifestSet& manifests, const ManifestChoice& wants_manifest) {
  const auto wants = [&](const ManifestFile& manifest) {
    return manifest.holds_deletes && wants_manifest(manifest);
  };
  manifests.VisitLive({.wants_manifest = wants}, [&](ManifestEntry entry) {
    const DataFile& file = entry.file;
    const bool is_global = entry.content == Content::kEqualityDeletes && IsUnpartitioned(*file.spec);
    auto& scope = is_global ? global_ : by_partition_[PartitionKey(file.spec_id, file.partition)];
    scope.push_back(std::move(entry));
  });
}

std::vector<const ManifestEntry*> DeleteIndex::DeletesFor(const ManifestEntry& data) const {
  std::vector<const ManifestEntry*> found;
  const auto search = [&](const std::vector<ManifestEntry>& scope) {
    for (const ManifestEntry& deletes : scope) {
      if (Applies(deletes, data)) found.push_back(&deletes);
    }
  };
  search(global_);
  if (by_partition_.empty()) return found;
  const auto partition = by_partition_.find(PartitionKey(data.file.spec_id, data.file.partition));
  if (partition != by_partition_.end()) search(partition->second);
  return found;
}

}  // namespace lochan::iceberg
