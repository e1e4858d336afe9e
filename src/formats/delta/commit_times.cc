#include "formats/delta/commit_times.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/checksum.h"
#include "formats/delta/log.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "table/value.h"

namespace lochan::delta {
namespace {

constexpr const char* kSinceVersion = "delta.inCommitTimestampEnablementVersion";
constexpr const char* kSinceTime = "delta.inCommitTimestampEnablementTimestamp";

bool IsStamped(const Protocol& protocol, const Metadata& metadata) {
  return protocol.ListsForWriters("inCommitTimestamp") &&
         PropertyWord(metadata.configuration, "delta.enableInCommitTimestamps") == "true";
}

// What the next commit's timestamp must pass.
std::int64_t PreviousTimeMs(const LogState& base, const Services& services) {
  const std::string& table = base.TableLocation();
  if (base.Version() == kBeforeFirstVersion) return 0;
  if (FirstStampedVersion(base)) {
    const auto commit =
        base.Commits().empty() ? Log(services, table).FindCommit(base.Version()) : base.Commits().back();
    if (commit) return StampMs(table, base.Version(), *commit);
    const std::optional<Checksum> checksum = FindChecksum(base, services.store);
    if (checksum && checksum->in_commit_timestamp_ms) return *checksum->in_commit_timestamp_ms;
  }
  const auto times = FileTimesMs(ListLog(services.store, table));
  return times.empty() ? 0 : times.rbegin()->second;
}

// Makes the two properties those of `source`, whatever a RESTORE, a clone or a user put there.
void CopyEnablement(const TextMap& source, TextMap& configuration) {
  const auto is_enablement = [](const auto& entry) {
    return EqualsIgnoreCase(entry.first, kSinceVersion) || EqualsIgnoreCase(entry.first, kSinceTime);
  };
  std::erase_if(configuration, is_enablement);
  for (const auto& entry : source) {
    if (is_enablement(entry)) configuration.insert(entry);
  }
}

}  // namespace

std::map<std::int64_t, std::int64_t> FileTimesMs(const LogListing& listing, std::int64_t after_ms) {
  std::map<std::int64_t, std::int64_t> times;
  std::int64_t time_ms = after_ms;
  for (const auto& [version, file] : listing.commits) {
    time_ms = std::max(time_ms + 1, file.modified_ms);
    times.emplace(version, time_ms);
  }
  return times;
}

std::optional<std::int64_t> FirstStampedVersion(const LogState& state) {
  if (!IsStamped(state.GetProtocol(), state.GetMetadata())) return std::nullopt;
  const std::optional<Value> version =
      FromText(PropertyWord(state.GetMetadata().configuration, kSinceVersion), {.kind = TypeKind::kLong});
  return version ? std::get<std::int64_t>(*version) : 0;
}

std::int64_t StampMs(const std::string& table, std::int64_t version, const Actions& commit) {
  const auto stamp_ms = commit.info ? commit.info->in_commit_timestamp_ms : std::nullopt;
  // No later commit could pass the greatest number.
  if (stamp_ms && *stamp_ms < std::numeric_limits<std::int64_t>::max()) return *stamp_ms;
  throw DamagedLog("a commit lacks its in-commit timestamp", CommitLocation(table, version));
}

void StampCommit(const LogState& base, Actions& commit, const Services& services) {
  TextMap enablement;
  if (IsStamped(commit.protocol.value_or(base.GetProtocol()), commit.metadata.value_or(base.GetMetadata()))) {
    const std::int64_t stamp_ms = std::max(services.clock.NowMs(), PreviousTimeMs(base, services) + 1);
    if (!commit.info) commit.info = CommitInfo{};
    commit.info->timestamp_ms = stamp_ms;
    commit.info->in_commit_timestamp_ms = stamp_ms;
    if (FirstStampedVersion(base)) {
      enablement = base.GetMetadata().configuration;
    } else if (base.Version() != kBeforeFirstVersion) {
      enablement = {{kSinceVersion, std::to_string(base.Version() + 1)},
                    {kSinceTime, std::to_string(stamp_ms)}};
      if (!commit.metadata) commit.metadata = base.GetMetadata();
    }
  }
  if (commit.metadata) CopyEnablement(enablement, commit.metadata->configuration);
}

}  // namespace lochan::delta
