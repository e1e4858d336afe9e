#include "formats/delta/history.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "formats/delta/commit_info.h"
#include "formats/delta/commit_times.h"
#include "formats/delta/horizon.h"
#include "table/expiry.h"

namespace lochan::delta {
namespace {

// More than lie between two checkpoints of most tables, and with their other files one page of a store's
// listing.
constexpr std::int64_t kRecentVersions = 256;

}  // namespace

KeptVersions::KeptVersions(const Log& log, const LogState& latest)
    : log_(log),
      latest_(latest.Version()),
      horizon_(HorizonOf(latest)),
      first_stamped_(FirstStampedVersion(latest).value_or(latest_ + 1)) {}

LogPosition KeptVersions::Load(std::int64_t version) const {
  if (version >= 0 && version < horizon_)
    throw Vacuumed(VersionId{version}, VersionId{std::max(horizon_, Earliest())}, log_.TableLocation());
  if (!listing_ && version > kRecentVersions && version <= latest_) {
    if (auto position = log_.LoadFromCheckpoint(log_.List(version - kRecentVersions), version))
      return *std::move(position);
  }
  const LogListing& listing = Listing();
  // A version from before a cleaned stretch of the log may still have all that it needs.
  const bool has_start =
      listing.commits.contains(0) ||
      std::ranges::any_of(listing.checkpoints, [&](const auto& files) { return files.version <= version; });
  if (version < 0 || version > latest_ || !has_start) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("the table has no version {}", version),
                 .where = log_.TableLocation(),
                 .next = latest_ < 0 ? ""
                                     : fmt::format("its versions are {} to {}",
                                                   std::max(horizon_, Earliest()), latest_)});
  }
  return log_.Load(listing, version);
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

std::vector<VersionInfo> KeptVersions::Describe(std::size_t count, std::optional<TimeMark>& mark) const {
  std::map<std::int64_t, std::int64_t> times = RecentFileTimesMs(count, mark);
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

const LogListing& KeptVersions::Listing() const {
  if (!listing_) listing_ = log_.List();
  return *listing_;
}

// Those of the last `count` versions, and perhaps more.
std::map<std::int64_t, std::int64_t> KeptVersions::RecentFileTimesMs(std::size_t count,
                                                                     std::optional<TimeMark>& mark) const {
  const auto marked = [&](std::map<std::int64_t, std::int64_t> times, const LogListing& listing) {
    const auto first = times.lower_bound(latest_ - kRecentVersions);
    if (first != times.end())
      mark = {first->first, listing.commits.at(first->first).modified_ms, first->second};
    return times;
  };
  if (mark && std::cmp_greater(latest_ - mark->version, count)) {
    LogListing end = log_.List(mark->version);
    end.commits.erase(end.commits.upper_bound(latest_), end.commits.end());
    if (std::ssize(end.commits) == latest_ - mark->version + 1 &&
        end.commits.at(mark->version).modified_ms == mark->modified_ms)
      return marked(FileTimesMs(end, mark->time_ms - 1), end);
  }
  return marked(KeptFileTimesMs(), Listing());
}

std::map<std::int64_t, std::int64_t> KeptVersions::KeptFileTimesMs() const {
  auto times = FileTimesMs(Listing());
  const std::int64_t earliest = Earliest();
  std::erase_if(times, [&](const auto& entry) { return entry.first < earliest || entry.first > latest_; });
  return times;
}

std::int64_t KeptVersions::ReadStampMs(std::int64_t version) const {
  return StampMs(log_.TableLocation(), version, *log_.ReadCommit(version));
}

}  // namespace lochan::delta
