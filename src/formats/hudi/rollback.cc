#include "formats/hudi/rollback.h"

#include <algorithm>

#include "base/process.h"
#include "formats/hudi/open_instant.h"
#include "formats/hudi/table_lock.h"
#include "table/clean_up.h"

namespace lochan::hudi {
namespace {

constexpr std::int64_t kMaxSilenceMs = 600'000;

// A plan to compact or cluster is no failure: it waits for whoever runs it.
bool HasFailed(const Place& place, const Instant& pending) {
  if (!IsCommitAction(pending.action)) return false;
  ObjectStore& store = place.services.store;
  const std::int64_t now_ms = place.services.clock.NowMs();
  const std::string file = HeartbeatOf(place, pending.time);
  // A writer that takes itself for the only one keeps no heartbeat.
  const std::optional<ObjectInfo> heartbeat = store.Stat(file);
  if (!heartbeat) return pending.Files().back().modified_ms < now_ms - kInFlightMs;
  return heartbeat->modified_ms < now_ms - kMaxSilenceMs ||
         (!IsRemote(file) && HasEnded(store.Get(file).value_or("")));
}

// A write can complete only while it is in flight. Returns the files that keep it pending.
std::optional<std::vector<std::string>> Ground(const Moment& moment, const std::string& time) {
  const Place& place = *moment.place;
  const TableLock lock(place);
  const Timeline timeline = Timeline::ReadFrom(place, moment.config, time);
  if (timeline.FindPending(time) == nullptr) return std::nullopt;
  std::vector<std::string> files;
  place.services.store.ListStartingWith(TimelineLocation(place, moment.config, ""), time + ".",
                                        [&](const ObjectInfo& file) { files.push_back(file.location); });
  for (const std::string& file : files) {
    if (file.ends_with(".inflight")) place.Delete(file);
  }
  return files;
}

}  // namespace

std::vector<std::string> RollBackFailedWrites(const Moment& moment) {
  const Place& place = *moment.place;
  std::vector<std::string> times;
  for (const Instant& pending : moment.timeline.pending) {
    if (!HasFailed(place, pending)) continue;
    // This throws if a later commit has followed it, so that it has only lost its completed file.
    const Groups groups = ListGroups(place, moment.config, moment.timeline, SIZE_MAX);
    const std::optional<std::vector<std::string>> instant_files = Ground(moment, pending.time);
    if (!instant_files) continue;
    // Markers come in several forms, and a listing needs none.
    for (const GroupFile& file : groups.uncommitted) {
      if (file.name.time == pending.time) place.Delete(file.location);
    }
    for (const std::string& file : *instant_files) place.Delete(file);
    DeleteTraces(place, pending.time);
    times.push_back(pending.time);
  }
  return times;
}

}  // namespace lochan::hudi
