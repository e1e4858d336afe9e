// The summary of a snapshot: what it changed, and the table's totals after it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/iceberg/partition_set.h"
#include "table/change.h"

namespace lochan::iceberg {

inline constexpr const char* kOperationKey = "operation";
inline constexpr const char* kTotalFilesKey = "total-data-files";
inline constexpr const char* kTotalBytesKey = "total-files-size";
// Ours: the default spec when the snapshot was made, which Iceberg does not record.
inline constexpr const char* kSpecIdKey = "lochan.partition-spec-id";

// Nullopt if it is absent or no count.
std::optional<std::int64_t> CountIn(const Summary& summary, const std::string& key);

// Of the live data files.
Tally TallyOf(const std::vector<ManifestFile>& manifests);

// For one thread.
class SummaryBuilder {
 public:
  // Starts from the totals of the parent, which it counts if its summary lacks them.
  void Inherit(const SnapshotInfo& parent, const ManifestSet& manifests);
  void Added(const ManifestEntry& entry);
  void Removed(const ManifestEntry& entry);
  void Merged(std::size_t replaced, std::size_t created);

  Summary Finish(const Change& change, std::int32_t spec_id) const;

 private:
  using Counts = std::map<std::string, std::int64_t>;

  std::string OperationName(Operation operation) const;

  Counts totals_;
  Counts added_;
  Counts removed_;
  Summary merges_;
  PartitionSet partitions_;
};

}  // namespace lochan::iceberg
