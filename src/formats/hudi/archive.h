// The instants that have left the active timeline, in version 8 and later: Parquet files, which the manifest
// that `_version_` names lists. For one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formats/hudi/timeline.h"

namespace lochan::hudi {

struct ArchivedInstant {
  Instant instant;          // With no files.
  std::string record = {};  // What its completed file held.
  bool has_plan = false;
};

class Archive {
 public:
  // Borrows `place`.
  Archive(const Place& place, const Config& config);

  // The latest time in it. Empty if it has none.
  std::string LastTime() const;
  // In no order.
  void Visit(bool with_records, const std::function<void(ArchivedInstant)>& visit) const;

  // These two need the table's lock. `instants` are at least one, oldest first.
  void Add(const std::vector<ArchivedInstant>& instants);
  void Replace(const std::vector<ArchivedInstant>& instants);

 private:
  std::string At(const std::string& name) const { return JoinLocation(folder_, name); }

  const Place& place_;
  const std::string folder_;
  std::int64_t version_ = 0;
  std::map<std::string, std::int64_t> sizes_;  // By name.
};

}  // namespace lochan::hudi
