#include "formats/delta/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "formats/delta/definition.h"
#include "formats/delta/evolution.h"
#include "formats/delta/history.h"
#include "formats/delta/horizon.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"

namespace lochan::delta {
namespace {

// A data file that both went and came has only had its deletion vector changed.
Difference Paired(std::vector<ScanTask> removed, std::vector<ScanTask> added) {
  std::unordered_map<std::string, ScanTask*> gone;
  for (ScanTask& task : removed) gone.emplace(task.file.location, &task);
  Difference difference;
  for (ScanTask& task : added) {
    const auto before = gone.extract(task.file.location);
    if (!before) {
      difference.added.push_back(std::move(task));
      continue;
    }
    // Bounds may cover only the rows that are left.
    task.file.stats.clear();
    if (!task.file.record_count) task.file.record_count = before.mapped()->file.record_count;
    difference.altered.push_back({.before = ScanTask{.file = task.file, .deletes = before.mapped()->deletes},
                                  .after = std::move(task)});
  }
  for (ScanTask& task : removed) {
    if (gone.contains(task.file.location)) difference.removed.push_back(std::move(task));
  }
  return difference;
}

// The metadata and files of each version in turn.
class FeedReader {
 public:
  FeedReader(const KeptVersions& versions, const Log& log, const DeltaSnapshot& shown, std::int64_t horizon)
      : versions_(versions), log_(log), shown_(shown), horizon_(horizon) {}

  VersionChanges Read(std::int64_t version) {
    const std::shared_ptr<const Actions> commit = log_.ReadCommit(version);
    const bool removes_rows = std::ranges::any_of(commit->removes, IsRead<RemoveFile>);
    if (version < horizon_ || (version == horizon_ && (removes_rows || !commit->change_data.empty()))) {
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format("the changes of version {} have been vacuumed", version),
                   .where = log_.TableLocation(),
                   .next = fmt::format("start from version {} or later", horizon_ + 1)});
    }
    if (!metadata_ && (removes_rows || !commit->metadata)) Adopt(Earlier(version, *commit));
    if (removes_rows) CheckFit(version);
    if (commit->metadata) Adopt(*commit->metadata);
    if (std::ranges::any_of(commit->adds, IsRead<AddFile>)) CheckFit(version);

    VersionChanges changes{.may_hold_copies = !IsOn(metadata_->configuration, kFeedKey)};
    for (const ChangeDataFile& file : commit->change_data) changes.feed.push_back(shown_.TaskOf(file));
    if (!changes.feed.empty()) return changes;
    std::vector<ScanTask> added;
    for (const AddFile& add : commit->adds) {
      if (IsRead(add)) added.push_back(shown_.TaskOf(add, stats_));
    }
    changes.files = Paired(RemovedBy(version, *commit), std::move(added));
    return changes;
  }

 private:
  template <typename Action>
  static bool IsRead(const Action& action) {
    return action.file.data_change;
  }

  // The version before may be gone from the log, so it is asked only if it must be.
  Metadata Earlier(std::int64_t version, const Actions& commit) const {
    const LogState& shown = shown_.State();
    const auto later =
        shown.Commits() | std::views::reverse | std::views::take(shown.Version() - version + 1);
    const auto has_metadata = [](const auto& one) { return one->metadata.has_value(); };
    if (std::ssize(later) > shown.Version() - version && std::ranges::none_of(later, has_metadata))
      return shown.GetMetadata();
    return versions_.Load(commit.metadata ? version - 1 : version).state.GetMetadata();
  }

  void Adopt(Metadata metadata) {
    metadata_ = std::move(metadata);
    const TableDefinition past = ReadDefinition(*metadata_, ParseSchema(*metadata_).schema);
    fits_ = FitsFilesOf(past, shown_.Definition());
  }

  void CheckFit(std::int64_t version) const {
    if (fits_) return;
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("the rows that version {} changed do not fit the columns and partitioning "
                             "of version {}",
                             version, shown_.State().Version()),
         .where = log_.TableLocation(),
         .next = "give a range that lies before or after the REPLACE or RESTORE that changed them"});
  }

  std::vector<ScanTask> RemovedBy(std::int64_t version, const Actions& commit) const {
    std::vector<ScanTask> tasks;
    std::set<std::string> untold;
    for (const RemoveFile& remove : commit.removes) {
      if (!IsRead(remove)) continue;
      if (remove.size_bytes && remove.partition_values) {
        tasks.push_back(shown_.TaskOf(remove));
      } else {
        untold.insert(FileIdentity(log_.TableLocation(), remove.file));
      }
    }
    if (untold.empty()) return tasks;
    // A remove need not say what reading its file takes.
    versions_.Load(version - 1).state.VisitLiveFiles(AddFields::kWithStats, [&](const AddFile& add) {
      if (untold.contains(FileIdentity(log_.TableLocation(), add.file)))
        tasks.push_back(shown_.TaskOf(add, stats_));
    });
    return tasks;
  }

  const KeptVersions& versions_;
  const Log& log_;
  const DeltaSnapshot& shown_;
  const std::int64_t horizon_;
  const StatsReader stats_ = shown_.NewStatsReader([](FieldId) { return true; });
  std::optional<Metadata> metadata_;
  bool fits_ = true;
};

}  // namespace

Difference DifferenceOf(const DeltaSnapshot& from, const DeltaSnapshot& to,
                        const std::vector<std::shared_ptr<const Actions>>& commits) {
  const std::string& table = to.State().TableLocation();
  // Whether a logical file may have been there before. An add that changes no data may repeat a live one.
  std::unordered_map<std::string, bool> was_live;
  for (const auto& commit : commits) {
    for (const RemoveFile& remove : commit->removes) was_live.emplace(FileIdentity(table, remove.file), true);
    for (const AddFile& add : commit->adds)
      was_live.emplace(FileIdentity(table, add.file), !add.file.data_change);
  }
  const NewestActions newest(table, commits);
  const StatsReader stats = to.NewStatsReader([](FieldId) { return true; });
  std::vector<ScanTask> added;
  std::vector<ScanTask> removed;
  for (const AddFile* add : newest.Adds()) added.push_back(to.TaskOf(*add, stats));
  for (const RemoveFile* remove : newest.Removes()) {
    if (was_live.at(FileIdentity(table, remove->file))) removed.push_back(from.TaskOf(*remove));
  }
  return Paired(std::move(removed), std::move(added));
}

// As in Spark, the columns are the latest, or under column mapping those that the range ends with.
ChangeFeed ReadChangeFeed(const std::shared_ptr<const Snapshot>& latest, std::int64_t first,
                          std::int64_t last, const Services& services) {
  const LogState& state = AsDelta(*latest).State();
  const Log log(services, state.TableLocation());
  const KeptVersions versions(log, state);
  ChangeFeed feed{.columns = latest};
  if (last != state.Version()) {
    auto end = std::make_shared<const DeltaSnapshot>(versions.Load(last));
    if (ReadMappingMode(state.GetMetadata().configuration) != MappingMode::kNone ||
        !FitsFilesOf(end->Definition(), latest->Definition()))
      feed.columns = std::move(end);
  }
  FeedReader reader(versions, log, AsDelta(*feed.columns), HorizonOf(state));
  for (std::int64_t version = first; version <= last; ++version)
    feed.versions.push_back(reader.Read(version));
  return feed;
}

}  // namespace lochan::delta
