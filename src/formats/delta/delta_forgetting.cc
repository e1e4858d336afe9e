#include "formats/delta/delta_forgetting.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "formats/delta/delta_snapshot.h"
#include "formats/delta/evolution.h"
#include "formats/delta/horizon.h"
#include "formats/delta/log_cleanup.h"
#include "formats/delta/paths.h"
#include "table/schema_evolution.h"

namespace lochan::delta {
namespace {

// Describes the actions of a log, which come oldest first.
class MentionReader {
 public:
  MentionReader(const std::shared_ptr<const Snapshot>& present, const std::function<void(Mention)>& visit)
      : present_(present), visit_(visit) {
    Use(present);
  }

  void Read(const Actions& commit) {
    if (IsBlanked(commit)) return;
    for (const RemoveFile& remove : commit.removes) Read(remove);
    if (commit.metadata) Adopt(*commit.metadata);
    for (const AddFile& add : commit.adds) Read(add);
    for (const ChangeDataFile& file : commit.change_data)
      Read(AddFile{.file = LogicalFile{file.path}, .partition_values = file.partition_values});
  }

  void Read(const Checkpoint& checkpoint) {
    Adopt(checkpoint.Header().metadata.value());
    checkpoint.VisitAdds(AddFields::kWithStats, [&](const AddFile& add) { Read(add); });
    checkpoint.VisitRemoves([&](const RemoveFile& remove) { Read(remove); });
  }

 private:
  struct Columns {
    std::shared_ptr<const Snapshot> snapshot;
    StatsReader stats;
  };

  void Use(const std::shared_ptr<const Snapshot>& snapshot) {
    columns_.push_back({snapshot, AsDelta(*snapshot).NewStatsReader([](FieldId) { return true; })});
  }

  void Adopt(const Metadata& metadata) {
    const LogState& latest = AsDelta(*present_).State();
    std::shared_ptr<const Snapshot>& past =
        by_schema_[std::pair(metadata.schema_string, metadata.partition_columns)];
    if (!past) {
      LogState state(latest.TableLocation());
      state.Apply(std::make_shared<Actions>(Actions{.protocol = latest.GetProtocol(), .metadata = metadata}));
      past = std::make_shared<const DeltaSnapshot>(LogPosition{std::move(state)});
    }
    const bool fits = FitsFilesOf(past->Definition(), present_->Definition());
    columns_.clear();
    if (fits) Use(present_);
    if (!fits || !KeepsEveryName(past->Definition().schema, present_->Definition().schema)) Use(past);
  }

  void Read(const AddFile& add) {
    Read(RemoveFile{.file = add.file, .partition_values = add.partition_values, .stats = add.stats});
  }

  void Read(const RemoveFile& action) {
    for (const auto& [snapshot, stats] : columns_) {
      DataFile file = AsDelta(*snapshot).TaskOf(action).file;
      // Once rows are deleted, bounds need not cover them.
      if (action.stats && !action.file.deletion_vector) file.stats = stats.Read(*action.stats).columns;
      visit_({.file = std::move(file), .columns = snapshot});
    }
  }

  const std::shared_ptr<const Snapshot>& present_;
  const std::function<void(Mention)>& visit_;
  std::vector<Columns> columns_;
  std::map<std::pair<std::string, std::vector<std::string>>, std::shared_ptr<const Snapshot>> by_schema_;
};

}  // namespace

// A checkpoint repeats the one before it and the commits between them, so it is read only where those are
// missing, or where it may have been written by a process that had not seen the log cut.
void DeltaForgetting::VisitMentions(const std::shared_ptr<const Snapshot>& state,
                                    const std::function<void(Mention)>& visit) const {
  const LogState& latest = AsDelta(*state).State();
  const Log log(services_, latest.TableLocation());
  const LogListing listing = log.List();
  const std::int64_t earliest = listing.EarliestBefore(latest.Version());
  MentionReader reader(state, visit);
  const auto read_commit = [&](std::int64_t, const ObjectInfo&, const Actions& commit) {
    reader.Read(commit);
  };
  std::int64_t next = 0;
  for (const CheckpointFiles& files : std::views::reverse(listing.checkpoints)) {
    if (files.version > earliest && files.version != listing.checkpoints.front().version) continue;
    log.VisitCommits(listing, next, files.version, read_commit);
    reader.Read(Checkpoint(services_, latest.TableLocation(), files));
    next = files.version + 1;
  }
  log.VisitCommits(listing, next, latest.Version(), read_commit);
}

// Those that are no longer live go with the history.
Locations DeltaForgetting::EarlierForms(const Snapshot& state, const Locations& /*files*/) const {
  Locations earlier;
  state.Scan({}, [&](const ScanTask& task) {
    if (!task.deletes.empty()) earlier.insert(task.file.location);
  });
  return earlier;
}

Traces DeltaForgetting::TracesOf(const Snapshot& state, const Locations& /*files*/) const {
  const LogState& latest = AsDelta(state).State();
  const LogListing listing = ListLog(services_.store, latest.TableLocation());
  Traces traces;
  for (std::int64_t version = listing.EarliestBefore(latest.Version()); version <= latest.Version();
       ++version)
    traces.versions.insert(VersionId{version});
  return traces;
}

void DeltaForgetting::Forget(const Snapshot& state) const {
  const LogState& latest = AsDelta(state).State();
  if (const auto record = latest.Transactions().find(kForgettingId); record != latest.Transactions().end())
    CutLog(latest.TableLocation(), record->second.version, services_);
}

}  // namespace lochan::delta
