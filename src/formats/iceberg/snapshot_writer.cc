#include "formats/iceberg/snapshot_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "codec/position_set.h"
#include "formats/iceberg/delete_writer.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/manifest_merge.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spent_deletes.h"
#include "formats/iceberg/summary.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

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

// Which entries of the parent a change takes away.
class Removals {
 public:
  Removals(const Change& change, const IcebergSnapshot& parent)
      : parent_(parent.Manifests()), is_rewrite_(change.operation == Operation::kCompact || change.forgets) {
    if (is_rewrite_) spent_.emplace(parent, change);
    for (const DataFile& file : change.removed) {
      removed_.insert(file.key);
      removed_from_.Add(file);
      changed_.insert(file.key);
      changed_in_.Add(file);
    }
    for (const DeletedRows& rows : change.deleted) {
      changed_.insert(rows.file.key);
      changed_in_.Add(rows.file);
    }
    not_found_ = removed_;
  }

  // Deletes from before the oldest data file apply to none.
  void SetOldestData(std::int64_t sequence_number) { oldest_data_ = sequence_number; }

  bool MayBeIn(const ManifestFile& manifest) const {
    if (!manifest.holds_deletes) return removed_from_.MayBeIn(manifest, parent_);
    return (spent_ && spent_->Count() > 0) || changed_in_.MayBeIn(manifest, parent_) ||
           (!removed_.empty() && manifest.min_sequence_number <= oldest_data_);
  }

  // Only a rewrite looks closely enough to see that a delete file for several data files is of no more use.
  bool Goes(const ManifestEntry& entry) const {
    if (entry.content == Content::kData) return removed_.contains(entry.file.key);
    if (spent_) return spent_->Holds(entry);
    if (entry.content == Content::kEqualityDeletes) return entry.sequence_number <= oldest_data_;
    return entry.sequence_number < oldest_data_ ||
           (entry.referenced_data_file && changed_.contains(*entry.referenced_data_file));
  }

  void Found(const ManifestEntry& entry) {
    if (not_found_.erase(entry.file.key) > 0 || entry.content != Content::kData || !is_rewrite_) return;
    throw Error(ErrorCode::kCorrupt, {.what = "the table lists a data file twice, so it cannot be rewritten",
                                      .where = entry.file.location,
                                      .next = "rewrite the table with INSERT OVERWRITE t SELECT * FROM t"});
  }

  void CheckAllFound() const {
    if (not_found_.empty()) return;
    throw Error(ErrorCode::kConflict, {.what = "a file that this statement removes is no longer in the table",
                                       .where = std::string(*not_found_.begin())});
  }

 private:
  const ManifestSet& parent_;
  const bool is_rewrite_;
  std::optional<SpentDeletes> spent_;
  std::unordered_set<std::string_view> removed_;
  std::unordered_set<std::string_view> changed_;
  std::unordered_set<std::string_view> not_found_;
  PartitionSet removed_from_;
  PartitionSet changed_in_;
  std::int64_t oldest_data_ = 0;
};

// A new file does not know its spec's number.
std::int32_t SpecIdOf(const DataFile& file, const TableMetadata& metadata) {
  if (!file.spec || *file.spec == metadata.SpecWithId(metadata.default_spec_id).fields)
    return metadata.default_spec_id;
  const auto spec = std::ranges::find(metadata.specs, *file.spec, &SpecInfo::fields);
  if (spec != metadata.specs.end()) return spec->id;
  throw Error(ErrorCode::kInvalid,
              {.what = "the file is not partitioned as the table is or ever was", .where = file.location});
}

class SnapshotWriter {
 public:
  SnapshotWriter(const TableMetadata& metadata, const Change& change, const Services& services,
                 AttemptFiles& files)
      : metadata_(metadata),
        change_(change),
        services_(services),
        files_(files),
        folder_(MetadataFolder(metadata.properties, metadata.location)),
        uuid_(services.ids.NewUuid()),
        snapshot_{.id = NewSnapshotId(metadata, services.ids),
                  .sequence_number = metadata.last_sequence_number + 1,
                  .timestamp_ms = NewTimestamp(metadata, services.clock),
                  .schema_id = metadata.current_schema_id},
        writer_(metadata, snapshot_, services.ids) {}

  void Inherit(const IcebergSnapshot& parent) {
    const ManifestSet& inherited = parent.Manifests();
    if (parent.Info() != nullptr) {
      snapshot_.parent_id = parent.Info()->id;
      summary_.Inherit(*parent.Info(), inherited);
    }
    Removals removals(change_, parent);
    std::vector<ManifestFile> kept;
    for (const bool of_deletes : {false, true}) {
      if (of_deletes) removals.SetOldestData(std::min(OldestIn(kept), OldestIn(manifests_)));
      for (const ManifestFile& manifest : inherited.All()) {
        // Deleted entries matter only to the snapshot that deleted them.
        if (manifest.holds_deletes != of_deletes || manifest.Live().files == 0) continue;
        const bool may_change = MustForget(manifest) || removals.MayBeIn(manifest);
        if (!may_change || !Filter(manifest, inherited, removals)) kept.push_back(manifest);
      }
    }
    removals.CheckAllFound();
    const std::size_t unmerged = kept.size();
    std::vector<NewManifest> merged = MergeSmallManifests(
        kept, inherited, metadata_, writer_, change_.merges_metadata ? Merging::kNow : Merging::kWhenDue);
    summary_.Merged(unmerged - kept.size(), merged.size());
    for (NewManifest& manifest : merged) Keep(std::move(manifest));
    std::ranges::move(kept, std::back_inserter(manifests_));
    std::ranges::stable_sort(manifests_, {}, &ManifestFile::min_sequence_number);
  }

  void AddFiles() {
    std::unordered_set<std::string_view> added;
    EntriesBySpec waiting;
    for (const DataFile& file : change_.added) {
      if (!change_.deleted.empty()) added.insert(file.location);
      ManifestEntry entry{.file = file};
      entry.file.spec_id = SpecIdOf(file, metadata_);
      Add(std::move(entry), waiting);
    }
    Flush(waiting);
    // A shared file of positions may turn out to have none for some of the files that it applies to.
    std::vector<DeletedRows> deleted = change_.deleted;
    std::erase_if(deleted, [](const DeletedRows& rows) { return rows.positions->Count() == 0; });
    for (ManifestEntry& entry : WriteDeletes(deleted, metadata_, services_, files_)) {
      if (added.contains(*entry.referenced_data_file)) entry.file.spec_id = SpecIdOf(entry.file, metadata_);
      Add(std::move(entry), waiting);
    }
    Flush(waiting);
  }

  SnapshotInfo Finish() {
    if (metadata_.HasLineage()) AssignRowIds();
    snapshot_.manifest_list = JoinLocation(folder_, fmt::format("snap-{}-1-{}.avro", snapshot_.id, uuid_));
    files_.Add(*snapshot_.manifest_list, WriteManifestList(manifests_, snapshot_, metadata_, services_.ids));
    return WithSummary(snapshot_, summary_.Finish(change_, metadata_.default_spec_id));
  }

 private:
  using EntriesBySpec = std::map<std::int32_t, std::vector<ManifestEntry>>;

  std::int64_t OldestIn(const std::vector<ManifestFile>& manifests) const {
    std::int64_t oldest = snapshot_.sequence_number;
    for (const ManifestFile& manifest : manifests) oldest = std::min(oldest, manifest.min_sequence_number);
    return oldest;
  }

  // Rewrites the manifest if it loses an entry, and returns whether it did.
  bool Filter(const ManifestFile& manifest, const ManifestSet& inherited, Removals& removals) {
    ManifestSet::Contents contents = inherited.ReadLive(manifest, {});
    const auto goes = [&](const ManifestEntry& entry) { return removals.Goes(entry); };
    if (!MustForget(manifest) && std::ranges::none_of(contents.entries, goes)) return false;
    for (const ManifestEntry& entry : contents.entries) {
      if (!goes(entry)) continue;
      removals.Found(entry);
      summary_.Removed(entry);
    }
    if (change_.forgets) std::erase_if(contents.entries, goes);
    if (contents.entries.empty()) return true;
    Keep(InFile(manifest.path, [&] {
      return change_.forgets ? writer_.Merge(manifest, {&contents, 1}, inherited.PartitionsOf(manifest))
                             : writer_.Filter(manifest, contents, inherited.PartitionsOf(manifest), goes);
    }));
    return true;
  }

  // A deleted entry keeps its file's bounds, and the summaries of its manifest cover it.
  bool MustForget(const ManifestFile& manifest) const {
    return change_.forgets && manifest.deleted.files > 0;
  }

  void Add(ManifestEntry entry, EntriesBySpec& waiting) {
    summary_.Added(entry);
    std::vector<ManifestEntry>& entries = waiting[entry.file.spec_id];
    entries.push_back(std::move(entry));
    if (entries.size() == kMaxFilesPerManifest) Keep(writer_.Add(std::exchange(entries, {})));
  }

  void Flush(EntriesBySpec& waiting) {
    for (const auto& [spec_id, entries] : std::exchange(waiting, {})) {
      if (!entries.empty()) Keep(writer_.Add(entries));
    }
  }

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
  const Services& services_;
  AttemptFiles& files_;
  const std::string folder_;
  const std::string uuid_;
  SnapshotInfo snapshot_;
  const ManifestWriter writer_;
  SummaryBuilder summary_;
  std::vector<ManifestFile> manifests_;
  int new_manifests_ = 0;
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
