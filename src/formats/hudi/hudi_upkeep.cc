#include "formats/hudi/hudi_upkeep.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "formats/hudi/archival.h"
#include "formats/hudi/hudi_commit.h"
#include "formats/hudi/kept_files.h"
#include "formats/hudi/rollback.h"
#include "formats/hudi/settings.h"
#include "table/schema_evolution.h"

namespace lochan::hudi {
namespace {

// No writer gives a file this name.
constexpr std::string_view kMissingFile = ".lochan-missing";

const Moment& MomentOf(const Snapshot& state) { return *AsHudi(state).GetMoment(); }

Rank Oldest(const Moment& moment) { return std::max<Rank>(moment.Horizon(), 0); }

// A commit names the folders of groups that are long gone. A folder that is `in_use` tells only of its
// partition, like a file of positions. Any other stands for a missing file, which may have held any row of
// that partition.
void VisitNamedPartitions(const std::shared_ptr<const Snapshot>& state, const std::set<std::string>& in_use,
                          const std::function<void(Mention)>& visit) {
  const Moment& moment = MomentOf(*state);
  const Place& place = *moment.place;
  std::set<std::string> named;
  for (const Instant& commit : moment.timeline.commits) {
    const std::shared_ptr<const CommitRecord> record = FindCommit(place, commit);
    if (!record) continue;
    for (const GroupId& group : record->replaced) named.insert(group.folder);
    for (const WrittenFile& file : record->files) named.insert(place.FolderOf(place.At(file.path)));
  }
  const Folders folders(moment.config, state->Definition());
  const auto spec = std::make_shared<const PartitionSpec>(state->Definition().partitioning);
  for (const std::string& folder : named) {
    const std::optional<Folders::Reading> reading = folders.Read(folder);
    if (!reading || reading->values.empty() || !reading->doubted.empty()) continue;
    const bool is_used = in_use.contains(folder);
    const DataFile file{.location = place.At(folder, is_used ? kPartitionMarker : kMissingFile),
                        .spec = spec,
                        .partition = reading->values};
    visit({file, is_used ? FileRole::kPositionDeletes : FileRole::kData, state});
  }
}

}  // namespace

void HudiUpkeep::CheckMayDeleteFiles(const Snapshot& state) const {
  if (!MomentOf(state).timeline.HasSavepoint()) return;
  throw Error(ErrorCode::kInvalid,
              {.what = "the table has a savepoint, whose files must stay",
               .where = MomentOf(state).place->location,
               .next = "in Spark, CALL delete_savepoint first, or clean the table there"});
}

std::int64_t HudiUpkeep::RetentionMs(const Snapshot& state) const {
  return ReadRetentionMs(MomentOf(state).config, state.Definition().properties);
}

ExpiryPlan HudiUpkeep::PlanExpiry(const Snapshot& state, const ExpiryRules& rules,
                                  std::int64_t now_ms) const {
  const Moment& moment = MomentOf(state);
  moment.config.CheckWritable();
  CheckMayDeleteFiles(state);
  if (!rules.versions.empty() && !rules.forgets) {
    throw Error(ErrorCode::kUnsupported, {.what = "a Hudi table's versions can only expire oldest first",
                                          .next = "give older_than or retain_last"});
  }
  const std::vector<Instant>& commits = moment.timeline.commits;
  ExpiryPlan plan{.own_folders = {moment.place->location}};
  Rank horizon = Oldest(moment);
  if (rules.forgets) {
    horizon = moment.timeline.Last();
    plan.edit = std::make_shared<const CleanEdit>(std::nullopt);
  } else if (rules.age != ExpiryRules::Age::kIgnored) {
    // Where commits come faster than the clock ticks, their times run a little ahead of it.
    const std::int64_t cutoff_ms = rules.older_than_ms.value_or(now_ms - RetentionMs(state));
    const auto is_old = [&](Rank rank) {
      return std::min(moment.CommittedMs(rank), commits[rank].completed->modified_ms) <= cutoff_ms;
    };
    const Rank last = moment.timeline.Last() + 1 - rules.min_versions.value_or(1);
    while (horizon < last && is_old(horizon + (rules.age == ExpiryRules::Age::kSinceReplaced ? 1 : 0)))
      ++horizon;
    if (horizon > Oldest(moment)) plan.edit = std::make_shared<const CleanEdit>(commits[horizon].time);
  }
  // Files may go even if no version does, and only a commit disables the metadata table that lists them.
  if (!plan.edit && !commits.empty() && !moment.config.Get(kMetadataTableKeys.front()).empty())
    plan.edit = std::make_shared<const CleanEdit>("");
  for (Rank rank = Oldest(moment); rank <= moment.timeline.Last(); ++rank)
    (rank < horizon ? plan.expired : plan.kept).insert(commits[rank].Version());
  return plan;
}

std::unique_ptr<FileGraph> HudiUpkeep::FilesOf(const Snapshot& state,
                                               const std::function<bool(VersionId)>& is_chosen) const {
  return FilesOfVersions(AsHudi(state).GetMoment(), is_chosen);
}

void HudiUpkeep::AfterDeleting(const Snapshot& state) const {
  RollBackFailedWrites(MomentOf(state));
  ArchiveCleanedInstants(MomentOf(state).place);
}

// Each slice, as it was when it had all its logs.
void HudiUpkeep::VisitMentions(const std::shared_ptr<const Snapshot>& state,
                               const std::function<void(Mention)>& visit) const {
  const std::shared_ptr<const Moment>& moment = AsHudi(*state).GetMoment();
  const Rank last = moment->timeline.Last();
  std::map<Rank, std::vector<Slice>> by_rank;
  std::set<std::string> in_use;
  for (const Group& group : moment->GroupsFor(last).all) {
    std::set<Rank> ends = {group.replaced.value_or(last + 1)};
    for (const GroupFile& base : group.bases) ends.insert(base.rank);
    for (const Rank end : ends) {
      const std::optional<Slice> slice = end > Oldest(*moment) ? group.At(end - 1) : std::nullopt;
      if (!slice || !slice->First().is_listed) continue;
      by_rank[end - 1].push_back(*slice);
      in_use.insert(group.id.folder);
    }
  }
  for (const auto& [rank, slices] : std::views::reverse(by_rank)) {
    const auto then = std::make_shared<const HudiSnapshot>(moment, rank, HudiSnapshot::View::kEveryRecord);
    const bool is_alike = KeepsEveryName(then->Definition().schema, state->Definition().schema);
    // With no statistics it is read, and found out if that fails.
    then->Describe(slices, {}, [&](ScanTask task) {
      visit({.file = std::move(task.file), .columns = is_alike ? state : then});
    });
  }
  VisitNamedPartitions(state, in_use, visit);
}

// Wherever there is a log, a row that it replaced may still be there.
Locations HudiUpkeep::EarlierForms(const Snapshot& state, const Locations& /*files*/) const {
  Locations forms;
  for (const Slice& slice : AsHudi(state).Slices()) {
    if (!slice.logs.empty()) forms.insert(slice.First().location);
  }
  return forms;
}

Traces HudiUpkeep::TracesOf(const Snapshot& state, const Locations& /*files*/) const {
  const Moment& moment = MomentOf(state);
  Traces traces;
  for (Rank rank = Oldest(moment); rank <= moment.timeline.Last(); ++rank)
    traces.versions.insert(moment.timeline.commits[rank].Version());
  return traces;
}

void HudiUpkeep::Forget(const Snapshot& state) const { ForgetPartitions(MomentOf(state).place); }

}  // namespace lochan::hudi
