// What one listing of `_delta_log` shows. A plain value.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "storage/object_store.h"

namespace lochan::delta {

struct CheckpointFiles {
  std::int64_t version = 0;
  std::vector<ObjectInfo> parts;
  bool is_uuid_named = false;
};

struct LogListing {
  // A listing can miss a commit that lands while it runs, so only a failed read proves one absent.
  std::map<std::int64_t, ObjectInfo> commits;
  // The checkpoints that have all their parts, none empty. Newest first.
  std::vector<CheckpointFiles> checkpoints;
  // Every file that is named as a checkpoint or a part of one, of use or not.
  std::multimap<std::int64_t, std::string> checkpoint_files;
  // By the first version that they stand for, then by the last.
  std::map<std::int64_t, std::map<std::int64_t, ObjectInfo>> compactions;
  std::set<std::int64_t> checksums;
  // The highest version that any of these files shows. Nullopt if there is no table.
  std::optional<std::int64_t> latest;

  // The oldest version from which each up to `version` can be rebuilt.
  std::int64_t EarliestBefore(std::int64_t version) const;
};

// Leaves out the files of versions before `first_version`.
LogListing ListLog(ObjectStore& store, const std::string& table, std::int64_t first_version = 0);

}  // namespace lochan::delta
