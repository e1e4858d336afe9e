#include "formats/iceberg/difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "formats/iceberg/delete_index.h"
#include "formats/iceberg/partition_set.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/summary.h"

namespace lochan::iceberg {
namespace {

// Chooses the manifests that `manifests` does not have.
ManifestChoice AbsentFrom(const ManifestSet& manifests) {
  std::unordered_set<std::string_view> paths;
  for (const ManifestFile& manifest : manifests.All()) paths.insert(manifest.path);
  return [paths = std::move(paths)](const ManifestFile& manifest) { return !paths.contains(manifest.path); };
}

// A file that was removed and added again is another file: other deletes apply to it.
std::string Identity(const ManifestEntry& entry) {
  return fmt::format("{} {} {}", entry.sequence_number, entry.vector ? entry.vector->offset : 0,
                     entry.file.key);
}

// The entries that only one of the snapshots has.
struct Unmatched {
  std::vector<ManifestEntry> gone;
  std::vector<ManifestEntry> come;
};

Unmatched UnmatchedEntries(const ManifestSet& earlier, const ManifestSet& later) {
  const ManifestChoice is_gone = AbsentFrom(later);
  std::unordered_multiset<std::string> waiting;
  earlier.VisitLive({.wants_manifest = is_gone},
                    [&](const ManifestEntry& entry) { waiting.insert(Identity(entry)); });
  const auto take_match = [&](const ManifestEntry& entry) {
    return !waiting.extract(Identity(entry)).empty();
  };
  Unmatched entries;
  later.VisitLive({AbsentFrom(earlier), AllLeaves(later.GetSchema())}, [&](ManifestEntry entry) {
    if (!take_match(entry)) entries.come.push_back(std::move(entry));
  });
  if (waiting.empty()) return entries;
  earlier.VisitLive({is_gone, AllLeaves(earlier.GetSchema())}, [&](ManifestEntry entry) {
    if (take_match(entry)) entries.gone.push_back(std::move(entry));
  });
  return entries;
}

std::set<std::pair<std::string_view, std::int64_t>> DeletesOf(const ScanTask& task) {
  std::set<std::pair<std::string_view, std::int64_t>> deletes;
  for (const auto& file : task.deletes) deletes.emplace(file->file.key, file->offset);
  return deletes;
}

class Comparison {
 public:
  Comparison(const IcebergSnapshot& earlier, const IcebergSnapshot& later)
      : later_(later.Manifests()),
        before_(earlier.Manifests(), *earlier.Metadata(), AnyManifest),
        after_(later_, *later.Metadata(), AnyManifest) {
    // Statistics are read with the later types, by which the earlier index cannot always judge.
    if (earlier.SchemaId() == later.SchemaId()) key_columns_ = after_.WithKeyColumns({});
    Unmatched entries = UnmatchedEntries(earlier.Manifests(), later_);
    for (ManifestEntry& entry : entries.come) {
      if (entry.content == Content::kData) added_.insert(Identity(entry));
      Take(std::move(entry), after_, difference_.added);
    }
    for (ManifestEntry& entry : entries.gone) Take(std::move(entry), before_, difference_.removed);
  }

  Difference Finish() {
    const auto may_be_altered = [&](const ManifestFile& manifest) {
      return !manifest.holds_deletes &&
             (has_equality_deletes_ || altered_partitions_.MayBeIn(manifest, later_));
    };
    later_.VisitLive({may_be_altered, key_columns_}, [&](const ManifestEntry& entry) {
      if (added_.contains(Identity(entry))) return;
      AlteredTask task{before_.TaskOf(entry), after_.TaskOf(entry)};
      if (DeletesOf(task.before) != DeletesOf(task.after)) difference_.altered.push_back(std::move(task));
    });
    return std::move(difference_);
  }

 private:
  void Take(ManifestEntry entry, const DeleteIndex& deletes, std::vector<ScanTask>& tasks) {
    if (entry.content == Content::kData) {
      tasks.push_back(deletes.TaskOf(std::move(entry)));
      return;
    }
    has_equality_deletes_ |= entry.content == Content::kEqualityDeletes;  // They may be for all partitions.
    altered_partitions_.Add(entry.file);
  }

  const ManifestSet& later_;
  const DeleteIndex before_;
  const DeleteIndex after_;
  StatsColumns key_columns_;
  std::unordered_set<std::string> added_;
  PartitionSet altered_partitions_;
  bool has_equality_deletes_ = false;
  Difference difference_;
};

}  // namespace

Difference DifferenceBetween(const IcebergSnapshot& earlier, const IcebergSnapshot& later) {
  return Comparison(earlier, later).Finish();
}

std::optional<Difference> AppendedBy(const IcebergSnapshot& snapshot) {
  if (ValueOf(SummaryOf(*snapshot.Info()), kOperationKey) != "append") return std::nullopt;
  const std::int64_t id = snapshot.Info()->id;
  const ManifestSet& manifests = snapshot.Manifests();
  const auto is_new = [&](const ManifestFile& manifest) {
    return !manifest.holds_deletes && manifest.added_snapshot_id == id;
  };
  Difference difference;
  manifests.VisitLive({is_new, AllLeaves(manifests.GetSchema())}, [&](ManifestEntry entry) {
    if (entry.snapshot_id == id) difference.added.push_back({std::move(entry.file)});
  });
  return difference;
}

}  // namespace lochan::iceberg
