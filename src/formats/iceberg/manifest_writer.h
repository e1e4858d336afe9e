// Encodes the manifests of a new snapshot. Thread-safe.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "base/ids.h"
#include "formats/iceberg/manifest_set.h"

namespace lochan::iceberg {

// Keeps a manifest cheap to rewrite, and gives every core some to decode.
inline constexpr std::size_t kMaxFilesPerManifest = 5'000;

struct NewManifest {
  ManifestFile description;  // With no path yet.
  std::string bytes;
};

class ManifestWriter {
 public:
  // Borrows its arguments. `metadata` has the definition that the table will have.
  ManifestWriter(const TableMetadata& metadata, const SnapshotInfo& snapshot, IdSource& ids)
      : metadata_(metadata), snapshot_(snapshot), ids_(ids) {}

  // The files are of one spec, and either all hold data or all hold deletes.
  NewManifest Add(std::span<const ManifestEntry> entries) const;
  // A copy of a manifest that deletes the entries that `goes` chooses.
  NewManifest Filter(const ManifestFile& manifest, const ManifestSet::Contents& contents,
                     const PartitionCodec& partitions,
                     const std::function<bool(const ManifestEntry&)>& goes) const;
  // One manifest for the live entries of several, which are of the same kind as `first` and declare the same
  // fields.
  NewManifest Merge(const ManifestFile& first, std::span<const ManifestSet::Contents> all,
                    const PartitionCodec& partitions) const;

 private:
  const TableMetadata& metadata_;
  const SnapshotInfo& snapshot_;
  IdSource& ids_;
};

}  // namespace lochan::iceberg
