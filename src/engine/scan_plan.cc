#include "engine/scan_plan.h"

#include <algorithm>
#include <unordered_set>

#include "table/pruning.h"

namespace lochan::engine {
namespace {

// For a file whose row count was not recorded.
constexpr std::int64_t kGuessedRowBytes = 50;

// One file can be listed with several sets of constants or deletes, as it is among a table's changes.
bool IsSameListing(const DataFile& a, const DataFile& b) {
  const auto is_same = [](const Value& x, const Value& y) { return x == y || (IsNan(x) && IsNan(y)); };
  // A file that is not yet committed has no key.
  return a.location == b.location && a.sequence_number == b.sequence_number &&
         std::ranges::equal(a.partition, b.partition, is_same);
}

// Folds the statistics of one column over the files of a plan.
class FactFinder {
 public:
  void Add(const DataFile& file, FieldId column) {
    if (const Value* constant = file.IdentityValue(column)) {
      facts_.may_have_null |= IsNull(*constant);
      if (!IsNull(*constant)) Widen(*constant, *constant);
      return;
    }
    const ColumnStats* stats = file.FindStats(column);
    facts_.may_have_null |= stats == nullptr || stats->null_count != 0;
    if (stats != nullptr && stats->lower && stats->upper && Compare(*stats->lower, *stats->upper) <= 0) {
      Widen(*stats->lower, *stats->upper);
    } else {
      bounded_ = false;
    }
  }

  ColumnFacts Facts() const { return bounded_ ? facts_ : ColumnFacts{.may_have_null = facts_.may_have_null}; }

 private:
  void Widen(const Value& lower, const Value& upper) {
    if (!facts_.lower || Compare(lower, *facts_.lower) < 0) facts_.lower = lower;
    if (!facts_.upper || Compare(upper, *facts_.upper) > 0) facts_.upper = upper;
  }

  ColumnFacts facts_;
  bool bounded_ = true;
};

}  // namespace

std::size_t ScanSource::NumberFilter(const Predicate& filter) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(plans_, filter, &Planned::filter);
  if (found != plans_.end()) return found - plans_.begin();
  plans_.push_back({.filter = filter});
  return plans_.size() - 1;
}

const Predicate& ScanSource::Filter(std::size_t filter) {
  const std::scoped_lock lock(mutex_);
  return plans_[filter].filter;
}

const ScanPlan& ScanSource::Plan(std::size_t filter) {
  const std::scoped_lock lock(mutex_);
  Planned& planned = plans_[filter];
  if (!planned.plan) planned.plan = MakePlan(planned.filter);
  return *planned.plan;
}

ScanPlan ScanSource::MakePlan(const Predicate& filter) {
  const Schema& schema = GetSchema();
  ScanPlan plan;
  std::vector<FactFinder> finders(schema.columns.size());
  relation_.snapshot->Scan({.filter = filter, .stats = StatsWanted::kAll}, [&](ScanTask task) {
    const DataFile& file = task.file;
    plan.bytes += file.size_bytes;
    const std::optional<std::int64_t> rows = task.ExactRowCount();
    plan.estimated_rows += rows.value_or(file.record_count.value_or(file.size_bytes / kGuessedRowBytes));
    plan.rows_are_exact &= rows.has_value();
    plan.every_row_matches = plan.every_row_matches && MatchFile(filter, schema, file) == Match::kAll;
    for (std::size_t i = 0; i < finders.size(); ++i) finders[i].Add(file, schema.columns[i].id);
    plan.files.push_back(NumberTask(std::move(task)));
  });
  for (const FactFinder& finder : finders) plan.columns.push_back(finder.Facts());
  return plan;
}

std::vector<std::int64_t> ScanSource::Files(const Predicate& filter) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::int64_t> files;
  relation_.snapshot->Scan({.filter = filter},
                           [&](ScanTask task) { files.push_back(NumberTask(std::move(task))); });
  return files;
}

std::int64_t ScanSource::NumberTask(ScanTask task) {
  for (auto [known, end] = numbers_by_key_.equal_range(task.file.key); known != end; ++known) {
    if (IsSameListing(tasks_[known->second].file, task.file)) return known->second;
  }
  for (const ScanTask* part = &task; check_ && part != nullptr; part = part->except.get()) {
    check_(part->file.location);
    for (const auto& deletes : part->deletes) {
      if (deletes->held_bytes.empty()) check_(deletes->file.location);
    }
  }
  task.file.stats = std::vector<ColumnStats>();  // They are most of a task's memory.
  const auto number = static_cast<std::int64_t>(tasks_.size());
  numbers_by_key_.emplace(tasks_.emplace_back(std::move(task)).file.key, number);
  return number;
}

const ScanTask& ScanSource::Task(std::int64_t file) {
  const std::scoped_lock lock(mutex_);
  return tasks_.at(file);
}

std::vector<TaskPart> ScanSource::PartsOf(const std::vector<std::int64_t>& files) {
  const std::scoped_lock lock(mutex_);
  std::vector<TaskPart> parts;
  for (const std::int64_t number : files) {
    const DataFile& file = tasks_.at(number).file;
    if (file.format != FileFormat::kLog) parts.push_back({number});
    if (file.logs) parts.push_back({number, true});
  }
  return parts;
}

std::optional<std::string> ScanSource::RepeatedFile() {
  const std::scoped_lock lock(mutex_);
  for (const Planned& planned : plans_) {
    if (!planned.plan) continue;
    std::unordered_set<std::string_view> seen;
    for (const std::int64_t file : planned.plan->files) {
      if (!seen.insert(tasks_[file].file.key).second) return tasks_[file].file.location;
    }
  }
  return std::nullopt;
}

std::optional<Predicate> ScanSource::Reads() {
  const std::scoped_lock lock(mutex_);
  std::vector<Predicate> filters;
  for (const Planned& planned : plans_) {
    if (planned.plan) filters.push_back(planned.filter.WithoutFormulas());
  }
  if (filters.empty()) return std::nullopt;
  return Predicate::Or(std::move(filters));
}

}  // namespace lochan::engine
