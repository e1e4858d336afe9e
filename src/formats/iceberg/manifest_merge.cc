#include "formats/iceberg/manifest_merge.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/file_encoder.h"
#include "formats/iceberg/property_values.h"

namespace lochan::iceberg {
namespace {

constexpr std::int64_t kDefaultMinCount = 100;
constexpr std::int64_t kDefaultTargetBytes = std::int64_t{8} << 20;
constexpr std::int64_t kMaxFiles = kMaxFilesPerManifest;

class Merger {
 public:
  Merger(const ManifestSet& manifests, const TableMetadata& metadata, const ManifestWriter& writer)
      : manifests_(manifests),
        metadata_(metadata),
        writer_(writer),
        target_bytes_(CountOf(metadata.properties, kManifestTargetSizeKey, kDefaultTargetBytes)) {}

  // Any two of these fit in one.
  bool IsSmall(const ManifestFile& manifest) const {
    return manifest.Live().files <= kMaxFiles / 2 && manifest.length <= target_bytes_ / 2;
  }

  // Neighbours stay together, so that a scan still meets files in the order of their age.
  void Merge(const std::vector<const ManifestFile*>& of_one_kind) {
    std::map<std::vector<std::string>, Bin> bins_by_fields;
    for (const ManifestFile* manifest : of_one_kind) {
      ManifestSet::Contents contents = manifests_.ReadLive(*manifest, {});
      Bin& bin = bins_by_fields[InFile(manifest->path,
                                       [&] { return FileCopier(*contents.file, metadata_).Fields(); })];
      if (bin.files + manifest->Live().files > kMaxFiles || bin.bytes + manifest->length > target_bytes_)
        Empty(bin);
      bin.manifests.push_back(manifest);
      bin.contents.push_back(std::move(contents));
      bin.files += manifest->Live().files;
      bin.bytes += manifest->length;
    }
    for (auto& [fields, bin] : bins_by_fields) Empty(bin);
  }

  bool HasMerged(const ManifestFile& manifest) const { return merged_paths_.contains(manifest.path); }
  std::vector<NewManifest> TakeResults() { return std::move(results_); }

 private:
  struct Bin {
    std::vector<const ManifestFile*> manifests;
    std::vector<ManifestSet::Contents> contents;
    std::int64_t files = 0;
    std::int64_t bytes = 0;
  };

  void Empty(Bin& bin) {
    if (bin.manifests.size() > 1) {
      const ManifestFile& first = *bin.manifests.front();
      results_.push_back(writer_.Merge(first, bin.contents, manifests_.PartitionsOf(first)));
      for (const ManifestFile* manifest : bin.manifests) merged_paths_.insert(manifest->path);
    }
    bin = {};
  }

  const ManifestSet& manifests_;
  const TableMetadata& metadata_;
  const ManifestWriter& writer_;
  const std::int64_t target_bytes_;
  std::unordered_set<std::string> merged_paths_;
  std::vector<NewManifest> results_;
};

}  // namespace

std::vector<NewManifest> MergeSmallManifests(std::vector<ManifestFile>& kept, const ManifestSet& manifests,
                                             const TableMetadata& metadata, const ManifestWriter& writer) {
  if (!FlagOf(metadata.properties, kMergeManifestsKey, true)) return {};
  Merger merger(manifests, metadata, writer);
  std::map<std::pair<bool, std::int32_t>, std::vector<const ManifestFile*>> small_by_kind;
  for (const ManifestFile& manifest : kept) {
    if (merger.IsSmall(manifest))
      small_by_kind[{manifest.holds_deletes, manifest.spec_id}].push_back(&manifest);
  }
  const std::int64_t min_count = CountOf(metadata.properties, kMinManifestsToMergeKey, kDefaultMinCount);
  for (const auto& [kind, small] : small_by_kind) {
    if (std::ssize(small) >= std::max<std::int64_t>(min_count, 2)) merger.Merge(small);
  }
  std::erase_if(kept, [&](const ManifestFile& manifest) { return merger.HasMerged(manifest); });
  return merger.TakeResults();
}

}  // namespace lochan::iceberg
