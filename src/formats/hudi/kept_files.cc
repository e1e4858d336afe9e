#include "formats/hudi/kept_files.h"

#include <algorithm>
#include <set>
#include <utility>

namespace lochan::hudi {
namespace {

using Need = KeptFile::Need;

template <typename Visit>
void ForEachFile(const Groups& groups, const Visit& visit) {
  for (const Group& group : groups.all) {
    for (const GroupFile& file : group.bases) visit(file, group.EndOf(file));
    for (const GroupFile& file : group.logs) visit(file, group.EndOf(file));
  }
}

class VersionFiles final : public FileGraph {
 public:
  VersionFiles(std::shared_ptr<const Moment> moment, const std::function<bool(VersionId)>& is_chosen)
      : moment_(std::move(moment)) {
    for (Rank rank = std::max<Rank>(moment_->Horizon(), 0); rank <= moment_->timeline.Last(); ++rank) {
      if (is_chosen(moment_->timeline.commits[rank].Version())) chosen_.insert(rank);
    }
  }

  void VisitRoots(const FileVisitor& visit) override {
    if (chosen_.empty()) return;
    ForEachFile(moment_->GroupsFor(moment_->timeline.Last()),
                [&](const GroupFile& file, std::optional<Rank> end) {
                  const auto first = chosen_.lower_bound(file.rank);
                  if (first != chosen_.end() && (!end || *first < *end))
                    visit({CanonicalLocation(file.location), FileRole::kData, file.size_bytes});
                });
  }

  void VisitListed(std::span<const std::string> /*files*/, FileRole /*role*/,
                   const FileVisitor& /*visit*/) override {}

 private:
  const std::shared_ptr<const Moment> moment_;
  std::set<Rank> chosen_;
};

}  // namespace

void VisitKeptFiles(const Moment& moment, const KeptFileVisitor& visit) {
  const Place& place = *moment.place;
  const Groups groups = ListGroups(place, moment.config, moment.timeline, SIZE_MAX);
  const Rank oldest = std::max<Rank>(moment.Horizon(), 0);
  const auto keep = [&](const KeptFile& file) {
    visit(file);
    if (auto checksum = HadoopChecksumLocation(file.location);
        checksum && file.need != Need::kSpent && place.services.store.Stat(*checksum))
      visit({.location = *checksum, .need = Need::kHint});
  };
  ForEachFile(groups, [&](const GroupFile& file, std::optional<Rank> end) {
    const Need need =
        !end ? Need::kAlways : (*end > std::max(oldest, file.rank) ? Need::kForHistory : Need::kSpent);
    const bool may_grow = file.name.IsLog();
    keep({.location = file.location,
          .size_bytes = may_grow ? std::nullopt : file.recorded_bytes,
          .need = need,
          .min_size_bytes = file.recorded_bytes.value_or(0)});
  });
  for (const ObjectInfo& marker : groups.partition_markers)
    keep({marker.location, marker.size_bytes, Need::kNone, marker.modified_ms});

  // A copy of the table needs its settled instants and its archive. The rest belongs to writers at work.
  std::set<std::string> settled = {place.Meta(kPropertiesFile), place.Meta(kArchivedFilesFile)};
  for (const auto* instants : {&moment.timeline.commits, &moment.timeline.others, &moment.timeline.pending}) {
    for (const Instant& instant : *instants) {
      // Logs follow a compaction from when it is planned.
      if (!instant.completed && instant.action != "compaction") continue;
      for (const ObjectInfo& file : instant.Files()) settled.insert(file.location);
    }
  }
  place.services.store.List(place.At(kMetaFolder), ListDepth::kDescendants, [&](const ObjectInfo& file) {
    const bool is_kept = settled.contains(file.location) ||
                         IsWithin(file.location, place.Meta(moment.config.ArchiveFolder())) ||
                         IsWithin(file.location, place.Meta(".schema"));
    visit({.location = file.location,
           .need = is_kept ? Need::kNone : Need::kHint,
           .modified_ms = file.modified_ms});
  });
}

std::unique_ptr<FileGraph> FilesOfVersions(std::shared_ptr<const Moment> moment,
                                           const std::function<bool(VersionId)>& is_chosen) {
  return std::make_unique<VersionFiles>(std::move(moment), is_chosen);
}

}  // namespace lochan::hudi
