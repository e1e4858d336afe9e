#include "table/compaction.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "table/conflicts.h"
#include "table/refs.h"

namespace lochan {
namespace {

constexpr int kMaxRounds = 4;

void Count(const std::vector<DataFile>& files, FileTotals& totals) {
  totals.files += std::ssize(files);
  for (const DataFile& file : files) totals.bytes += file.size_bytes;
}

class Compaction {
 public:
  Compaction(Table& table, const Change& description, const Services& services,
             const Cancellation& cancellation)
      : table_(table), description_(description), services_(services), cancellation_(cancellation) {}

  CompactionReport Run(std::shared_ptr<const Snapshot> base, CompactionRules rules, const Rewriter& rewrite) {
    report_.before = base->Totals();
    for (int round = 1;; ++round) {
      try {
        RunRound(base, rules, rewrite);
      } catch (const Error& error) {
        if (error.Code() == ErrorCode::kCommitUnknown) throw;
        for (const Rewritten& job : jobs_) DiscardFiles(job.added, services_.store);
        throw;
      }
      if (lost_.empty() || round == kMaxRounds) break;
      rules.partitions.clear();
      for (const DataFile& file : std::exchange(lost_, {}))
        rules.partitions.insert(PartitionKey(file.spec_id, file.partition));
      // The rules name fields.
      std::shared_ptr<const Snapshot> latest = LatestAfter(table_, *base);
      CheckForConflicts(table_, *base, *latest, description_);
      base = std::move(latest);
    }
    report_.given_up_files = std::ssize(lost_);
    return std::move(report_);
  }

 private:
  struct Rewritten {
    std::vector<DataFile> removed;
    std::vector<DataFile> added;
  };

  void RunRound(std::shared_ptr<const Snapshot> base, const CompactionRules& rules, const Rewriter& rewrite) {
    started_ms_ = services_.clock.NowMs();
    for (CompactionJob& job : PlanCompaction(*base, rules)) {
      cancellation_.ThrowIfRequested();
      Rewritten& done = jobs_.emplace_back(Rewritten{.added = rewrite(*base, job)});
      for (ScanTask& task : job.tasks) done.removed.push_back(std::move(task.file));
    }
    while (!jobs_.empty() || base->Debt().spent_deletes > 0) {
      const Change change = ChangeOfJobs();
      try {
        return Note(change, Commit(table_, base, change, services_, cancellation_));
      } catch (const Error& error) {
        if (error.Code() != ErrorCode::kConflict) throw;
        std::shared_ptr<const Snapshot> latest = LatestAfter(table_, *base);
        if (!DropOvertakenJobs(*base, *latest, change)) throw;
        base = std::move(latest);
      }
    }
  }

  Change ChangeOfJobs() const {
    Change change = description_;
    change.operation = Operation::kCompact;
    change.commit_id = services_.ids.NewUuid();
    change.elapsed_ms = services_.clock.NowMs() - started_ms_;
    for (const Rewritten& job : jobs_) {
      change.removed.insert(change.removed.end(), job.removed.begin(), job.removed.end());
      change.added.insert(change.added.end(), job.added.begin(), job.added.end());
    }
    return change;
  }

  // False if none was, so that the conflict has another cause.
  bool DropOvertakenJobs(const Snapshot& base, const Snapshot& latest, Change change) {
    change.removed.clear();
    CheckForConflicts(table_, base, latest, change);
    const std::optional<Difference> difference = table_.Diff(base, latest);
    if (!difference) return false;
    std::unordered_set<std::string_view> changed;
    for (const ScanTask& task : difference->removed) changed.insert(task.file.location);
    for (const AlteredTask& task : difference->altered) changed.insert(task.before.file.location);
    const auto is_changed = [&](const DataFile& file) { return changed.contains(file.location); };
    return std::erase_if(jobs_, [&](const Rewritten& job) {
             if (std::ranges::none_of(job.removed, is_changed)) return false;
             DiscardFiles(job.added, services_.store);
             lost_.insert(lost_.end(), job.removed.begin(), job.removed.end());
             return true;
           }) > 0;
  }

  void Note(const Change& change, CommitReport commit) {
    jobs_.clear();
    Count(change.removed, report_.removed);
    Count(change.added, report_.added);
    report_.removed_delete_files += ParseInteger(commit.counts["removed-delete-files"]).value_or(0);
    for (std::string& warning : commit.warnings) report_.warnings.push_back(std::move(warning));
  }

  Table& table_;
  const Change& description_;
  const Services& services_;
  const Cancellation& cancellation_;

  std::int64_t started_ms_ = 0;
  std::vector<Rewritten> jobs_;  // Those that have not landed.
  std::vector<DataFile> lost_;
  CompactionReport report_;
};

}  // namespace

CompactionReport Compact(Table& table, std::shared_ptr<const Snapshot> base, CompactionRules rules,
                         const Change& description, const Rewriter& rewrite, const Services& services,
                         const Cancellation& cancellation) {
  return Compaction(table, description, services, cancellation)
      .Run(std::move(base), std::move(rules), rewrite);
}

void DiscardFiles(const std::vector<DataFile>& files, ObjectStore& store) {
  try {
    for (const DataFile& file : files) store.Delete(file.location);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a stray file must not hide the real outcome.
  }
}

}  // namespace lochan
