#include "formats/delta/delta_table.h"

#include <utility>

#include "formats/delta/change_actions.h"
#include "formats/delta/differences.h"
#include "formats/delta/horizon.h"
#include "formats/delta/kept_files.h"
#include "formats/delta/write_layout.h"

namespace lochan::delta {
namespace {

Error PlaceTaken(const std::string& location) {
  return {
      ErrorCode::kAlreadyExists,
      {.what = "a Delta table already exists at this location",
       .where = location,
       .next =
           "choose another LOCATION, or name that table with CREATE TABLE name USING DELTA LOCATION '...'"}};
}

}  // namespace

DeltaTable::DeltaTable(const Format& format, const Services& services, std::string uuid,
                       std::shared_ptr<const DeltaSnapshot> latest)
    : format_(format),
      services_(services),
      uuid_(std::move(uuid)),
      log_(services, latest->State().TableLocation()),
      latest_(std::move(latest)) {}

std::shared_ptr<const DeltaSnapshot> DeltaTable::Refresh() {
  const std::scoped_lock lock(mutex_);
  LogPosition position = latest_->Position();
  if (!log_.Advance(position)) {
    position = log_.LoadLatest().value_or(LogPosition{.state = LogState(Location())});
  } else if (position.state.Version() == latest_->State().Version()) {
    return latest_;
  }
  if (position.state.GetMetadata().id == uuid_) {
    latest_ = std::make_shared<DeltaSnapshot>(std::move(position));
  } else if (latest_->Version()) {
    throw Error(ErrorCode::kConflict, {.what = "the table was dropped, or another has taken its place",
                                       .where = Location(),
                                       .next = "run the statement again"});
  }
  return latest_;
}

std::shared_ptr<const Snapshot> DeltaTable::AtVersion(VersionId version) {
  auto latest = Refresh();
  if (latest->Version() == version) return latest;
  const KeptVersions versions(log_, latest->State());
  return std::make_shared<DeltaSnapshot>(versions.Load(static_cast<std::int64_t>(version)));
}

std::shared_ptr<const Snapshot> DeltaTable::AtTime(std::int64_t time_ms) {
  const KeptVersions versions = Versions();
  return std::make_shared<DeltaSnapshot>(versions.Load(versions.VersionAt(time_ms)));
}

std::vector<VersionInfo> DeltaTable::RecentHistory(std::size_t count) {
  const KeptVersions versions = Versions();
  std::unique_lock lock(mutex_);
  std::optional<TimeMark> mark = time_mark_;
  lock.unlock();
  std::vector<VersionInfo> history = versions.Describe(count, mark);
  lock.lock();
  time_mark_ = mark;
  return history;
}

void DeltaTable::VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) {
  // A staged table owns nothing, whatever is in its place.
  if (newest.Version()) VisitKeptFiles(log_, AsDelta(newest).State(), services_, visit);
}

WriteLayout DeltaTable::BeginWrite(const Snapshot& base, const TableDefinition& definition) {
  CheckWritable(AsDelta(base));
  return LayoutOf(AsDelta(base), definition, services_.ids);
}

std::unique_ptr<PreparedCommit> DeltaTable::Prepare(const Snapshot& base, const Change& change) {
  const DeltaSnapshot& snapshot = AsDelta(base);
  if (change.operation == Operation::kCreate && base.Version()) throw PlaceTaken(Location());
  CheckWritable(snapshot);
  const std::shared_ptr<const Snapshot> source =
      change.restore_to ? AtVersion(*change.restore_to) : change.clone_of;
  NewCommit commit = ChangeActions(snapshot, change, source ? &AsDelta(*source) : nullptr, uuid_, services_);
  return PrepareCommit(snapshot.Position(), std::move(commit.actions), services_, std::move(commit.files),
                       change.merges_metadata ? Checkpointing::kNow : Checkpointing::kWhenDue);
}

std::optional<Difference> DeltaTable::Diff(const Snapshot& from, const Snapshot& to) {
  const std::int64_t first = AsDelta(from).State().Version() + 1;
  const LogState& last = AsDelta(to).State();
  if (first > last.Version() + 1) return std::nullopt;
  const std::int64_t first_held = last.Version() + 1 - std::ssize(last.Commits());
  std::vector<std::shared_ptr<const Actions>> commits;
  for (std::int64_t version = first; version <= last.Version(); ++version) {
    commits.push_back(version < first_held ? log_.FindCommit(version)
                                           : last.Commits()[static_cast<std::size_t>(version - first_held)]);
    if (!commits.back() || IsBlanked(*commits.back())) return std::nullopt;
  }
  return DifferenceOf(AsDelta(from), AsDelta(to), commits);
}

bool DeltaTable::HasCommit(const Snapshot& base, const std::string& commit_id) {
  const std::int64_t newest = Refresh()->State().Version();
  for (std::int64_t version = AsDelta(base).State().Version() + 1;; ++version) {
    const auto commit = log_.FindCommit(version);
    if (!commit && version > newest) return false;
    if (!commit)
      throw Error(ErrorCode::kNotFound,
                  {.what = "the log that would show the commit has been cleaned up", .where = Location()});
    if (commit->info && commit->info->txn_id == commit_id) return true;
  }
}

void DeltaTable::CheckWritable(const DeltaSnapshot& base) const {
  if (!base.Version() && log_.List().latest) throw PlaceTaken(Location());
  base.CheckWritable();
}

}  // namespace lochan::delta
