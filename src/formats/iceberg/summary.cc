#include "formats/iceberg/summary.h"

#include <algorithm>
#include <array>

#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"
#include "table/news.h"

namespace lochan::iceberg {
namespace {

// What is counted. A key of the summary is one of these after "added-", "removed-" or "total-".
constexpr const char* kDataFiles = "data-files";
constexpr const char* kRecords = "records";
constexpr const char* kBytes = "files-size";
constexpr const char* kDeleteFiles = "delete-files";
constexpr const char* kPositionDeletes = "position-deletes";
constexpr const char* kEqualityDeletes = "equality-deletes";
constexpr std::array kTotalled = {kDataFiles,   kRecords,         kBytes,
                                  kDeleteFiles, kPositionDeletes, kEqualityDeletes};

void Count(const ManifestEntry& entry, std::map<std::string, std::int64_t>& counts) {
  const std::int64_t rows = entry.file.record_count.value();
  counts[kBytes] += entry.vector ? entry.vector->length : entry.file.size_bytes;
  if (entry.content == Content::kData) {
    ++counts[kDataFiles];
    counts[kRecords] += rows;
    return;
  }
  const bool by_equality = entry.content == Content::kEqualityDeletes;
  ++counts[kDeleteFiles];
  ++counts[by_equality ? "equality-delete-files" : entry.vector ? "dvs" : "position-delete-files"];
  counts[by_equality ? kEqualityDeletes : kPositionDeletes] += rows;
}

std::int64_t CountOf(const std::map<std::string, std::int64_t>& counts, const std::string& what) {
  const auto found = counts.find(what);
  return found == counts.end() ? 0 : found->second;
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

void SummaryBuilder::Inherit(const SnapshotInfo& parent, const ManifestSet& manifests) {
  const Summary summary = SummaryOf(parent);
  for (const std::string what : kTotalled) {
    if (const auto total = CountIn(summary, "total-" + what)) totals_[what] = *total;
  }
  std::int64_t files = 0;
  for (const ManifestFile& manifest : manifests.All()) files += manifest.Live().files;
  const Tally data = TallyOf(manifests.All());
  if (totals_.size() == kTotalled.size() && totals_[kDataFiles] == data.files &&
      totals_[kRecords] == data.rows && totals_[kDeleteFiles] == files - data.files) {
    return;
  }
  totals_.clear();
  manifests.VisitLive({.wants_manifest = AnyManifest},
                      [&](const ManifestEntry& entry) { Count(entry, totals_); });
}

void SummaryBuilder::Added(const ManifestEntry& entry) {
  Count(entry, added_);
  partitions_.Add(entry.file);
}

void SummaryBuilder::Removed(const ManifestEntry& entry) {
  Count(entry, removed_);
  partitions_.Add(entry.file);
}

void SummaryBuilder::Merged(std::size_t replaced, std::size_t created) {
  merges_ = {{"manifests-replaced", std::to_string(replaced)},
             {"manifests-created", std::to_string(created)}};
}

Summary SummaryBuilder::Finish(const Change& change, std::int32_t spec_id) const {
  Summary summary = change.summary;
  if (change.merges_metadata) summary.insert(merges_.begin(), merges_.end());
  summary[kOperationKey] = OperationName(change.operation);
  summary["changed-partition-count"] = std::to_string(partitions_.Size());
  summary["engine-name"] = "lochan";
  summary[kCommitIdKey] = change.commit_id;
  summary[kSpecIdKey] = std::to_string(spec_id);
  if (change.operation == Operation::kDelete && added_.contains(kDataFiles))
    summary[kOnlyDeletesKey] = "true";
  if (change.restore_to)
    summary["lochan.restored-snapshot-id"] = std::to_string(static_cast<std::int64_t>(*change.restore_to));

  for (const auto& [what, count] : added_) summary["added-" + what] = std::to_string(count);
  for (const auto& [what, count] : removed_)
    summary[(what == kDataFiles || what == kRecords ? "deleted-" : "removed-") + what] =
        std::to_string(count);
  for (const std::string what : kTotalled)
    summary["total-" + what] =
        std::to_string(CountOf(totals_, what) + CountOf(added_, what) - CountOf(removed_, what));
  return summary;
}

// Incremental readers go by this, so it follows what happened to the files more than what the statement was.
std::string SummaryBuilder::OperationName(Operation operation) const {
  if (operation == Operation::kCompact) return "replace";
  const bool takes_rows = removed_.contains(kDataFiles) || added_.contains(kDeleteFiles);
  const bool is_delete = operation == Operation::kDelete || operation == Operation::kTruncate;
  if (!added_.contains(kDataFiles) && (is_delete || takes_rows)) return "delete";
  return takes_rows ? "overwrite" : "append";
}

}  // namespace lochan::iceberg
