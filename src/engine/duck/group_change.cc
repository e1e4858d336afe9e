#include "engine/duck/group_change.h"

#include <algorithm>
#include <unordered_set>

#include "engine/duck/direct_scan.h"
#include "engine/duck/log_merge.h"
#include "table/file_groups.h"

namespace lochan::engine {
namespace {

void ForEachKey(const ScanContext& scans, const ScanTask& task,
                const std::function<void(std::string_view key, std::int64_t position)>& visit) {
  const std::vector<Field> columns = {StampColumn(Stamp::kKey)};
  ScanWithPositions(scans, task, columns, MappingByName(columns),
                    [&](duckdb::DataChunk& rows, const std::int64_t* positions) {
                      const auto* keys = duckdb::FlatVector::GetData<duckdb::string_t>(rows.data[0]);
                      for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
                        if (duckdb::FlatVector::IsNull(rows.data[0], row))
                          throw Error(ErrorCode::kCorrupt, {.what = "a row has no record key"});
                        visit({keys[row].GetData(), keys[row].GetSize()}, positions[row]);
                      }
                    });
}

}  // namespace

void GroupChange::Note(const PartitionValues& values, const std::vector<Value>& ordering) {
  if (!partition) partition = values;
  has_several_partitions |= partition != values;
  has_null_ordering |= std::ranges::any_of(ordering, IsNull);
}

std::optional<PartitionValues> GroupChange::Partition() const {
  if (!task) return has_several_partitions ? std::nullopt : partition;
  const DataFile& file = task->file;
  const bool is_kept =
      !has_several_partitions && file.spec_id == 0 && partition.value_or(file.partition) == file.partition;
  return is_kept ? std::optional(file.partition) : std::nullopt;
}

// Two keys with one hash cost no more than a rewrite.
std::optional<std::vector<std::string>> KeysToDelete(const ScanContext& scans, const GroupChange& change) {
  const std::hash<std::string_view> hash;
  const ScanTask& task = change.task.value();
  // A NULL ordering value would let a later record win in the logs, and yet lose to the base file. And
  // readers take a log's rows to be in the partition of their base file.
  if (change.has_null_ordering || (task.file.spec_id == 0 && !change.Partition())) return std::nullopt;
  std::unordered_set<std::size_t> logged(change.joining.begin(), change.joining.end());
  bool is_ambiguous = logged.size() < change.joining.size();
  // A row that a log has deleted would come back, if its key did with an earlier ordering value.
  if (!logged.empty() && task.file.logs && task.file.format != FileFormat::kLog) {
    ForEachKey(scans, AloneOf(task.file, task.file),
               [&](std::string_view key, std::int64_t) { is_ambiguous |= logged.contains(hash(key)); });
  }
  std::vector<std::size_t> others;
  std::vector<std::string> deleted;
  ForEachKey(scans, task, [&](std::string_view key, std::int64_t position) {
    if (!change.gone->Contains(position)) return others.push_back(hash(key));
    is_ambiguous |= !logged.insert(hash(key)).second;
    if (!change.updated.Contains(position)) deleted.emplace_back(key);
  });
  if (is_ambiguous || (others.empty() && !change.GainsRows()) ||
      std::ranges::any_of(others, [&](std::size_t other) { return logged.contains(other); }))
    return std::nullopt;
  return deleted;
}

}  // namespace lochan::engine
