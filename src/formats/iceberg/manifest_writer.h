// Encodes the manifests of a new snapshot. Thread-safe.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/ids.h"
#include "codec/avro_file.h"
#include "formats/iceberg/manifest_list.h"
#include "formats/iceberg/manifest_reader.h"
#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

struct NewManifest {
  ManifestFile description;  // With no path yet.
  std::string bytes;
};

// Adds `files`, which are of the current schema and default spec of `metadata`.
NewManifest WriteAddedManifest(std::span<const DataFile> files, const TableMetadata& metadata,
                               const SnapshotInfo& snapshot, IdSource& ids);

// A copy of the manifest `source`, whose live entries are `entries`, that deletes the files with these paths.
// What an entry says of its file is copied without being understood, so none of it is lost.
NewManifest RewriteManifest(const avro::File& source, const ManifestFile& description,
                            const std::vector<ManifestEntry>& entries,
                            const std::unordered_set<std::string_view>& paths, const SnapshotInfo& snapshot,
                            IdSource& ids);

}  // namespace lochan::iceberg
