#include "formats/delta/history.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "formats/delta/commit_info.h"
#include "formats/delta/commit_times.h"
#include "formats/delta/horizon.h"
#include "table/expiry.h"

namespace lochan::delta {
KeptVersions::KeptVersions(const Log& log, const LogState& latest)
    : log_(log),
      listing_(log.List()),
      earliest_(listing_.EarliestBefore(latest.Version())),
      latest_(latest.Version()),
      horizon_(HorizonOf(latest)),
      first_stamped_(FirstStampedVersion(latest).value_or(latest_ + 1)) {}

LogPosition KeptVersions::Load(std::int64_t version) const {
  if (version >= 0 && version < horizon_)
    throw Vacuumed(VersionId{version}, VersionId{std::max(horizon_, earliest_)}, log_.TableLocation());
  // A version from before a cleaned stretch of the log may still have all that it needs.
  const bool has_start =
      listing_.commits.contains(0) ||
      std::ranges::any_of(listing_.checkpoints, [&](const auto& files) { return files.version <= version; });
  if (version < 0 || version > latest_ || !has_start) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("the table has no version {}", version),
                 .where = log_.TableLocation(),
                 .next = latest_ < 0 ? ""
                                     : fmt::format("its versions are {} to {}", std::max(horizon_, earliest_),
                                                   latest_)});
  }
  return log_.Load(listing_, version);
}

std::int64_t KeptVersions::VersionAt(std::int64_t time_ms) const {
  std::optional<std::int64_t> found;
  std::optional<std::int64_t> earliest_ms;
  std::vector<std::int64_t> stamped;
  for (const auto& [version, file_ms] : KeptFileTimesMs()) {
    if (version >= first_stamped_) {
      stamped.push_back(version);
      continue;
    }
    if (!earliest_ms) earliest_ms = file_ms;
    if (file_ms <= time_ms) found = version;
  }
  const auto later = std::ranges::partition_point(
      stamped, [&](std::int64_t version) { return ReadStampMs(version) <= time_ms; });
  if (later != stamped.begin()) return *std::prev(later);
  if (found) return *found;
  if (!stamped.empty()) {
    const std::int64_t stamp_ms = ReadStampMs(stamped.front());
    earliest_ms = std::min(stamp_ms, earliest_ms.value_or(stamp_ms));
  }
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("the table has no version as of {}", InstantText(time_ms)),
               .where = log_.TableLocation(),
               .next = earliest_ms ? "its earliest version is of " + InstantText(*earliest_ms) : ""});
}

std::map<std::int64_t, std::int64_t> KeptVersions::CommitTimesMs() const {
  auto times = KeptFileTimesMs();
  for (auto& [version, time_ms] : times) {
    if (version >= first_stamped_) time_ms = ReadStampMs(version);
  }
  return times;
}

std::vector<VersionInfo> KeptVersions::Describe(std::size_t count) const {
  std::map<std::int64_t, std::int64_t> times = KeptFileTimesMs();
  while (times.size() > count) times.erase(times.begin());
  std::vector<VersionInfo> versions;
  for (const auto& [version, file_ms] : times) {
    const auto commit = log_.ReadCommit(version);
    const std::int64_t committed_ms =
        version >= first_stamped_ ? StampMs(log_.TableLocation(), version, *commit) : file_ms;
    versions.emplace_back(DescribeVersion(version, committed_ms, *commit)).is_vacuumed = version < horizon_;
  }
  return versions;
}

std::map<std::int64_t, std::int64_t> KeptVersions::KeptFileTimesMs() const {
  auto times = FileTimesMs(listing_);
  std::erase_if(times, [&](const auto& entry) { return entry.first < earliest_ || entry.first > latest_; });
  return times;
}

std::int64_t KeptVersions::ReadStampMs(std::int64_t version) const {
  return StampMs(log_.TableLocation(), version, *log_.ReadCommit(version));
}

}  // namespace lochan::delta
