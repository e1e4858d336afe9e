// The manifests of one snapshot, read through one schema. Immutable, and thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/iceberg/manifest_reader.h"
#include "formats/iceberg/table_files.h"

namespace lochan::iceberg {

using ManifestChoice = std::function<bool(const ManifestFile&)>;
inline bool AnyManifest(const ManifestFile& /*manifest*/) { return true; }

struct EntryRequest {
  ManifestChoice wants_manifest;
  StatsColumns columns = {};
  // Files that it rules out are passed over. Null for no filter.
  const Predicate* filter = nullptr;
  // Whether those with the status `deleted` count as live.
  bool wants_deleted = false;
};

class ManifestSet {
 public:
  // Reads the manifest list. A null `snapshot` has no manifests. `schema` must outlive this.
  ManifestSet(TableFiles files, const TableMetadata& metadata, const SnapshotInfo* snapshot,
              const Schema& schema);

  const Schema& GetSchema() const { return schema_; }
  // Oldest first, each with its tallies.
  const std::vector<ManifestFile>& All() const { return manifests_; }
  const PartitionCodec& PartitionsOf(const ManifestFile& manifest) const {
    return codecs_.at(manifest.spec_id);
  }

  // Streams live entries in order, one call at a time, each with its location. Manifests are decoded on all
  // cores, a bounded batch at a time.
  void VisitLive(const EntryRequest& request, const std::function<void(ManifestEntry)>& visit) const;

  // The live entries of one manifest, and the file that they point into.
  struct Contents {
    std::shared_ptr<const avro::File> file;
    std::vector<ManifestEntry> entries = {};
  };
  Contents ReadLive(const ManifestFile& manifest, const EntryRequest& request) const;
  // Brings the manifests into the cache, if they are few and small.
  void FetchAhead() const;

 private:
  void ReadList(const SnapshotInfo& snapshot);
  void DescribeListed(const SnapshotInfo& snapshot);
  void CountEntries(ManifestFile& manifest) const;

  TableFiles files_;
  const Schema& schema_;
  std::vector<ManifestFile> manifests_;
  std::map<std::int32_t, PartitionCodec> codecs_;
};

}  // namespace lochan::iceberg
