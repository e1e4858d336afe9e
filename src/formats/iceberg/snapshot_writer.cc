#include "formats/iceberg/snapshot_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/manifest_writer.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/summary.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

// Keeps a manifest cheap to rewrite, and gives every core some to decode.
constexpr std::size_t kMaxFilesPerManifest = 5'000;

std::int64_t NewSnapshotId(const TableMetadata& metadata, IdSource& ids) {
  while (true) {
    const auto id = static_cast<std::int64_t>(ids.Next() >> 1);
    if (id != 0 && metadata.FindSnapshot(id) == nullptr) return id;
  }
}

// Later than all that came before, even if the clock was set back.
std::int64_t NewTimestamp(const TableMetadata& metadata, Clock& clock) {
  std::int64_t time_ms = clock.NowMs();
  for (const auto& snapshot : metadata.snapshots) time_ms = std::max(time_ms, snapshot->timestamp_ms + 1);
  for (const SnapshotLogEntry& entry : metadata.snapshot_log)
    time_ms = std::max(time_ms, entry.timestamp_ms + 1);
  return time_ms;
}

bool MayHold(const PartitionRange& range, const Value& value) {
  return IsNull(value) || IsNan(value) || !range.lower || !range.upper ||
         (Compare(*range.lower, value) <= 0 && Compare(value, *range.upper) <= 0);
}

// The files that a change removes.
class Removals {
 public:
  explicit Removals(const std::vector<DataFile>& files) {
    std::unordered_set<std::string> partitions;
    for (const DataFile& file : files) {
      paths_.insert(file.key);
      if (partitions.insert(PartitionKey(file.spec_id, file.partition)).second)
        one_per_partition_.push_back(&file);
    }
    not_found_ = paths_;
  }

  const std::unordered_set<std::string_view>& Paths() const { return paths_; }

  bool MayBeIn(const ManifestFile& manifest, const PartitionCodec& partitions) const {
    if (paths_.empty()) return false;
    const std::vector<PartitionRange> ranges =
        partitions.Ranges(manifest).value_or(std::vector<PartitionRange>());
    return std::ranges::any_of(one_per_partition_, [&](const DataFile* file) {
      return file->spec_id == manifest.spec_id &&
             (ranges.empty() || std::ranges::equal(ranges, file->partition, MayHold));
    });
  }

  // Whether any is among `entries`.
  bool FindIn(const std::vector<ManifestEntry>& entries) {
    bool found = false;
    for (const ManifestEntry& entry : entries) {
      if (!paths_.contains(entry.file.key)) continue;
      not_found_.erase(entry.file.key);
      found = true;
    }
    return found;
  }

  void CheckAllFound() const {
    if (not_found_.empty()) return;
    throw Error(ErrorCode::kConflict, {.what = "a file that this statement removes is no longer in the table",
                                       .where = std::string(*not_found_.begin())});
  }

 private:
  std::unordered_set<std::string_view> paths_;
  std::unordered_set<std::string_view> not_found_;
  std::vector<const DataFile*> one_per_partition_;
};

class SnapshotWriter {
 public:
  SnapshotWriter(const TableMetadata& metadata, const Change& change, const Services& services,
                 AttemptFiles& files)
      : metadata_(metadata),
        change_(change),
        ids_(services.ids),
        files_(files),
        folder_(MetadataFolder(metadata.properties, metadata.location)),
        uuid_(services.ids.NewUuid()),
        snapshot_{.id = NewSnapshotId(metadata, services.ids),
                  .sequence_number = metadata.last_sequence_number + 1,
                  .timestamp_ms = NewTimestamp(metadata, services.clock),
                  .schema_id = metadata.current_schema_id} {}

  void Inherit(const IcebergSnapshot& parent) {
    if (parent.Info() != nullptr) snapshot_.parent_id = parent.Info()->id;
    total_bytes_ = parent.Totals().bytes - BytesOf(change_.removed);
    const ManifestSet& inherited = parent.Manifests();
    Removals removals(change_.removed);
    for (const ManifestFile& manifest : inherited.All()) {
      // Deleted entries matter only to the snapshot that deleted them.
      if (manifest.Live().files == 0) continue;
      const ManifestSet::Contents contents = removals.MayBeIn(manifest, inherited.PartitionsOf(manifest))
                                                 ? inherited.ReadLive(manifest, {})
                                                 : ManifestSet::Contents();
      if (removals.FindIn(contents.entries)) {
        Keep(InFile(manifest.path, [&] {
          return RewriteManifest(*contents.file, manifest, contents.entries, removals.Paths(), snapshot_,
                                 ids_);
        }));
      } else {
        manifests_.push_back(manifest);
      }
    }
    removals.CheckAllFound();
  }

  void AddFiles() {
    total_bytes_ += BytesOf(change_.added);
    for (std::span<const DataFile> rest = change_.added; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kMaxFilesPerManifest);
      Keep(WriteAddedManifest(rest.first(count), metadata_, snapshot_, ids_));
      rest = rest.subspan(count);
    }
  }

  SnapshotInfo Finish() {
    if (metadata_.HasLineage()) AssignRowIds();
    snapshot_.manifest_list = JoinLocation(folder_, fmt::format("snap-{}-1-{}.avro", snapshot_.id, uuid_));
    files_.Add(*snapshot_.manifest_list,
               WriteManifestList(manifests_, snapshot_, metadata_.format_version, ids_));
    return WithSummary(snapshot_,
                       Summarize(change_, metadata_.default_spec_id, TallyOf(manifests_), total_bytes_));
  }

 private:
  void AssignRowIds() {
    snapshot_.first_row_id = metadata_.next_row_id;
    for (ManifestFile& manifest : manifests_) {
      if (manifest.holds_deletes || manifest.first_row_id) continue;
      manifest.first_row_id = metadata_.next_row_id + snapshot_.added_rows;
      snapshot_.added_rows += manifest.Live().rows;
    }
  }

  void Keep(NewManifest manifest) {
    manifest.description.path = JoinLocation(folder_, fmt::format("{}-m{}.avro", uuid_, new_manifests_++));
    files_.Add(manifest.description.path, std::move(manifest.bytes));
    manifests_.push_back(std::move(manifest.description));
  }

  const TableMetadata& metadata_;
  const Change& change_;
  IdSource& ids_;
  AttemptFiles& files_;
  const std::string folder_;
  const std::string uuid_;
  SnapshotInfo snapshot_;
  std::vector<ManifestFile> manifests_;
  int new_manifests_ = 0;
  std::int64_t total_bytes_ = 0;
};

}  // namespace

SnapshotInfo WriteSnapshot(const IcebergSnapshot* parent, const TableMetadata& metadata, const Change& change,
                           const Services& services, AttemptFiles& files) {
  SnapshotWriter writer(metadata, change, services, files);
  if (parent != nullptr) writer.Inherit(*parent);
  writer.AddFiles();
  return writer.Finish();
}

}  // namespace lochan::iceberg
