// Merges small manifests, so that a manifest list stays short however many commits there have been.
#pragma once

#include <vector>

#include "formats/iceberg/manifest_writer.h"

namespace lochan::iceberg {

// `kept` are those of `manifests` that a new snapshot takes over as they are. Once there are
// commit.manifest.min-count-to-merge small ones of a kind, takes them out of `kept` and returns what stands
// for them.
std::vector<NewManifest> MergeSmallManifests(std::vector<ManifestFile>& kept, const ManifestSet& manifests,
                                             const TableMetadata& metadata, const ManifestWriter& writer);

}  // namespace lochan::iceberg
