#include "formats/delta/operation_metrics.h"

#include <map>
#include <unordered_map>

#include "table/mirror.h"

namespace lochan::delta {
namespace {

using Numbers = std::map<std::string, std::int64_t>;

struct FileCounts {
  FileTotals added;
  FileTotals removed;
  std::int64_t vectors_added = 0;
  std::int64_t vectors_removed = 0;
  std::int64_t vectors_updated = 0;
};

void Count(std::int64_t size_bytes, FileTotals& totals) {
  ++totals.files;
  totals.bytes += size_bytes;
}

// A file that only gets another deletion vector, or row ids, is neither added nor removed, unless
// `is_logical`.
FileCounts CountFiles(const Actions& actions, bool is_logical) {
  FileCounts counts;
  std::unordered_map<std::string_view, const RemoveFile*> removed;
  for (const RemoveFile& remove : actions.removes) {
    removed.emplace(remove.file.path, &remove);
    counts.vectors_removed += remove.file.deletion_vector ? 1 : 0;
  }
  for (const AddFile& add : actions.adds) {
    if (!add.file.data_change && !is_logical) continue;
    counts.vectors_added += add.file.deletion_vector ? 1 : 0;
    if (const auto same = removed.find(add.file.path); same != removed.end() && !is_logical) {
      counts.vectors_updated += same->second->file.deletion_vector ? 1 : 0;
      removed.erase(same);
    } else {
      Count(add.size_bytes, counts.added);
    }
  }
  for (const auto& [path, remove] : removed) Count(remove->size_bytes.value_or(0), counts.removed);
  return counts;
}

std::int64_t OutputRows(const Change& change) {
  std::int64_t rows = 0;
  for (const DataFile& file : change.added) rows += file.record_count.value_or(0);
  return rows;
}

Numbers RowChangeMetrics(const Change& change, const FileCounts& files) {
  const bool updates = change.operation == Operation::kUpdate;
  return {
      {updates ? "numUpdatedRows" : "numDeletedRows", updates ? change.rows.updated : change.rows.deleted},
      {"numCopiedRows", change.rows.copied},
      {"numAddedFiles", files.added.files},
      {"numAddedBytes", files.added.bytes},
      {"numRemovedFiles", files.removed.files},
      {"numRemovedBytes", files.removed.bytes},
      {"numAddedChangeFiles", std::ssize(change.feed)},
      {"numDeletionVectorsAdded", files.vectors_added},
      {"numDeletionVectorsRemoved", files.vectors_removed},
      {"numDeletionVectorsUpdated", files.vectors_updated},
      {"executionTimeMs", change.elapsed_ms}};
}

Numbers MergeMetrics(const Change& change, const FileCounts& files) {
  return {{"numTargetRowsInserted", change.rows.inserted},
          {"numTargetRowsUpdated", change.rows.updated},
          {"numTargetRowsDeleted", change.rows.deleted},
          {"numTargetRowsCopied", change.rows.copied},
          {"numOutputRows", OutputRows(change)},
          {"numTargetFilesAdded", files.added.files},
          {"numTargetBytesAdded", files.added.bytes},
          {"numTargetFilesRemoved", files.removed.files},
          {"numTargetBytesRemoved", files.removed.bytes},
          {"numTargetChangeFilesAdded", std::ssize(change.feed)},
          {"numTargetDeletionVectorsAdded", files.vectors_added},
          {"numTargetDeletionVectorsRemoved", files.vectors_removed},
          {"numTargetDeletionVectorsUpdated", files.vectors_updated},
          {"executionTimeMs", change.elapsed_ms}};
}

Numbers WriteMetrics(const Change& change, const FileCounts& files) {
  Numbers numbers = {{"numFiles", files.added.files},
                     {"numOutputBytes", files.added.bytes},
                     {"numOutputRows", OutputRows(change)}};
  if (change.parameters.contains(kPredicateParameter)) {
    numbers.merge(RowChangeMetrics(change, files));
  } else if (change.operation == Operation::kOverwrite || change.operation == Operation::kReplace) {
    numbers.insert({{"numRemovedFiles", files.removed.files}, {"numRemovedBytes", files.removed.bytes}});
  }
  return numbers;
}

// Of a restore or a clone.
Numbers TakenMetrics(const Snapshot& base, const Change& change, const FileCounts& files) {
  const FileTotals before = base.Totals();
  const bool clones = change.clone_of != nullptr;
  return {{clones ? "sourceNumOfFiles" : "numOfFilesAfterRestore",
           before.files + files.added.files - files.removed.files},
          {clones ? "sourceTableSize" : "tableSizeAfterRestore",
           before.bytes + files.added.bytes - files.removed.bytes},
          {clones ? "numCopiedFiles" : "numRestoredFiles", clones ? 0 : files.added.files},
          {clones ? "copiedFilesSize" : "restoredFilesSize", clones ? 0 : files.added.bytes},
          {"numRemovedFiles", files.removed.files},
          {"removedFilesSize", files.removed.bytes}};
}

Numbers NumbersOf(const Snapshot& base, const Change& change, const Actions& actions) {
  if (change.forgets || change.statement == kMirrorStatement) return {};
  const bool takes_files = change.restore_to || change.clone_of;
  const FileCounts files = CountFiles(actions, takes_files || change.operation == Operation::kCompact);
  if (takes_files) return TakenMetrics(base, change, files);
  if (change.statement == "CONVERT") return {{"numConvertedFiles", files.added.files}};
  switch (change.operation) {
    case Operation::kDelete:
    case Operation::kUpdate: return RowChangeMetrics(change, files);
    case Operation::kMerge: return MergeMetrics(change, files);
    case Operation::kTruncate:
      return {{"numRemovedFiles", files.removed.files}, {"executionTimeMs", change.elapsed_ms}};
    case Operation::kCompact:
      return {{"numAddedFiles", files.added.files},
              {"numAddedBytes", files.added.bytes},
              {"numRemovedFiles", files.removed.files},
              {"numRemovedBytes", files.removed.bytes},
              {"numDeletionVectorsRemoved", files.vectors_removed}};
    case Operation::kAlter:
    case Operation::kEdit: return {};
    case Operation::kCreate: return change.added.empty() ? Numbers() : WriteMetrics(change, files);
    default: return WriteMetrics(change, files);
  }
}

}  // namespace

TextMap OperationMetrics(const Snapshot& base, const Change& change, const Actions& actions) {
  Numbers numbers = NumbersOf(base, change, actions);
  numbers.insert(change.metrics.begin(), change.metrics.end());
  TextMap metrics;
  for (const auto& [name, number] : numbers) metrics.emplace(name, std::to_string(number));
  return metrics;
}

}  // namespace lochan::delta
