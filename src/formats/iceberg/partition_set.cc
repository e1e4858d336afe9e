#include "formats/iceberg/partition_set.h"

#include <algorithm>
#include <vector>

namespace lochan::iceberg {
namespace {

bool MayHold(const PartitionRange& range, const Value& value) {
  return IsNull(value) || IsNan(value) || !range.lower || !range.upper ||
         (Compare(*range.lower, value) <= 0 && Compare(value, *range.upper) <= 0);
}

}  // namespace

void PartitionSet::Add(const DataFile& file) {
  partitions_.try_emplace(PartitionKey(file.spec_id, file.partition),
                          Partition{file.spec_id, file.partition});
}

bool PartitionSet::MayBeIn(const ManifestFile& manifest, const ManifestSet& manifests) const {
  if (partitions_.empty()) return false;
  const auto ranges = manifests.PartitionsOf(manifest).Ranges(manifest);
  return std::ranges::any_of(partitions_, [&](const auto& entry) {
    const Partition& partition = entry.second;
    return partition.spec_id == manifest.spec_id &&
           (!ranges || std::ranges::equal(*ranges, partition.values, MayHold));
  });
}

}  // namespace lochan::iceberg
