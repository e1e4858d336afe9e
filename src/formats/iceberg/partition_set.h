// Some partitions of a table, for finding the manifests that may list their files. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "formats/iceberg/manifest_set.h"

namespace lochan::iceberg {

class PartitionSet {
 public:
  void Add(const DataFile& file);
  std::size_t Size() const { return partitions_.size(); }
  bool MayBeIn(const ManifestFile& manifest, const ManifestSet& manifests) const;

 private:
  struct Partition {
    std::int32_t spec_id = 0;
    PartitionValues values;
  };

  std::unordered_map<std::string, Partition> partitions_;
};

}  // namespace lochan::iceberg
