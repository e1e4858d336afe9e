// Merges small manifests, so that a manifest list stays short however many commits there have been.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/iceberg/manifest_writer.h"

namespace lochan::iceberg {

enum class Merging : std::uint8_t {
  kWhenDue,  // Once there are commit.manifest.min-count-to-merge small ones of a kind.
  kNow,
};

// `kept` are those of `manifests` that a new snapshot takes over as they are. Takes small ones out of `kept`,
// and returns what stands for them.
std::vector<NewManifest> MergeSmallManifests(std::vector<ManifestFile>& kept, const ManifestSet& manifests,
                                             const TableMetadata& metadata, const ManifestWriter& writer,
                                             Merging when);
// Those that have another of their kind to be merged with.
std::int64_t CountSmallManifests(const std::vector<ManifestFile>& manifests, const TableMetadata& metadata);

}  // namespace lochan::iceberg
