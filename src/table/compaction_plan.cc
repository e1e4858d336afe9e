#include "table/compaction_plan.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "table/clustering.h"

namespace lochan {
namespace {

using Scope = CompactionRules::Scope;

// The sink writes this many at once.
constexpr int kMaxPartitionsInJob = 64;
// Each run over a few new rows leaves a tiny file that is clustered. So many of those are merged after all.
constexpr std::int64_t kMaxTinyClustered = 8;

std::int64_t LiveBytes(const ScanTask& task) {
  const std::optional<std::int64_t> rows = task.ExactRowCount();
  if (!rows || rows == task.file.record_count) return task.file.size_bytes;
  return static_cast<std::int64_t>(Int128{task.file.size_bytes} * *rows / *task.file.record_count);
}

// Sorts the files of one partition by whether they are to be rewritten.
class Partition {
 public:
  explicit Partition(const CompactionRules& rules) : rules_(rules) {}

  void Add(ScanTask task) {
    const DataFile& file = task.file;
    const std::vector<FieldId> clustered_by = ClusteredBy(file);
    const bool is_as_wanted = file.is_clustered_elsewhere || clustered_by == rules_.clustering;
    const bool is_faulty = task.SideFileCount() >= rules_.min_delete_files ||
                           file.size_bytes > rules_.oversized_bytes.value_or(file.size_bytes);
    // Merging would undo much of the clustering, so such a file must be far too small.
    const std::int64_t small_bytes = rules_.small_bytes.value_or(rules_.target_bytes / 4 * 3);
    const bool is_small =
        !file.is_clustered_elsewhere && file.size_bytes < small_bytes / (clustered_by.empty() ? 1 : 3);
    const bool keeps_its_box = rules_.clustering.empty() ? rules_.scope == Scope::kSmall && !rules_.sort_order
                                                         : rules_.scope == Scope::kNew && is_as_wanted;
    if (is_faulty && keeps_its_box && !clustered_by.empty() && LiveBytes(task) >= small_bytes / 3) {
      lone_.push_back(std::move(task));
    } else if (is_faulty || rules_.scope == Scope::kAll || (rules_.scope != Scope::kSmall && !is_as_wanted)) {
      due_.push_back(std::move(task));
    } else if (is_small || rules_.scope == Scope::kChanged) {
      optional_.push_back(std::move(task));
    }
  }

  std::vector<ScanTask> TakeChosen() {
    if (TakesOptional()) std::ranges::move(optional_, std::back_inserter(due_));
    return std::move(due_);
  }

  std::vector<ScanTask> TakeLone() { return std::move(lone_); }

 private:
  bool TakesOptional() const {
    const std::int64_t count = std::ssize(optional_);
    if (rules_.scope == Scope::kNew) return count + (due_.empty() ? 0 : 1) >= kMaxTinyClustered;
    if (!due_.empty()) return true;
    if (rules_.scope == Scope::kSmall) return count >= std::max<std::int64_t>(rules_.min_small_files, 2);
    CompactionJob all;
    for (const ScanTask& task : optional_) all.bytes += task.file.size_bytes;
    const std::int64_t wanted = all.Files(rules_.target_bytes);
    return count >= 2 * wanted || wanted >= 2 * count;
  }

  const CompactionRules& rules_;
  std::vector<ScanTask> lone_;  // Each is rewritten by itself: with others, its rows would spread out.
  std::vector<ScanTask> due_;
  std::vector<ScanTask> optional_;  // They go along, or once there are enough of them.
};

class JobPacker {
 public:
  explicit JobPacker(const CompactionRules& rules) : rules_(rules) {}

  void Add(std::vector<ScanTask> partition) {
    CompactionJob job;
    for (ScanTask& task : partition) {
      if (job.bytes >= rules_.max_job_bytes) jobs_.push_back(std::exchange(job, {}));
      job.bytes += LiveBytes(task);
      job.tasks.push_back(std::move(task));
    }
    if (job.bytes >= rules_.target_bytes) {
      jobs_.push_back(std::move(job));
    } else if (!job.tasks.empty()) {
      if (shared_.bytes + job.bytes > rules_.target_bytes || sharers_ == kMaxPartitionsInJob) CloseShared();
      ++sharers_;
      shared_.bytes += job.bytes;
      std::ranges::move(job.tasks, std::back_inserter(shared_.tasks));
    }
  }

  std::vector<CompactionJob> Finish() {
    CloseShared();
    return std::move(jobs_);
  }

 private:
  void CloseShared() {
    if (std::exchange(sharers_, 0) > 0) jobs_.push_back(std::exchange(shared_, {}));
  }

  const CompactionRules& rules_;
  std::vector<CompactionJob> jobs_;
  CompactionJob shared_;
  int sharers_ = 0;
};

}  // namespace

std::int64_t CompactionJob::Files(std::int64_t target_bytes) const {
  return std::max<std::int64_t>(1, ((2 * bytes / target_bytes) + 1) / 2);
}

std::vector<CompactionJob> PlanCompaction(const Snapshot& snapshot, const CompactionRules& rules) {
  std::map<std::string, Partition> partitions;
  snapshot.Scan({.filter = rules.filter}, [&](ScanTask task) {
    std::string key = PartitionKey(task.file.spec_id, task.file.partition);
    if (!rules.partitions.empty() && !rules.partitions.contains(key)) return;
    // New files follow the present spec, so the partitions of earlier ones count as one.
    if (*task.file.spec != snapshot.Definition().partitioning) key.clear();
    task.file.stats = std::vector<ColumnStats>();
    partitions.try_emplace(std::move(key), rules).first->second.Add(std::move(task));
  });
  JobPacker packer(rules);
  for (auto& [key, partition] : partitions) packer.Add(partition.TakeChosen());
  std::vector<CompactionJob> jobs = packer.Finish();
  for (CompactionJob& job : jobs) job.clustering = rules.clustering;
  for (auto& [key, partition] : partitions) {
    for (const ScanTask& task : partition.TakeLone())
      jobs.push_back({{task}, LiveBytes(task), Clusterable(ClusteredBy(task.file), snapshot.Definition())});
  }
  return jobs;
}

}  // namespace lochan
