#include "formats/delta/history.h"

#include <algorithm>
#include <limits>
#include <optional>

#include <fmt/format.h>

#include "formats/delta/commit_info.h"
#include "formats/delta/paths.h"
#include "formats/delta/protocol.h"

namespace lochan::delta {
namespace {

std::string InstantText(std::int64_t time_ms) {
  constexpr std::int64_t kLimitMs = std::numeric_limits<std::int64_t>::max() / 1000;
  return ToText(std::clamp(time_ms, -kLimitMs, kLimitMs) * 1000, {.kind = TypeKind::kTimestampTz});
}

}  // namespace

KeptVersions::KeptVersions(const Log& log, std::int64_t latest)
    : log_(log), listing_(log.List()), earliest_(listing_.EarliestBefore(latest)), latest_(latest) {}

LogPosition KeptVersions::Load(std::int64_t version) const {
  // A version from before a cleaned stretch of the log may still have all that it needs.
  const bool has_start =
      listing_.commits.contains(0) || listing_.first_v2_checkpoint.value_or(latest_ + 1) <= version ||
      std::ranges::any_of(listing_.checkpoints, [&](const auto& files) { return files.version <= version; });
  if (version < 0 || version > latest_ || !has_start) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("the table has no version {}", version),
                 .where = log_.TableLocation(),
                 .next = latest_ < 0 ? "" : fmt::format("its versions are {} to {}", earliest_, latest_)});
  }
  return log_.Load(listing_, version);
}

std::int64_t KeptVersions::VersionAt(std::int64_t time_ms) const {
  const auto times = CommitTimesMs();
  std::optional<std::int64_t> found;
  for (const auto& [version, committed_ms] : times) {
    if (committed_ms <= time_ms) found = version;
  }
  if (found) return *found;
  throw Error(
      ErrorCode::kNotFound,
      {.what = fmt::format("the table has no version as of {}", InstantText(time_ms)),
       .where = log_.TableLocation(),
       .next = times.empty() ? "" : "its earliest version is of " + InstantText(times.begin()->second)});
}

std::vector<VersionInfo> KeptVersions::Describe() const {
  std::vector<VersionInfo> versions;
  for (const auto& [version, committed_ms] : CommitTimesMs()) {
    versions.push_back(DescribeVersion(version, committed_ms, *log_.ReadCommit(version)));
  }
  return versions;
}

void KeptVersions::VisitDataFiles(const std::function<void(const std::string& location)>& visit) const {
  const std::string& table = log_.TableLocation();
  const auto visit_add = [&](const AddFile& add) {
    if (add.file.deletion_vector) throw UnsupportedFeature("deletionVectors", Access::kRead).At(table);
    visit(ResolvePath(table, add.file.path));
  };
  log_.Load(listing_, earliest_).state.VisitLiveFiles(AddFields::kBasic, visit_add);
  for (const auto& [version, file] : listing_.commits) {
    const auto commit = log_.ReadCommit(version);
    std::ranges::for_each(commit->adds, visit_add);
    for (const std::string& path : commit->change_data_paths) visit(ResolvePath(table, path));
  }
}

std::map<std::int64_t, std::int64_t> KeptVersions::CommitTimesMs() const {
  std::map<std::int64_t, std::int64_t> times;
  std::int64_t time_ms = std::numeric_limits<std::int64_t>::min();
  for (const auto& [version, file] : listing_.commits) {
    time_ms = std::max(time_ms + 1, file.modified_ms);
    if (version >= earliest_ && version <= latest_) times.emplace(version, time_ms);
  }
  return times;
}

}  // namespace lochan::delta
