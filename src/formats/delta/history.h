// The versions that a Delta log still holds. It lists the whole log at most once, and for recent versions
// only the end. Borrows the log.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/delta/log.h"
#include "table/table.h"

namespace lochan::delta {

// A commit's time depends on those of all commit files before it. This sums them up, as far as `version`.
struct TimeMark {
  std::int64_t version = 0;
  std::int64_t modified_ms = 0;
  std::int64_t time_ms = 0;
};

class KeptVersions {
 public:
  // `latest` was found before this call, so the listing cannot miss a commit up to it.
  KeptVersions(const Log& log, const LogState& latest);

  // These two throw kNotFound, naming what was asked for and what there is. A version that has been vacuumed
  // is not loaded.
  LogPosition Load(std::int64_t version) const;
  std::int64_t VersionAt(std::int64_t time_ms) const;

  // The newest ones, oldest first. It lists from `mark` on if it can, and moves that on for the next call.
  std::vector<VersionInfo> Describe(std::size_t count, std::optional<TimeMark>& mark) const;

 private:
  const LogListing& Listing() const;
  std::int64_t Earliest() const { return Listing().EarliestBefore(latest_); }
  std::map<std::int64_t, std::int64_t> RecentFileTimesMs(std::size_t count,
                                                         std::optional<TimeMark>& mark) const;
  std::map<std::int64_t, std::int64_t> KeptFileTimesMs() const;
  std::int64_t ReadStampMs(std::int64_t version) const;

  const Log& log_;
  mutable std::optional<LogListing> listing_;
  std::int64_t latest_;
  std::int64_t horizon_;
  std::int64_t first_stamped_;  // Past `latest_` if the table has no in-commit timestamps.
};

}  // namespace lochan::delta
