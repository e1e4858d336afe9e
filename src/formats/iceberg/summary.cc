#include "formats/iceberg/summary.h"

#include <unordered_set>

#include "formats/iceberg/partition_codec.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"

namespace lochan::iceberg {
namespace {

// Incremental readers go by this, so it follows what happened to the files more than what the statement was.
std::string OperationName(const Change& change) {
  const bool is_delete = change.operation == Operation::kDelete || change.operation == Operation::kTruncate;
  if (change.operation == Operation::kReplace && !change.removed.empty()) return "overwrite";
  if (change.added.empty() && (is_delete || !change.removed.empty())) return "delete";
  return change.removed.empty() ? "append" : "overwrite";
}

std::int64_t RecordsOf(const std::vector<DataFile>& files) {
  std::int64_t records = 0;
  for (const DataFile& file : files) records += file.record_count.value_or(0);
  return records;
}

std::size_t ChangedPartitions(const Change& change, std::int32_t spec_id) {
  std::unordered_set<std::string> partitions;
  for (const DataFile& file : change.added) partitions.insert(PartitionKey(spec_id, file.partition));
  for (const DataFile& file : change.removed) partitions.insert(PartitionKey(file.spec_id, file.partition));
  return partitions.size();
}

}  // namespace

std::optional<std::int64_t> CountIn(const Summary& summary, const std::string& key) {
  return ParseCount(ValueOf(summary, key));
}

Tally TallyOf(const std::vector<ManifestFile>& manifests) {
  Tally total;
  for (const ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes) continue;
    total.files += manifest.Live().files;
    total.rows += manifest.Live().rows;
  }
  return total;
}

std::int64_t BytesOf(const std::vector<DataFile>& files) {
  std::int64_t bytes = 0;
  for (const DataFile& file : files) bytes += file.size_bytes;
  return bytes;
}

Summary Summarize(const Change& change, std::int32_t spec_id, const Tally& total, std::int64_t total_bytes) {
  Summary summary = {{kOperationKey, OperationName(change)},
                     {"changed-partition-count", std::to_string(ChangedPartitions(change, spec_id))},
                     {kTotalFilesKey, std::to_string(total.files)},
                     {"total-records", std::to_string(total.rows)},
                     {kTotalBytesKey, std::to_string(total_bytes)},
                     {"total-delete-files", "0"},
                     {"total-position-deletes", "0"},
                     {"total-equality-deletes", "0"},
                     {"engine-name", "lochan"},
                     {kCommitIdKey, change.commit_id},
                     {kSpecIdKey, std::to_string(spec_id)}};
  if (!change.added.empty()) {
    summary["added-data-files"] = std::to_string(change.added.size());
    summary["added-records"] = std::to_string(RecordsOf(change.added));
    summary["added-files-size"] = std::to_string(BytesOf(change.added));
  }
  if (!change.removed.empty()) {
    summary["deleted-data-files"] = std::to_string(change.removed.size());
    summary["deleted-records"] = std::to_string(RecordsOf(change.removed));
    summary["removed-files-size"] = std::to_string(BytesOf(change.removed));
  }
  if (change.restore_to) {
    summary["lochan.restored-snapshot-id"] = std::to_string(static_cast<std::int64_t>(*change.restore_to));
  }
  return summary;
}

}  // namespace lochan::iceberg
