#include "formats/delta/log_cleanup.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>

#include "formats/delta/action_reader.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/checkpoint_writer.h"
#include "formats/delta/checksum.h"
#include "formats/delta/commit_times.h"
#include "formats/delta/horizon.h"
#include "formats/delta/log.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "storage/location.h"
#include "table/calendar.h"
#include "table/clean_up.h"

namespace lochan::delta {
namespace {

std::int64_t MidnightBefore(std::int64_t time_ms) {
  return FloorDiv(std::max<std::int64_t>(time_ms, 0), kDayMs) * kDayMs;
}

// The newest checkpoint of a version that was committed by `cutoff_ms`. Null if there is none.
const CheckpointFiles* OldestKept(const LogListing& listing, std::int64_t cutoff_ms) {
  std::int64_t cutoff_version = kBeforeFirstVersion;
  for (const auto& [version, time_ms] : FileTimesMs(listing)) {
    if (time_ms <= cutoff_ms) cutoff_version = version;
  }
  const auto found = std::ranges::find_if(
      listing.checkpoints, [&](const CheckpointFiles& files) { return files.version <= cutoff_version; });
  return found == listing.checkpoints.end() ? nullptr : &*found;
}

// It is about to be the only record of all that came before it.
void CheckWhole(const std::string& table, const CheckpointFiles& files, const Services& services) {
  const LogState state(table, files.version, std::make_shared<Checkpoint>(services, table, files));
  state.VisitLiveFiles(AddFields::kAll, [](const AddFile&) {});
  const std::optional<Checksum> checksum = FindChecksum(state, services.store);
  if (checksum && Mismatch(state, *checksum))
    throw DamagedLog("a checkpoint is at odds with its checksum file", files.parts.front().location);
}

void Delete(const std::string& location, ObjectStore& store) {
  store.Delete(location);
  if (const auto companion = HadoopChecksumLocation(location)) store.Delete(*companion);
}

void DeleteCommitsBefore(const LogListing& listing, std::int64_t kept, ObjectStore& store) {
  for (const auto& [version, file] : listing.commits) {
    if (version < kept) Delete(file.location, store);
  }
}

// Checksums, checkpoints and compaction files.
void DeleteSummariesBefore(const std::string& table, const LogListing& listing, std::int64_t kept,
                           ObjectStore& store) {
  for (const std::int64_t version : listing.checksums) {
    if (version < kept) Delete(ChecksumLocation(table, version), store);
  }
  for (const auto& [version, location] : listing.checkpoint_files) {
    if (version < kept) Delete(location, store);
  }
  for (const auto& [first, files] : listing.compactions) {
    if (first > kept) break;
    for (const auto& [last, file] : files) Delete(file.location, store);
  }
}

// One from after `cutoff_ms` may belong to a checkpoint that is still being written.
void DeleteUnusedSidecars(const std::string& table, std::int64_t cutoff_ms, const Services& services) {
  std::set<std::string> unused;
  services.store.List(SidecarFolder(table), ListDepth::kChildren, [&](const ObjectInfo& file) {
    if (file.modified_ms < cutoff_ms && file.location.ends_with(".parquet")) unused.insert(file.location);
  });
  if (unused.empty()) return;
  for (const CheckpointFiles& files : ListLog(services.store, table).checkpoints) {
    const Checkpoint checkpoint(services, table, files);
    for (const ObjectInfo& sidecar : checkpoint.Sidecars()) unused.erase(sidecar.location);
  }
  for (const std::string& location : unused) Delete(location, services.store);
}

// A writer that began earlier will try for one of these versions. Were the name free, its commit would land
// there, behind the checkpoint, and be lost.
void BlankCommits(const Log& log, const LogListing& listing, std::int64_t first, const LogState& kept,
                  ObjectStore& store) {
  log.VisitCommits(
      listing, first, kept.Version() - 1, [&](std::int64_t, const ObjectInfo& file, const Actions& commit) {
        if (IsBlanked(commit)) return;
        if (const auto stale = HadoopChecksumLocation(file.location)) store.Delete(*stale);
        store.Put(file.location, CommitText(Blanked(commit, kept.GetMetadata())), PutMode::kOverwrite);
        store.Backdate(file.location, file.modified_ms);
      });
}

}  // namespace

void CleanLog(const LogState& state, const Services& services) {
  const std::string& table = state.TableLocation();
  const CleanupSettings settings = ReadCleanupSettings(state.GetMetadata().configuration);
  if (!settings.enabled) return;
  const std::int64_t cutoff_ms = MidnightBefore(services.clock.NowMs() - settings.retention_ms);
  // A young table is spared the listing.
  const std::optional<ObjectInfo> first = services.store.Stat(CommitLocation(table, 0));
  if (first && first->modified_ms > cutoff_ms) return;

  const LogListing listing = ListLog(services.store, table);
  const CheckpointFiles* kept = OldestKept(listing, cutoff_ms);
  if (kept == nullptr || kept->version < settings.protected_before) return;
  const bool is_clean = listing.commits.begin()->first >= kept->version &&
                        listing.checkpoint_files.begin()->first >= kept->version;
  if (is_clean) return;
  CheckWhole(table, *kept, services);
  // Commits go first and oldest first, so that whatever a crash leaves still has what it rests on.
  DeleteCommitsBefore(listing, kept->version, services.store);
  DeleteSummariesBefore(table, listing, kept->version, services.store);
  DeleteUnusedSidecars(table, MidnightBefore(services.clock.NowMs()) - kDayMs, services);
}

void CutLog(const std::string& table, std::int64_t version, const Services& services) {
  const Log log(services, table);
  LogListing listing = log.List();
  if (!listing.commits.contains(version)) return;  // Its retention has passed.
  const LogState kept = log.Load(listing, version).state;
  if (!kept.Commits().empty()) {
    WriteCheckpoint(kept, services);
    listing = log.List();
  }
  const auto checkpoint = std::ranges::find(listing.checkpoints, version, &CheckpointFiles::version);
  if (checkpoint == listing.checkpoints.end())
    throw DamagedLog("a checkpoint is missing", CheckpointLocation(table, version));
  CheckWhole(table, *checkpoint, services);

  std::int64_t first_recent = 1;
  for (const auto& [earlier, time_ms] : FileTimesMs(listing)) {
    if (earlier < version && time_ms < services.clock.NowMs() - kInFlightMs) first_recent = earlier + 1;
  }
  // No replay can start before the blanks by the time that they are written.
  DeleteCommitsBefore(listing, first_recent, services.store);
  DeleteSummariesBefore(table, listing, version, services.store);
  BlankCommits(log, listing, first_recent, kept, services.store);
  DeleteUnusedSidecars(table, checkpoint->parts.front().modified_ms + 1, services);
}

}  // namespace lochan::delta
