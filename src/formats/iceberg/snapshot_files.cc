#include "formats/iceberg/snapshot_files.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/manifest_set.h"

namespace lochan::iceberg {
namespace {

constexpr std::size_t kBatchFilesPerThread = 4;

// Reads on many threads, a batch at a time, and uses the results on this one.
template <typename Read, typename Use>
void ReadInBatches(ObjectStore& store, std::span<const std::string> files, const Read& read, const Use& use) {
  while (!files.empty()) {
    const std::size_t threads = store.Concurrency(files.front());
    std::vector<decltype(read(files.front()))> results(
        std::min(files.size(), kBatchFilesPerThread * threads));
    ParallelFor(results.size(), [&](std::size_t i) { results[i] = read(files[i]); }, threads);
    std::ranges::for_each(results, use);
    files = files.subspan(results.size());
  }
}

class SnapshotFiles final : public FileGraph {
 public:
  SnapshotFiles(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                const std::function<bool(VersionId)>& is_chosen)
      : files_(std::move(files)), metadata_(std::move(metadata)) {
    for (const auto& snapshot : metadata_->snapshots) {
      if (is_chosen(VersionId{snapshot->id})) snapshots_.push_back(snapshot.get());
    }
    for (const auto* statistics : {&metadata_->statistics, &metadata_->partition_statistics}) {
      for (const StatisticsFile& file : *statistics) {
        if (is_chosen(VersionId{file.snapshot_id})) statistics_.push_back(&file);
      }
    }
  }

  void VisitRoots(const FileVisitor& visit) override {
    for (const SnapshotInfo* snapshot : snapshots_) {
      if (snapshot->manifest_list) {
        visit({lists_.emplace(files_.Locate(*snapshot->manifest_list), snapshot).first->first,
               FileRole::kManifestList});
      } else {
        VisitManifests(ManifestsOf(*snapshot), visit);
      }
    }
    for (const StatisticsFile* file : statistics_) {
      visit({files_.Locate(file->path), FileRole::kStatistics,
             file->size_bytes > 0 ? std::optional(file->size_bytes) : std::nullopt});
    }
  }

  void VisitListed(std::span<const std::string> files, FileRole role, const FileVisitor& visit) override {
    if (role == FileRole::kManifestList) {
      ReadInBatches(
          files_.Store(), files, [&](const std::string& list) { return ManifestsOf(*lists_.at(list)); },
          [&](const std::shared_ptr<const ManifestSet>& manifests) { VisitManifests(manifests, visit); });
      return;
    }
    ReadInBatches(
        files_.Store(), files, [&](const std::string& manifest) { return LiveEntries(manifest); },
        [&](const std::vector<ManifestEntry>& entries) {
          for (const ManifestEntry& entry : entries)
            visit({entry.file.location, RoleOf(entry.content), entry.file.size_bytes});
        });
  }

 private:
  std::shared_ptr<const ManifestSet> ManifestsOf(const SnapshotInfo& snapshot) const {
    return std::make_shared<const ManifestSet>(files_, *metadata_, &snapshot, no_columns_);
  }

  void VisitManifests(const std::shared_ptr<const ManifestSet>& manifests, const FileVisitor& visit) {
    for (const ManifestFile& manifest : manifests->All()) {
      const auto [known, is_new] = manifests_.try_emplace(files_.Locate(manifest.path), manifest);
      if (!is_new) continue;
      readers_.try_emplace(manifest.spec_id, manifests);
      visit({known->first, FileRole::kManifest, manifest.length});
    }
  }

  std::vector<ManifestEntry> LiveEntries(const std::string& location) const {
    const ManifestFile& manifest = manifests_.at(location);
    std::vector<ManifestEntry> entries = readers_.at(manifest.spec_id)->ReadLive(manifest, {}).entries;
    // An Avro file that was cut between two blocks is still a sound one.
    if (std::ssize(entries) < manifest.Live().files)
      throw Damaged("a manifest has fewer files than its list says").At(location);
    return entries;
  }

  const TableFiles files_;
  const std::shared_ptr<const TableMetadata> metadata_;
  const Schema no_columns_ = {};  // Only paths are wanted.
  std::vector<const SnapshotInfo*> snapshots_;
  std::vector<const StatisticsFile*> statistics_;
  // By location.
  std::unordered_map<std::string, const SnapshotInfo*> lists_;
  std::unordered_map<std::string, ManifestFile> manifests_;
  // For each spec, a set that can read its manifests.
  std::map<std::int32_t, std::shared_ptr<const ManifestSet>> readers_;
};

}  // namespace

std::unique_ptr<FileGraph> FilesOfSnapshots(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                                            const std::function<bool(VersionId)>& is_chosen) {
  return std::make_unique<SnapshotFiles>(std::move(files), std::move(metadata), is_chosen);
}

}  // namespace lochan::iceberg
