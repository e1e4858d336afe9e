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

std::int64_t TargetBytes(const TableMetadata& metadata) {
  return CountOf(metadata.properties, kManifestTargetSizeKey, kDefaultTargetBytes);
}

// Any two of these fit in one.
auto SmallByKind(const std::vector<ManifestFile>& manifests, const TableMetadata& metadata) {
  const std::int64_t target_bytes = TargetBytes(metadata);
  std::map<std::pair<bool, std::int32_t>, std::vector<const ManifestFile*>> small;
  for (const ManifestFile& manifest : manifests) {
    const std::int64_t files = manifest.Live().files;
    if (files > 0 && files <= kMaxFiles / 2 && manifest.length <= target_bytes / 2)
      small[{manifest.holds_deletes, manifest.spec_id}].push_back(&manifest);
  }
  return small;
}

class Merger {
 public:
  Merger(const ManifestSet& manifests, const TableMetadata& metadata, const ManifestWriter& writer)
      : manifests_(manifests), metadata_(metadata), writer_(writer), target_bytes_(TargetBytes(metadata)) {}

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
                                             const TableMetadata& metadata, const ManifestWriter& writer,
                                             Merging when) {
  if (when == Merging::kWhenDue && !FlagOf(metadata.properties, kMergeManifestsKey, true)) return {};
  Merger merger(manifests, metadata, writer);
  const std::int64_t min_count =
      when == Merging::kNow ? 0 : CountOf(metadata.properties, kMinManifestsToMergeKey, kDefaultMinCount);
  for (const auto& [kind, small] : SmallByKind(kept, metadata)) {
    if (std::ssize(small) >= std::max<std::int64_t>(min_count, 2)) merger.Merge(small);
  }
  std::erase_if(kept, [&](const ManifestFile& manifest) { return merger.HasMerged(manifest); });
  return merger.TakeResults();
}

std::int64_t CountSmallManifests(const std::vector<ManifestFile>& manifests, const TableMetadata& metadata) {
  std::int64_t count = 0;
  for (const auto& [kind, small] : SmallByKind(manifests, metadata))
    count += small.size() > 1 ? std::ssize(small) : 0;
  return count;
}

}  // namespace lochan::iceberg
