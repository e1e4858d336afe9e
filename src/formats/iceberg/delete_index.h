// Finds the delete files that apply to a data file, by the rules of the spec's "Scan Planning". Immutable.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/iceberg/manifest_set.h"

namespace lochan::iceberg {

class DeleteIndex {
 public:
  // Reads the delete manifests that `wants_manifest` chooses.
  DeleteIndex(const ManifestSet& manifests, const ManifestChoice& wants_manifest);

  std::vector<const ManifestEntry*> DeletesFor(const ManifestEntry& data) const;

 private:
  std::vector<ManifestEntry> global_;
  std::unordered_map<std::string, std::vector<ManifestEntry>> by_partition_;
};

}  // namespace lochan::iceberg
