// Chooses the files that are worth rewriting, and groups them into jobs. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/amounts.h"
#include "table/snapshot.h"

namespace lochan {

inline constexpr std::int64_t kUsualTargetBytes = 128 * kMebibyte;

struct CompactionRules {
  enum class Scope : std::uint8_t {
    kSmall,    // Files that are small, oversized or have deletes.
    kNew,      // Those, but for small ones that are clustered already, and all that are not.
    kChanged,  // All of a partition, unless it is as this would leave it.
    kAll,
  };

  Scope scope = Scope::kSmall;
  Predicate filter = {};
  // Empty for none, which kNew and kChanged do not allow.
  std::vector<FieldId> clustering = {};
  // For the new files, in place of the table's.
  std::optional<SortOrder> sort_order = {};
  std::int64_t target_bytes = kUsualTargetBytes;
  std::optional<std::int64_t> small_bytes = {};  // Three quarters of the target unless set.
  std::optional<std::int64_t> oversized_bytes = {};
  std::int64_t min_small_files = 2;   // In a partition.
  std::int64_t min_delete_files = 1;  // Of a data file.
  std::int64_t max_job_bytes = kMebibyte * 1024 * 100;
  // If any, only those with these values of PartitionKey.
  std::set<std::string> partitions = {};
};

// Files that one query rewrites: those of one partition, or of several that have few bytes.
struct CompactionJob {
  std::vector<ScanTask> tasks;
  std::int64_t bytes = 0;  // Less the share of the rows that are known to be deleted.
  std::vector<FieldId> clustering = {};

  // How many of the target size it makes.
  std::int64_t Files(std::int64_t target_bytes) const;
};

std::vector<CompactionJob> PlanCompaction(const Snapshot& snapshot, const CompactionRules& rules);

}  // namespace lochan
