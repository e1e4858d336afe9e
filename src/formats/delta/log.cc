#include "formats/delta/log.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <unordered_set>
#include <vector>

#include <fmt/format.h>

#include "base/parallel.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/checksum.h"
#include "formats/delta/horizon.h"
#include "formats/delta/paths.h"
#include "storage/location.h"

namespace lochan::delta {
namespace {

constexpr std::size_t kAnchorBytes = 4096;

// Each time that a position gathers this many more commits, it is worth a listing to find a newer checkpoint.
constexpr std::size_t kCommitsBetweenLoads = 32;

// Whether the error is about the file's own state, so that another file may serve instead.
bool IsAbsentOrDamaged(const Error& error) {
  return error.Code() == ErrorCode::kNotFound || error.Code() == ErrorCode::kCorrupt;
}

// Some writers just join the commits. Which of two actions on one file came last can then not be told.
bool IsReconciled(std::string_view table, const Actions& actions) {
  std::unordered_set<std::string> seen;
  const auto is_new = [&](const auto& action) {
    return seen.insert(FileIdentity(table, action.file)).second;
  };
  return std::ranges::all_of(actions.adds, is_new) && std::ranges::all_of(actions.removes, is_new);
}

Error AtOdds(const LogState& state, std::string_view mismatch, const std::vector<std::string>& suspects) {
  std::string where = suspects.back();
  if (suspects.size() > 1)
    where += fmt::format(", or an earlier file back to {}", FileName(suspects.front()));
  const std::string checksum_file = ChecksumLocation(state.TableLocation(), state.Version());
  return DamagedLog(
      fmt::format("version {} is at odds with {}: {}", state.Version(), FileName(checksum_file), mismatch),
      std::move(where),
      "restore the file from a backup; if it is right, delete the checksum files from this version on");
}

}  // namespace

std::shared_ptr<const Actions> Log::FindCommit(std::int64_t version) const {
  const std::string location = CommitLocation(table_, version);
  const std::optional<std::string> text = services_.store.Get(location);
  return text ? std::make_shared<Actions>(ParseCommit(*text, location)) : nullptr;
}

std::shared_ptr<const Actions> Log::ReadCommit(std::int64_t version) const {
  auto commit = FindCommit(version);
  if (!commit) throw MissingCommit(version);
  return commit;
}

void Log::VisitCommits(const LogListing& listing, std::int64_t first, std::int64_t last,
                       const CommitVisitor& visit) const {
  const std::size_t threads = ReadersAtOnce();
  for (auto next = listing.commits.lower_bound(first);
       next != listing.commits.end() && next->first <= last;) {
    std::vector<std::pair<std::int64_t, std::shared_ptr<const Actions>>> batch;
    for (; next != listing.commits.end() && next->first <= last && batch.size() < threads; ++next)
      batch.emplace_back(next->first, nullptr);
    ParallelFor(batch.size(), [&](std::size_t i) { batch[i].second = ReadCommit(batch[i].first); }, threads);
    for (const auto& [version, commit] : batch) visit(version, listing.commits.at(version), *commit);
  }
}

LogPosition Log::Load(const LogListing& listing, std::int64_t version) const {
  return Replay(FindStart(listing, version), listing, version);
}

std::optional<LogPosition> Log::LoadFromCheckpoint(const LogListing& end, std::int64_t version) const {
  Start start = FindStart(end, version);
  if (start.position.state.GetCheckpoint() == nullptr) return std::nullopt;
  return Replay(std::move(start), end, version);
}

std::optional<LogPosition> Log::LoadLatest() const {
  for (std::optional<std::string> pointer = services_.store.Get(LastCheckpointLocation(table_));;) {
    try {
      return LoadLatest(pointer);
    } catch (const Error& error) {
      // The log may have been cut, behind a new checkpoint, while it was being read.
      if (!IsAbsentOrDamaged(error)) throw;
      std::optional<std::string> newer = services_.store.Get(LastCheckpointLocation(table_));
      if (newer == pointer) throw;
      pointer = std::move(newer);
    }
  }
}

// The pointer is only a hint: it may be stale or torn, and only a listing shows a gap in the versions.
std::optional<LogPosition> Log::LoadLatest(const std::optional<std::string>& pointer) const {
  if (const std::optional<std::int64_t> hint = pointer ? ParseLastCheckpoint(*pointer) : std::nullopt) {
    const LogListing end = List(*hint);
    if (auto position = LoadFromCheckpoint(end, end.latest.value_or(0))) return position;
  }
  const LogListing listing = List();
  if (!listing.latest) return std::nullopt;
  return Load(listing, *listing.latest);
}

bool Log::Advance(LogPosition& position) const {
  LogState& state = position.state;
  // Most often nothing has changed, which a remote store can tell in the time of one request.
  std::optional<std::string> next;
  const auto read_next = [&] { next = services_.store.Get(CommitLocation(table_, state.Version() + 1)); };
  bool holds = false;
  Checks checks = EndChecks(state);
  checks.emplace_back([&] { return holds = StillHolds(position); });
  checks.emplace_back([&] {
    read_next();
    return true;
  });
  const bool ends_soundly = AllPass(checks);
  if (!holds) return false;
  if (!next) return ends_soundly;
  for (; Apply(position, next); read_next()) {
    if (state.Commits().size() % kCommitsBetweenLoads == 0) return false;
    Verify(state);
  }
  return AllPass(EndChecks(state));
}

// A file beyond the next commit shows a gap, or a race. Our checkpoint may also have been cleaned away.
Log::Checks Log::EndChecks(const LogState& state) const {
  const auto is = [this](bool there, std::string location) {
    return [this, there, location = std::move(location)] {
      return services_.store.Stat(location).has_value() == there;
    };
  };
  Checks checks = {is(false, CommitLocation(table_, state.Version() + 2)),
                   is(false, ChecksumLocation(table_, state.Version() + 1))};
  if (const Checkpoint* checkpoint = state.GetCheckpoint())
    checks.emplace_back(is(true, checkpoint->FirstPart().location));
  return checks;
}

bool Log::AllPass(const Checks& checks) const {
  std::atomic<bool> all_pass = true;
  ParallelFor(
      checks.size(),
      [&](std::size_t i) {
        if (!checks[i]()) all_pass = false;
      },
      ReadersAtOnce());
  return all_pass;
}

bool Log::StillHolds(const LogPosition& position) const {
  if (position.state.Version() == kBeforeFirstVersion) return true;
  try {
    return ReadStart(position.anchor_location, position.anchor_bytes.size()) == position.anchor_bytes;
  } catch (const Error& error) {
    if (!IsAbsentOrDamaged(error)) throw;
    return false;
  }
}

void Log::Expect(LogState& state, const LiveTotals& totals) const {
  state.Expect(totals, [log = *this, version = state.Version()] { return log.Blame(version); });
}

Log::Start Log::FindStart(const LogListing& listing, std::int64_t version) const {
  Start start{.position = {.state = LogState(table_)}};
  for (const CheckpointFiles& files : listing.checkpoints) {
    if (files.version > version) continue;
    try {
      LogPosition position{
          .state = LogState(table_, files.version, std::make_shared<Checkpoint>(services_, table_, files))};
      Anchor(position, listing, files.parts.front());
      start.position = std::move(position);
      break;
    } catch (const Error& error) {
      if (!IsAbsentOrDamaged(error) && error.Code() != ErrorCode::kUnsupported) throw;
      if (start.obstacle) continue;
      start.obstacle = error;
      start.obstacle_version = files.version;
    }
  }
  return start;
}

LogPosition Log::Replay(Start start, const LogListing& listing, std::int64_t version) const {
  LogPosition& position = start.position;
  LogState& state = position.state;
  // Not every writer leaves checksum files. The newest one vouches for all that comes before it.
  const auto beyond = listing.checksums.upper_bound(version);
  const std::int64_t vouched = beyond == listing.checksums.begin() ? version : *std::prev(beyond);
  CommitTexts ahead;
  while (state.Version() < version) {
    if (state.Version() == vouched) Verify(state);
    const std::int64_t stop = state.Version() < vouched ? vouched : version;
    if (ApplyCompaction(position, listing, stop)) continue;
    if (!ahead.contains(state.Version() + 1)) ahead = ReadAhead(position, version);
    if (!Apply(position, ahead.extract(state.Version() + 1).mapped())) throw Gap(start, listing, version);
  }
  Verify(state);
  return std::move(position);
}

// A disk answers sooner than a thread starts.
std::size_t Log::ReadersAtOnce() const { return IsRemote(table_) ? services_.store.Concurrency(table_) : 1; }

Log::CommitTexts Log::ReadAhead(const LogPosition& position, std::int64_t version) const {
  const std::size_t most = ReadersAtOnce();
  CommitTexts texts;
  const std::int64_t first = position.state.Version() + 1;
  for (std::int64_t next = first; next <= version && texts.size() < most; ++next) texts[next];
  const auto read = [&](std::size_t i) {
    const std::int64_t wanted = first + static_cast<std::int64_t>(i);
    texts.at(wanted) = services_.store.Get(CommitLocation(table_, wanted));
  };
  ParallelFor(texts.size(), read, most);
  return texts;
}

bool Log::ApplyNext(LogPosition& position) const {
  return Apply(position, services_.store.Get(CommitLocation(table_, position.state.Version() + 1)));
}

bool Log::Apply(LogPosition& position, const std::optional<std::string>& text) const {
  if (!text) return false;
  std::string location = CommitLocation(table_, position.state.Version() + 1);
  auto commit = std::make_shared<Actions>(ParseCommit(*text, location));
  if (IsBlanked(*commit)) return false;
  position.state.Apply(std::move(commit));
  position.anchor_location = std::move(location);
  position.anchor_bytes = text->substr(0, kAnchorBytes);
  return true;
}

// Takes the longest that starts at the next commit and does not pass `version`.
bool Log::ApplyCompaction(LogPosition& position, const LogListing& listing, std::int64_t version) const {
  const auto candidates = listing.compactions.find(position.state.Version() + 1);
  if (candidates == listing.compactions.end()) return false;
  for (const auto& [last, file] : std::views::reverse(candidates->second)) {
    if (last > version) continue;
    try {
      auto actions =
          std::make_shared<Actions>(ParseCommit(services_.store.Read(file.location), file.location));
      if (!IsReconciled(table_, *actions)) continue;
      LogPosition next = position;
      next.state.ApplyCompacted(std::move(actions), last);
      Anchor(next, listing, file);
      position = std::move(next);
      return true;
    } catch (const Error& error) {
      if (!IsAbsentOrDamaged(error)) throw;
    }
  }
  return false;
}

// To the commit of its version, or else to the file that stood in for it.
void Log::Anchor(LogPosition& position, const LogListing& listing, const ObjectInfo& stand_in) const {
  const auto commit = listing.commits.find(position.state.Version());
  const ObjectInfo& anchor = commit == listing.commits.end() ? stand_in : commit->second;
  position.anchor_location = anchor.location;
  position.anchor_bytes =
      ReadStart(anchor.location, std::min(kAnchorBytes, static_cast<std::size_t>(anchor.size_bytes)));
}

void Log::Verify(LogState& state) const {
  const std::optional<Checksum> checksum = FindChecksum(state, services_.store);
  if (!checksum) return;
  if (HeaderMismatch(state, *checksum)) throw Blame(state.Version());
  Expect(state, checksum->totals);
}

// Damage shows in every later version, so this replays commit by commit to find the first that has it.
Error Log::Blame(std::int64_t version) const {
  LogPosition position = FindStart(List(), version).position;
  const LogState& state = position.state;
  // The files that have been read since the last version that was found sound.
  std::vector<std::string> suspects;
  if (state.GetCheckpoint() != nullptr) suspects.push_back(state.GetCheckpoint()->FirstPart().location);
  while (true) {
    if (const std::optional<Checksum> checksum = FindChecksum(state, services_.store)) {
      if (const auto mismatch = Mismatch(state, *checksum)) return AtOdds(state, *mismatch, suspects);
      suspects.clear();
    }
    if (state.Version() >= version || !ApplyNext(position)) break;
    suspects.push_back(position.anchor_location);
  }
  return DamagedLog(fmt::format("a compaction file is at odds with the checksum file of version {}", version),
                    LogFolder(table_), "delete the files named *.compacted.json, which only repeat commits");
}

std::string Log::ReadStart(const std::string& location, std::size_t size) const {
  std::string bytes(size, '\0');
  services_.store.OpenReader(location)->ReadAt(0, bytes);
  return bytes;
}

// Why a replay towards `version` cannot go on. Commits before a checkpoint may be gone for good reason.
Error Log::Gap(const Start& start, const LogListing& listing, std::int64_t version) const {
  const std::int64_t missing = start.position.state.Version() + 1;
  if (start.obstacle && start.obstacle_version >= missing) return *start.obstacle;
  const auto unused = listing.checkpoint_files.lower_bound(missing);
  if (unused == listing.checkpoint_files.end() || unused->first > version) return MissingCommit(missing);
  return MissingCommit(
      missing, fmt::format(", and the checkpoint {} is empty or lacks a part", FileName(unused->second)));
}

Error Log::MissingCommit(std::int64_t version, std::string_view remark) const {
  return DamagedLog(fmt::format("the commit of version {} is missing{}", version, remark),
                    CommitLocation(table_, version));
}

}  // namespace lochan::delta
