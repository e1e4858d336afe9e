// Which files a scan must read, and what their metadata says about its rows. Lives for one statement.
// Thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/relation.h"

namespace lochan::engine {

// True of every row that a plan yields. The optimizer trusts it, so anything in doubt is left out.
struct ColumnFacts {
  std::optional<Value> lower;
  std::optional<Value> upper;
  bool may_have_null = false;
};

struct ScanPlan {
  std::vector<std::int64_t> files;  // Numbers that the source gave out.
  std::int64_t bytes = 0;
  std::int64_t estimated_rows = 0;
  bool rows_are_exact = true;
  bool every_row_matches = true;
  std::vector<ColumnFacts> columns;  // One for each top-level column.
};

// What one reader gives of a task: the rows of its file, or those that its logs bring.
struct TaskPart {
  std::int64_t file = 0;
  bool is_logs = false;
};

// With kBlind the scan tells nothing of the table's size either.
enum class Pruning : std::uint8_t { kOff, kOn, kBlind };

// One snapshot, as the scans of one statement share it.
class ScanSource {
 public:
  ScanSource(StoredRelation relation, Pruning pruning, FileCheck check = {})
      : relation_(std::move(relation)), pruning_(pruning), check_(std::move(check)) {}

  const StoredRelation& Relation() const { return relation_; }
  const Schema& GetSchema() const { return relation_.snapshot->Definition().schema; }
  bool Prunes() const { return pruning_ == Pruning::kOn; }
  bool IsBlind() const { return pruning_ == Pruning::kBlind; }
  // Whether a query whose rows go to a table has named it. Marked before that query runs.
  bool IsForWrite() const { return is_for_write_; }
  void MarkAsForWrite() { is_for_write_ = true; }

  // Equal filters get the same number. Nothing is read until the plan is asked for.
  std::size_t NumberFilter(const Predicate& filter);
  const Predicate& Filter(std::size_t filter);
  const ScanPlan& Plan(std::size_t filter);
  // The files for a filter that is only known while the query runs, and narrows one that was planned.
  std::vector<std::int64_t> Files(const Predicate& filter);

  // A file's number is the same in every plan, however the lists are pruned, so it can be part of a row's
  // address.
  const ScanTask& Task(std::int64_t file);

  std::vector<TaskPart> PartsOf(const std::vector<std::int64_t>& files);

  // A file that a plan met twice, whose rows therefore have no address of their own.
  std::optional<std::string> RepeatedFile();

  // The filters that were planned, joined by OR. Nullopt if none was.
  std::optional<Predicate> Reads();

 private:
  struct Planned {
    Predicate filter;
    std::optional<ScanPlan> plan;
  };

  ScanPlan MakePlan(const Predicate& filter);
  std::int64_t NumberTask(ScanTask task);

  const StoredRelation relation_;
  const Pruning pruning_;
  const FileCheck check_;
  bool is_for_write_ = false;
  std::mutex mutex_;
  std::deque<Planned> plans_;
  std::deque<ScanTask> tasks_;
  std::unordered_multimap<std::string_view, std::int64_t> numbers_by_key_;
};

}  // namespace lochan::engine
