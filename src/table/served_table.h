// A Table whose server keeps its history to itself, and hands out each file. Those all lie under its
// location, which that server cannot choose. Thread-safe.
#pragma once

#include <optional>
#include <vector>

#include "table/changes.h"

namespace lochan {

// With neither, the latest version.
struct RangeEnd {
  std::optional<VersionId> version = {};
  std::optional<std::int64_t> time_ms = {};
};

struct ServedChanges {
  std::vector<VersionInfo> versions;  // One for each of the feed's.
  ChangeFeed feed;
};

class ServedTable {
 public:
  virtual ~ServedTable() = default;

  // Both ends are included.
  virtual ServedChanges ChangesBetween(const RangeEnd& first, const RangeEnd& last) = 0;
};

}  // namespace lochan
