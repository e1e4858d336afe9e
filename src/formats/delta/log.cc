#include "formats/delta/log.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "formats/delta/action_reader.h"
#include "formats/delta/paths.h"
#include "formats/delta/protocol.h"

namespace lochan::delta {
namespace {

constexpr std::size_t kAnchorBytes = 4096;

// Each time that a position gathers this many more commits, it is worth a listing to find a newer checkpoint.
constexpr std::size_t kCommitsBetweenLoads = 32;

// Whether the error is about the file's own state, so that another file may serve instead.
bool IsAbsentOrDamaged(const Error& error) {
  return error.Code() == ErrorCode::kNotFound || error.Code() == ErrorCode::kCorrupt;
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

LogPosition Log::Load(const LogListing& listing, std::int64_t version) const {
  LogPosition position{.state = LogState(table_)};
  // Why a checkpoint was passed over: the cause to report if the commits cannot stand in for it.
  std::optional<Error> obstacle;
  for (const CheckpointFiles& files : listing.checkpoints) {
    if (files.version > version) continue;
    try {
      position = LoadCheckpoint(listing, files);
      break;
    } catch (const Error& error) {
      if (!IsAbsentOrDamaged(error) && error.Code() != ErrorCode::kUnsupported) throw;
      if (!obstacle) obstacle = error;
    }
  }
  while (position.state.Version() < version) {
    if (ApplyNext(position)) continue;
    if (obstacle) throw Error(*obstacle);
    if (listing.first_v2_checkpoint) throw UnsupportedFeature("v2Checkpoint", Access::kRead).At(table_);
    throw MissingCommit(position.state.Version() + 1);
  }
  return position;
}

bool Log::Advance(LogPosition& position) const {
  if (!StillHolds(position)) return false;
  const LogState& state = position.state;
  while (ApplyNext(position)) {
    if (state.Commits().size() % kCommitsBetweenLoads == 0) return false;
  }
  // A commit beyond the next shows a gap, or a race. Another engine may also have cleaned our checkpoint
  // away.
  if (services_.store.Stat(CommitLocation(table_, state.Version() + 2))) return false;
  const Checkpoint* checkpoint = state.GetCheckpoint();
  return checkpoint == nullptr || services_.store.Stat(checkpoint->FirstPart().location);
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

bool Log::ApplyNext(LogPosition& position) const {
  std::string location = CommitLocation(table_, position.state.Version() + 1);
  const std::optional<std::string> text = services_.store.Get(location);
  if (!text) return false;
  position.state.Apply(std::make_shared<Actions>(ParseCommit(*text, location)));
  position.anchor_location = std::move(location);
  position.anchor_bytes = text->substr(0, kAnchorBytes);
  return true;
}

LogPosition Log::LoadCheckpoint(const LogListing& listing, const CheckpointFiles& files) const {
  const auto commit = listing.commits.find(files.version);
  const ObjectInfo& anchor = commit == listing.commits.end() ? files.parts.front() : commit->second;
  return {
      .state = LogState(table_, files.version, std::make_shared<Checkpoint>(services_.parquet, files.parts)),
      .anchor_location = anchor.location,
      .anchor_bytes =
          ReadStart(anchor.location, std::min(kAnchorBytes, static_cast<std::size_t>(anchor.size_bytes)))};
}

std::string Log::ReadStart(const std::string& location, std::size_t size) const {
  std::string bytes(size, '\0');
  services_.store.OpenReader(location)->ReadAt(0, bytes);
  return bytes;
}

Error Log::MissingCommit(std::int64_t version) const {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the Delta log is damaged: the commit of version {} is missing", version),
           .where = CommitLocation(table_, version),
           .next = "restore this file from a backup"}};
}

}  // namespace lochan::delta
