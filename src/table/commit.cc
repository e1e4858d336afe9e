// An attempt lands, loses, or gets no answer. One with no answer may have landed, or may yet land, so the
// loop is "in doubt" until it finds its commit id or sees another writer take the place that the attempt
// aimed for. While in doubt it deletes nothing, cannot be cancelled, and fails only with kCommitUnknown.
// Trying again is safe even then, because two attempts on one base cannot both land. The parts of an attempt
// land together, so what is found out about one of them holds for all.
#include "table/commit.h"

#include <algorithm>
#include <utility>

#include "table/conflicts.h"
#include "table/refs.h"
#include "table/upgrade.h"

namespace lochan {
namespace {

constexpr int kMaxFailuresInDoubt = 8;
constexpr int kMaxBackOffDoublings = 7;  // 128 ms.
// Rivals get in each other's way for as long as an attempt takes, so where that is long, so are the pauses.
constexpr int kMaxAttemptDoublings = 4;
constexpr std::int64_t kMaxPauseMs = 5000;

void SleepUpTo(std::int64_t ceiling_ms, const Services& services) {
  services.clock.SleepMs(
      static_cast<std::int64_t>(services.ids.Next() % static_cast<std::uint64_t>(ceiling_ms)));
}

bool HasCode(const std::exception& failure, ErrorCode code) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->Code() == code;
}

bool Creates(const TableChange& part) { return part.change->operation == Operation::kCreate; }

bool IsOvertaken(const TableChange& part) {
  return !Creates(part) && LatestAfter(*part.table, *part.base)->Version() != part.base->Version();
}

using Prepared = std::vector<std::unique_ptr<PreparedCommit>>;

class CommitLoop {
 public:
  CommitLoop(std::vector<TableChange> parts, const Services& services, const Cancellation& cancellation)
      : parts_(std::move(parts)), services_(services), cancellation_(cancellation) {}

  CommitReport Run() {
    std::int64_t started_ms = services_.clock.NowMs();
    for (int round = 0;; ++round) {
      try {
        if (round > 0) {
          Pause(round, services_.clock.NowMs() - started_ms);
          started_ms = services_.clock.NowMs();
          if (CatchUp()) return report_;
        }
        if (Attempt()) return report_;
      } catch (const std::exception& failure) {
        if (!doubt_) throw;
        if (HasCode(failure, ErrorCode::kAlreadyExists)) has_lost_ = true;
        if (++failures_in_doubt_ == kMaxFailuresInDoubt) GiveUp(*doubt_);
      }
    }
  }

 private:
  void Pause(int round, std::int64_t attempt_ms) const {
    BackOff(round, services_);
    SleepUpTo(std::clamp<std::int64_t>(attempt_ms << std::min(round, kMaxAttemptDoublings), 1, kMaxPauseMs),
              services_);
  }

  // Returns whether it landed.
  bool Attempt() {
    if (!doubt_) cancellation_.ThrowIfRequested();
    ++report_.attempts;
    const Prepared prepared = Prepare();
    if (prepared.empty()) return false;
    report_.counts = prepared.front()->Counts();
    if (Publish(prepared) == PublishResult::kConflict) {
      // With several tables it may have been over any of them.
      has_lost_ = has_lost_ || parts_.size() == 1;
      Discard(prepared);
      return false;
    }
    for (const auto& commit : prepared) AfterPublish(*commit);
    return true;
  }

  // Empty if the race is lost already.
  Prepared Prepare() {
    Prepared prepared;
    try {
      for (const auto& [table, base, change] : parts_) prepared.push_back(table->Prepare(*base, *change));
      return prepared;
    } catch (const Error& error) {
      Discard(prepared);
      // Once others have followed a base it can expire, and its files with it.
      if (error.Code() == ErrorCode::kCorrupt && std::ranges::any_of(parts_, IsOvertaken)) return {};
      throw WithoutDoubt(error);
    }
  }

  PublishResult Publish(const Prepared& prepared) {
    std::vector<PreparedCommit*> commits;
    for (const auto& commit : prepared) commits.push_back(commit.get());
    try {
      return parts_.front().table->GetPublisher().Publish(commits);
    } catch (const std::exception& failure) {
      if (HasCode(failure, ErrorCode::kCommitUnknown)) doubt_ = failure.what();
      Discard(prepared);
      throw;
    }
  }

  void AfterPublish(PreparedCommit& commit) {
    if (const auto* upgrading = dynamic_cast<const MayUpgrade*>(&commit)) {
      if (const auto upgrade = upgrading->Upgrade())
        report_.warnings.push_back(*upgrade + "; older engines may no longer open it");
    }
    try {
      commit.AfterPublish();
    } catch (const std::exception& failure) {
      report_.warnings.push_back(std::string("the commit landed, but upkeep after it failed: ") +
                                 failure.what());
    }
    for (std::string& notice : commit.Notices()) report_.warnings.push_back(std::move(notice));
  }

  void Discard(const Prepared& prepared) const {
    if (doubt_) return;
    for (const auto& commit : prepared) {
      try {
        commit->Discard();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a stray file must not hide the real outcome.
      }
    }
  }

  // Moves each base up to its table's present state. Returns whether that already holds the changes.
  bool CatchUp() {
    // In this order: were the commit id sought first, a change could land just after, and become its own
    // base.
    std::vector<TableChange> moved = parts_;
    for (TableChange& part : moved) {
      if (!Creates(part)) part.base = LatestAfter(*part.table, *part.base);
    }
    if (doubt_ && HasLanded(moved)) return true;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const bool only_alters = parts_[i].change->operation == Operation::kAlter;
      if (!only_alters && moved[i].base->Version() != parts_[i].base->Version()) doubt_.reset();
    }
    for (std::size_t i = 0; i < parts_.size(); ++i) CheckWinners(parts_[i], *moved[i].base);
    parts_ = std::move(moved);
    return false;
  }

  bool HasLanded(const std::vector<TableChange>& moved) const {
    // Iceberg makes no version of a change to the definition alone, and so may no longer have its id.
    const auto is_in_effect = [](const TableChange& part) {
      return part.change->operation == Operation::kAlter &&
             part.base->Definition() == part.change->definition;
    };
    const auto has_id = [](const TableChange& part) {
      return part.table->HasCommit(*part.base, part.change->commit_id);
    };
    return std::ranges::all_of(moved, is_in_effect) || std::ranges::any_of(parts_, has_id);
  }

  void CheckWinners(const TableChange& part, const Snapshot& latest) {
    if (Creates(part) && has_lost_) {
      doubt_.reset();
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = "the table already exists: another writer has just created it",
                   .where = part.table->Location()});
    }
    // An edit is planned anew on whatever it follows.
    if (!Creates(part) && part.change->operation != Operation::kEdit)
      CheckForConflicts(*part.table, *part.base, latest, *part.change);
  }

  [[noreturn]] void GiveUp(const std::string& cause) const {
    throw Error(ErrorCode::kCommitUnknown, {.what = "cannot tell whether the commit landed: " + cause,
                                            .where = parts_.front().table->Location(),
                                            .next = "look at the table's history before trying again"});
  }

  std::vector<TableChange> parts_;
  const Services& services_;
  const Cancellation& cancellation_;

  CommitReport report_;
  std::optional<std::string> doubt_;  // Why an attempt got no answer.
  int failures_in_doubt_ = 0;
  bool has_lost_ = false;
};

}  // namespace

CommitReport Commit(Table& table, std::shared_ptr<const Snapshot> base, const Change& change,
                    const Services& services, const Cancellation& cancellation) {
  return CommitTogether({{.table = &table, .base = std::move(base), .change = &change}}, services,
                        cancellation);
}

CommitReport CommitTogether(std::vector<TableChange> parts, const Services& services,
                            const Cancellation& cancellation) {
  return CommitLoop(std::move(parts), services, cancellation).Run();
}

void BackOff(int attempt, const Services& services) {
  SleepUpTo(std::int64_t{1} << std::clamp(attempt, 0, kMaxBackOffDoublings), services);
}

}  // namespace lochan
