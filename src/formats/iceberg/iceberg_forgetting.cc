#include "formats/iceberg/iceberg_forgetting.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "formats/iceberg/difference.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/summary.h"
#include "storage/location.h"
#include "table/schema_evolution.h"

namespace lochan::iceberg {
namespace {

// Reads each manifest once, however many snapshots have it.
class EntryWalk {
 public:
  EntryWalk(const IcebergSnapshot& columns, StatsColumns stats)
      : columns_(columns), stats_(std::move(stats)) {}

  void Visit(const SnapshotInfo& snapshot, const std::function<void(ManifestEntry)>& visit) {
    const ManifestSet manifests(columns_.Files(), *columns_.Metadata(), &snapshot,
                                columns_.Definition().schema);
    const auto is_new = [&](const ManifestFile& manifest) { return read_.insert(manifest.path).second; };
    manifests.VisitLive({.wants_manifest = is_new, .columns = stats_, .wants_deleted = true}, visit);
  }

 private:
  const IcebergSnapshot& columns_;
  const StatsColumns stats_;
  Locations read_;
};

// Equality deletes hold values. Those by position hold the paths of data files, and may hold their rows.
Locations TellingDeletes(const IcebergSnapshot& state, const Locations& files) {
  Locations keys;
  Locations partitions;
  std::vector<ManifestEntry> deletes;
  EntryWalk walk(state, {});
  for (const auto& snapshot : state.Metadata()->snapshots) {
    walk.Visit(*snapshot, [&](ManifestEntry entry) {
      if (entry.content != Content::kData) {
        deletes.push_back(std::move(entry));
      } else if (files.contains(entry.file.location)) {
        keys.insert(entry.file.key);
        partitions.insert(PartitionKey(entry.file.spec_id, entry.file.partition));
      }
    });
  }
  Locations telling;
  for (const ManifestEntry& entry : deletes) {
    const DataFile& file = entry.file;
    const bool is_for_one = entry.referenced_data_file
                                ? keys.contains(*entry.referenced_data_file)
                                : partitions.contains(PartitionKey(file.spec_id, file.partition));
    if (is_for_one || entry.content == Content::kEqualityDeletes || files.contains(file.location))
      telling.insert(file.location);
  }
  return telling;
}

// Adds to `earlier` the files whose place the snapshot gave to one that is among those, or among `updated`.
void AddSources(const IcebergSnapshot& parent, const IcebergSnapshot& snapshot, const Locations& updated,
                Locations& earlier) {
  if (updated.empty() && earlier.empty()) return;
  const Difference difference = DifferenceBetween(parent, snapshot);
  const auto is_followed = [&](const ScanTask& task) {
    return updated.contains(task.file.location) || earlier.contains(task.file.location);
  };
  if (std::ranges::none_of(difference.added, is_followed)) return;
  for (const ScanTask& task : difference.removed) earlier.insert(task.file.location);
  for (const AlteredTask& task : difference.altered) earlier.insert(task.before.file.location);
}

}  // namespace

void IcebergForgetting::VisitMentions(const std::shared_ptr<const Snapshot>& state,
                                      const std::function<void(Mention)>& visit) const {
  const IcebergSnapshot& present = AsIceberg(*state);
  const TableMetadata& metadata = *present.Metadata();
  std::map<std::int32_t, std::vector<const SnapshotInfo*>> by_schema;
  for (const auto& snapshot : metadata.snapshots)
    by_schema[snapshot->schema_id.value_or(present.SchemaId())].push_back(snapshot.get());

  const Schema& schema = state->Definition().schema;
  EntryWalk under_present(present, AllLeaves(schema));
  for (const auto& [schema_id, snapshots] : by_schema) {
    const auto mention_all = [&](EntryWalk& walk, const std::shared_ptr<const Snapshot>& columns) {
      for (const SnapshotInfo* snapshot : snapshots) {  // NOLINT(modernize-type-traits): a false alarm.
        walk.Visit(*snapshot, [&](ManifestEntry entry) {
          visit({std::move(entry.file), RoleOf(entry.content), columns});
        });
      }
    };
    const auto past = std::make_shared<const IcebergSnapshot>(present.Files(), present.Metadata(),
                                                              VersionId{snapshots.front()->id});
    if (SharesColumns(past->Definition().schema, schema)) mention_all(under_present, state);
    if (KeepsEveryName(past->Definition().schema, schema)) continue;
    EntryWalk under_past(*past, AllLeaves(past->Definition().schema));
    mention_all(under_past, past);
  }
}

Locations IcebergForgetting::EarlierForms(const Snapshot& state, const Locations& files) const {
  const IcebergSnapshot& present = AsIceberg(state);
  const auto at = [&](std::int64_t id) {
    return IcebergSnapshot(present.Files(), present.Metadata(), VersionId{id});
  };
  std::vector<std::shared_ptr<const SnapshotInfo>> snapshots = present.Metadata()->snapshots;
  std::ranges::stable_sort(snapshots, std::greater(), &SnapshotInfo::sequence_number);
  const Locations none;
  Locations earlier;
  for (const auto& snapshot : snapshots) {
    if (!snapshot->parent_id) continue;
    const std::string operation(ValueOf(SummaryOf(*snapshot), kOperationKey));
    if (present.Metadata()->FindSnapshot(*snapshot->parent_id) == nullptr) {
      // Nothing tells any more why these rows were deleted.
      at(snapshot->id).Scan({}, [&](const ScanTask& task) {
        if (!task.deletes.empty()) earlier.insert(task.file.location);
      });
    } else if (operation != "append") {
      AddSources(at(*snapshot->parent_id), at(snapshot->id), operation == "replace" ? none : files, earlier);
    }
  }
  // A rewrite would only copy such a file.
  for (const auto& [name, ref] : present.Metadata()->refs) {
    if (earlier.empty()) break;
    at(ref.snapshot_id).Scan({}, [&](const ScanTask& task) {
      if (task.deletes.empty()) earlier.erase(task.file.location);
    });
  }
  return earlier;
}

Traces IcebergForgetting::TracesOf(const Snapshot& state, const Locations& files) const {
  const IcebergSnapshot& present = AsIceberg(state);
  const TableMetadata& metadata = *present.Metadata();
  Traces traces{.versions = {}, .delete_files = TellingDeletes(present, files)};
  const auto tells = [&](const ManifestEntry& entry) {
    return files.contains(entry.file.location) || traces.delete_files.contains(entry.file.location);
  };
  std::unordered_map<std::string, bool> manifest_tells;
  for (const auto& snapshot : metadata.snapshots) {
    const ManifestSet manifests(present.Files(), metadata, snapshot.get(), state.Definition().schema);
    for (const ManifestFile& manifest : manifests.All()) {
      const auto [known, is_new] = manifest_tells.try_emplace(manifest.path);
      if (is_new)
        known->second =
            std::ranges::any_of(manifests.ReadLive(manifest, {.wants_deleted = true}).entries, tells);
      if (known->second) traces.versions.insert(VersionId{snapshot->id});
    }
  }
  // These are worked out from earlier ones, and may list a partition that has gone.
  for (const StatisticsFile& file : metadata.partition_statistics) {
    if (metadata.FindSnapshot(file.snapshot_id) != nullptr)
      traces.versions.insert(VersionId{file.snapshot_id});
  }
  return traces;
}

// The summary of a snapshot may name partitions, and other engines put what they like there.
void IcebergForgetting::Forget(const Snapshot& state) const {
  const TableFiles& files = AsIceberg(state).Files();
  const TableMetadata& present = *AsIceberg(state).Metadata();
  const std::string folder = files.Locate(MetadataFolder(present.properties, present.location));
  std::unordered_set<std::int64_t> kept;
  for (const auto& snapshot : present.snapshots) kept.insert(snapshot->id);
  for (const MetadataLogEntry& entry : present.metadata_log) {
    const std::string location = files.Locate(entry.file);
    const std::shared_ptr<const TableMetadata> earlier =
        IsWithin(location, folder) ? files.FindMetadata(location) : nullptr;
    if (earlier &&
        !std::ranges::all_of(earlier->snapshots, [&](const auto& s) { return kept.contains(s->id); }))
      files.Store().Delete(location);
  }
}

}  // namespace lochan::iceberg
