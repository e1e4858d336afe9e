#include "formats/delta/kept_files.h"

#include <fmt/format.h>

#include <ranges>

#include "formats/delta/horizon.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/vectors.h"
#include "storage/location.h"
#include "table/folder_survey.h"

namespace lochan::delta {
namespace {

using Need = KeptFile::Need;

// A compaction file's name has two versions, and a sidecar's need have none.
bool IsOfLaterVersion(std::string_view name, std::int64_t version) {
  const std::string newest = fmt::format("{:020}", version);
  for (const auto part : std::views::split(name, '.')) {
    const std::string_view digits(part.begin(), part.end());
    if (digits.size() == newest.size() && digits.find_first_not_of("0123456789") == std::string_view::npos &&
        digits > newest)
      return true;
  }
  return false;
}

}  // namespace

void VisitKeptFiles(const Log& log, const LogState& newest, const Services& services,
                    const KeptFileVisitor& visit) {
  const std::string& table = log.TableLocation();
  const auto visit_data = [&](const LogicalFile& file, std::optional<std::int64_t> size_bytes, Need need) {
    visit({ResolvePath(table, file.path), size_bytes, need});
    if (!file.deletion_vector || !VectorLocation(table, *file.deletion_vector)) return;
    const auto vector = DeletesOf(table, file).front();
    visit(
        {.location = vector->file.location, .need = need, .min_size_bytes = vector->offset + vector->length});
  };
  newest.VisitLiveFiles(AddFields::kBasic,
                        [&](const AddFile& add) { visit_data(add.file, add.size_bytes, Need::kAlways); });

  const LogListing listing = log.List();
  const std::int64_t horizon = HorizonOf(newest);
  const std::int64_t earliest = listing.EarliestBefore(newest.Version());
  const std::int64_t kept_since_ms =
      services.clock.NowMs() - TombstoneRetentionMs(newest.GetMetadata().configuration);
  // Of what a commit freed. Other engines vacuum by the retention alone, and leave no record.
  const auto need_of = [&](std::int64_t version, std::int64_t time_ms) {
    if (version <= horizon) return Need::kSpent;
    if (time_ms > kept_since_ms) return Need::kForHistory;
    return version > earliest ? Need::kNone : Need::kSpent;
  };
  log.VisitCommits(listing, 0, newest.Version(),
                   [&](std::int64_t version, const ObjectInfo& file, const Actions& commit) {
                     if (version > listing.commits.begin()->first && !listing.commits.contains(version - 1))
                       visit({.location = CommitLocation(table, version - 1), .need = Need::kForHistory});
                     const Need need = need_of(version, file.modified_ms);
                     for (const RemoveFile& remove : commit.removes)
                       visit_data(remove.file, remove.size_bytes, need);
                     for (const ChangeDataFile& changes : commit.change_data)
                       visit({ResolvePath(table, changes.path), changes.size_bytes, need});
                     // Any later one is live, or is among the removes.
                     if (version > earliest) return;
                     for (const AddFile& add : commit.adds)
                       visit_data(add.file, add.size_bytes, Need::kSpent);
                   });
  log.Load(listing, earliest).state.VisitTombstones([&](const RemoveFile& remove) {
    const bool is_young = remove.deletion_time_ms > kept_since_ms && earliest > horizon;
    visit_data(remove.file, remove.size_bytes, is_young ? Need::kNone : Need::kSpent);
  });

  services.store.List(LogFolder(table), ListDepth::kDescendants, [&](const ObjectInfo& file) {
    const std::string_view name = FileName(file.location);
    const bool is_hint =
        name.starts_with('.') || IsTemporary(file.location) || file.location == LastCheckpointLocation(table);
    if (!IsOfLaterVersion(name, newest.Version()))
      visit({file.location, file.size_bytes, is_hint ? Need::kHint : Need::kAlways, file.modified_ms});
  });
}

}  // namespace lochan::delta
