#include "formats/iceberg/iceberg_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "formats/iceberg/difference.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/snapshot_files.h"
#include "formats/iceberg/summary.h"

namespace lochan::iceberg {
namespace {

Error NoVersionAt(std::int64_t time_ms, const TableMetadata& metadata) {
  const auto oldest = std::ranges::find_if(metadata.snapshot_log, [&](const SnapshotLogEntry& entry) {
    return metadata.FindSnapshot(entry.snapshot_id) != nullptr;
  });
  return {ErrorCode::kNotFound,
          {.what = fmt::format("the table has no version as of {}", InstantText(time_ms)),
           .where = metadata.location,
           .next = oldest == metadata.snapshot_log.end()
                       ? "its snapshot log is empty; VERSION AS OF reads any snapshot that it has"
                       : fmt::format("the oldest version that a time can find is {}, of {}{}",
                                     oldest->snapshot_id, InstantText(oldest->timestamp_ms),
                                     metadata.HasLostSnapshots()
                                         ? "; those just before it have expired or been vacuumed"
                                         : "")}};
}

VersionInfo Describe(const SnapshotInfo& snapshot, const TableFiles& files) {
  VersionInfo version{
      .id = VersionId{snapshot.id}, .committed_ms = snapshot.timestamp_ms, .summary = SummaryOf(snapshot)};
  if (snapshot.parent_id) version.parent = VersionId{*snapshot.parent_id};
  if (snapshot.manifest_list) version.manifest_list = files.Locate(*snapshot.manifest_list);
  // Version 1 need not say. An overwrite may have done anything.
  const auto operation = version.summary.extract(kOperationKey);
  version.operation = operation ? operation.mapped() : "overwrite";
  return version;
}

}  // namespace

// Version 1 need not have a UUID.
IcebergTable::IcebergTable(const Format& format, TableFiles files, const TableMetadata& metadata,
                           std::string location)
    : format_(format),
      files_(std::move(files)),
      location_(std::move(location)),
      uuid_(metadata.uuid.empty() ? location_ : metadata.uuid) {}

std::shared_ptr<const Snapshot> IcebergTable::Latest() {
  std::shared_ptr<const TableMetadata> metadata = CurrentMetadata();
  const std::scoped_lock lock(mutex_);
  if (!latest_ || latest_->Metadata() != metadata) {
    latest_ = std::make_shared<const IcebergSnapshot>(files_, std::move(metadata));
  }
  return latest_;
}

std::shared_ptr<const Snapshot> IcebergTable::LatestOnBranchOf(const Snapshot& base) {
  const Destination& destination = AsIceberg(base).GetDestination();
  if (destination.branch == kMainBranch && !destination.staged_id && !destination.keeps_columns)
    return Latest();
  std::shared_ptr<const TableMetadata> metadata = CurrentMetadata();
  const auto ref = metadata->refs.find(destination.branch);
  if (ref == metadata->refs.end() ? AsIceberg(base).Metadata()->refs.contains(destination.branch)
                                  : !ref->second.IsBranch() && !destination.keeps_columns) {
    throw Error(ErrorCode::kConflict,
                {.what = fmt::format("conflict: '{}' is no longer a branch", destination.branch),
                 .where = location_});
  }
  return std::make_shared<const IcebergSnapshot>(files_, std::move(metadata), destination);
}

std::shared_ptr<const Snapshot> IcebergTable::AtVersion(VersionId version) {
  return std::make_shared<const IcebergSnapshot>(files_, CurrentMetadata(), version);
}

// By the log, not the snapshots' own times, so that a rollback counts from when it was made.
std::shared_ptr<const Snapshot> IcebergTable::AtTime(std::int64_t time_ms) {
  std::shared_ptr<const TableMetadata> metadata = CurrentMetadata();
  std::optional<std::int64_t> id;
  for (const SnapshotLogEntry& entry : metadata->snapshot_log) {
    if (entry.timestamp_ms <= time_ms) id = entry.snapshot_id;
  }
  if (!id || metadata->FindSnapshot(*id) == nullptr) throw NoVersionAt(time_ms, *metadata);
  return std::make_shared<const IcebergSnapshot>(files_, std::move(metadata), VersionId{*id});
}

std::vector<VersionInfo> IcebergTable::History() {
  const std::shared_ptr<const TableMetadata> metadata = CurrentMetadata();
  std::vector<std::shared_ptr<const SnapshotInfo>> snapshots = metadata->snapshots;
  std::ranges::stable_sort(snapshots, {},
                           [](const auto& s) { return std::pair(s->sequence_number, s->timestamp_ms); });
  std::vector<VersionInfo> history;
  history.reserve(snapshots.size());
  for (const auto& snapshot : snapshots) {
    history.push_back(InFile(metadata->file, [&] { return Describe(*snapshot, files_); }));
  }
  return history;
}

void IcebergTable::VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) {
  const std::shared_ptr<const TableMetadata>& metadata = AsIceberg(newest).Metadata();
  if (metadata->file.empty()) return;
  std::set<VersionId> heads;
  std::set<VersionId> earlier;
  for (const auto& [name, ref] : metadata->refs) heads.insert(VersionId{ref.snapshot_id});
  for (const auto& snapshot : metadata->snapshots) {
    if (!heads.contains(VersionId{snapshot->id})) earlier.insert(VersionId{snapshot->id});
  }
  const auto walk = [&](const std::set<VersionId>& versions, KeptFile::Need need) {
    const auto visit_reached = [&](const ReachedFile& file) {
      visit({.location = file.location,
             .size_bytes = file.size_bytes,
             .need = need,
             .is_parsed = file.role == FileRole::kManifest});
    };
    VisitReachable(*FilesOfSnapshots(files_, metadata, [&](VersionId id) { return versions.contains(id); }),
                   visit_reached, Cancellation());
  };
  walk(heads, KeptFile::Need::kAlways);
  std::erase_if(earlier, [&](VersionId id) {
    const std::optional<std::string>& list = metadata->FindSnapshot(fmt::underlying(id))->manifest_list;
    const bool is_lost = list && !files_.Store().Stat(files_.Locate(*list));
    if (is_lost) visit({.location = files_.Locate(*list), .need = KeptFile::Need::kForHistory});
    return is_lost;
  });
  walk(earlier, KeptFile::Need::kForHistory);
  if (const std::string hint = VersionHintLocation(location_); files_.Store().Stat(hint))
    visit({.location = hint, .need = KeptFile::Need::kHint});
  VisitMetadataFiles(metadata, visit);
}

std::optional<Difference> IcebergTable::Diff(const Snapshot& from, const Snapshot& to) {
  const IcebergSnapshot& earlier = AsIceberg(from);
  const IcebergSnapshot& later = AsIceberg(to);
  // The manifests of an expired snapshot may be gone.
  if (earlier.Info() != nullptr && later.Metadata()->FindSnapshot(earlier.Info()->id) == nullptr)
    return std::nullopt;
  return DifferenceBetween(earlier, later);
}

std::optional<Difference> IcebergTable::ChangesOf(const Snapshot& state, VersionId version) const {
  const std::shared_ptr<const Snapshot> rows = RowsOf(state, version);
  const IcebergSnapshot& snapshot = AsIceberg(*rows);
  const std::optional<std::int64_t> parent = snapshot.Info()->parent_id;
  if (parent && snapshot.Metadata()->FindSnapshot(*parent) == nullptr) return AppendedBy(snapshot);
  return DifferenceBetween(
      AsIceberg(*RowsOf(state, parent ? std::optional(VersionId{*parent}) : std::nullopt)), snapshot);
}

// A snapshot may have expired since, and a commit without one puts its id in place of the last such commit's.
// So earlier files are searched, back to one that has lost nothing since `base`.
bool IcebergTable::HasCommit(const Snapshot& base, const std::string& commit_id) {
  const TableMetadata& start = *AsIceberg(base).Metadata();
  std::set<std::string> followed;
  for (auto metadata = CurrentMetadata(); followed.insert(metadata->file).second;) {
    std::int64_t unseen = metadata->last_sequence_number - start.last_sequence_number;
    for (const auto& snapshot : metadata->snapshots) {
      if (snapshot->sequence_number <= start.last_sequence_number) continue;
      if (ValueOf(SummaryOf(*snapshot), kCommitIdKey) == commit_id) return true;
      --unseen;
    }
    const std::string_view last_id = ValueOf(metadata->properties, kCommitIdKey);
    const bool is_unaltered = last_id == ValueOf(start.properties, kCommitIdKey);
    if (!is_unaltered && last_id == commit_id) return true;
    if (unseen <= 0 && (is_unaltered || metadata->metadata_log.empty())) return false;
    if (metadata->metadata_log.empty()) break;
    metadata = files_.ReadMetadata(files_.Locate(metadata->metadata_log.back().file));
  }
  throw Error(ErrorCode::kNotFound,
              {.what = "the history that would show the commit has expired", .where = location_});
}

std::shared_ptr<const TableMetadata> IcebergTable::CurrentMetadata() {
  std::shared_ptr<const TableMetadata> metadata = FindMetadata();
  if (IsThisTable(metadata.get())) return metadata;
  throw Error(ErrorCode::kConflict,
              {.what = metadata ? "another table has taken the place of this one since it was opened"
                                : "the table was dropped or renamed since it was opened",
               .where = location_});
}

bool IcebergTable::IsThisTable(const TableMetadata* metadata) const {
  return metadata != nullptr && (metadata->uuid == uuid_ || metadata->uuid.empty());
}

// A log is cut short, but its oldest file has a log of its own.
void IcebergTable::VisitMetadataFiles(std::shared_ptr<const TableMetadata> metadata,
                                      const KeptFileVisitor& visit) const {
  visit({metadata->file});
  std::set<std::string> followed;
  while (metadata && !metadata->metadata_log.empty() && followed.insert(metadata->file).second) {
    const auto need = followed.size() == 1 ? KeptFile::Need::kNone : KeptFile::Need::kSpent;
    std::shared_ptr<const TableMetadata> oldest =
        files_.FindMetadata(files_.Locate(metadata->metadata_log.front().file));
    for (const MetadataLogEntry& entry : metadata->metadata_log)
      visit({.location = files_.Locate(entry.file), .need = need});
    metadata = std::move(oldest);
  }
}

}  // namespace lochan::iceberg
