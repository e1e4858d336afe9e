// What one listing of `_delta_log` shows. A plain value.
//
// `_last_checkpoint` is never read: it may be stale or torn, and only a listing shows a gap in the versions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/object_store.h"

namespace lochan::delta {

struct CheckpointFiles {
  std::int64_t version = 0;
  std::vector<ObjectInfo> parts;
};

struct LogListing {
  // A listing can miss a commit that lands while it runs, so only a failed read proves one absent.
  std::map<std::int64_t, ObjectInfo> commits;
  // The classic checkpoints that have all their parts, none empty. Newest first.
  std::vector<CheckpointFiles> checkpoints;
  // The oldest version with a UUID-named checkpoint.
  std::optional<std::int64_t> first_v2_checkpoint;
  // The highest version that any commit or checkpoint file shows. Nullopt if there is no table.
  std::optional<std::int64_t> latest;

  // The oldest version from which each up to `version` can be rebuilt.
  std::int64_t EarliestBefore(std::int64_t version) const;
};

LogListing ListLog(ObjectStore& store, const std::string& table);

}  // namespace lochan::delta
