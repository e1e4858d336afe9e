// The versions that a Delta log still holds, as one listing shows them. Borrows the log.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/delta/log.h"
#include "table/table.h"

namespace lochan::delta {

class KeptVersions {
 public:
  // `latest` was found before this call, so the listing cannot miss a commit up to it.
  KeptVersions(const Log& log, const LogState& latest);

  // These two throw kNotFound, naming what was asked for and what there is. A version that has been vacuumed
  // is not loaded.
  LogPosition Load(std::int64_t version) const;
  std::int64_t VersionAt(std::int64_t time_ms) const;

  // By version. Reads the commits that record their own time.
  std::map<std::int64_t, std::int64_t> CommitTimesMs() const;
  // The newest ones, oldest first.
  std::vector<VersionInfo> Describe(std::size_t count) const;

 private:
  std::map<std::int64_t, std::int64_t> KeptFileTimesMs() const;
  std::int64_t ReadStampMs(std::int64_t version) const;

  const Log& log_;
  LogListing listing_;
  std::int64_t earliest_;
  std::int64_t latest_;
  std::int64_t horizon_;
  std::int64_t first_stamped_;  // Past `latest_` if the table has no in-commit timestamps.
};

}  // namespace lochan::delta
