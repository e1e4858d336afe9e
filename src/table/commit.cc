// An attempt lands, loses, or gets no answer. One with no answer may have landed, or may yet land, so the
// loop is "in doubt" until it finds its commit id or sees another writer take the place that the attempt
// aimed for. While in doubt it deletes nothing, cannot be cancelled, and fails only with kCommitUnknown.
// Trying again is safe even then, because two attempts on one base cannot both land.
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

bool HasCode(const std::exception& failure, ErrorCode code) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->Code() == code;
}

class CommitLoop {
 public:
  CommitLoop(Table& table, std::shared_ptr<const Snapshot> base, const Change& change,
             const Services& services, const Cancellation& cancellation)
      : table_(table),
        base_(std::move(base)),
        change_(change),
        services_(services),
        cancellation_(cancellation) {}

  CommitReport Run() {
    for (int round = 0;; ++round) {
      try {
        if (round > 0) {
          BackOff(round, services_);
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
  // Returns whether it landed.
  bool Attempt() {
    if (!doubt_) cancellation_.ThrowIfRequested();
    ++report_.attempts;
    const std::unique_ptr<PreparedCommit> prepared = Prepare();
    if (Publish(*prepared) == PublishResult::kConflict) {
      has_lost_ = true;
      Discard(*prepared);
      return false;
    }
    if (const auto* upgrading = dynamic_cast<const MayUpgrade*>(prepared.get())) {
      if (const auto upgrade = upgrading->Upgrade())
        report_.warnings.push_back(*upgrade + "; older engines may no longer open it");
    }
    try {
      prepared->AfterPublish();
    } catch (const std::exception& failure) {
      report_.warnings.push_back(std::string("the commit landed, but upkeep after it failed: ") +
                                 failure.what());
    }
    return true;
  }

  std::unique_ptr<PreparedCommit> Prepare() {
    try {
      return table_.Prepare(*base_, change_);
    } catch (const Error& error) {
      // Doubt about a file that nothing points to yet is no doubt about the commit.
      if (error.Code() == ErrorCode::kCommitUnknown) throw Error(ErrorCode::kIo, error.Text());
      throw;
    }
  }

  PublishResult Publish(PreparedCommit& prepared) {
    try {
      PreparedCommit* const only = &prepared;
      return table_.GetPublisher().Publish({&only, 1});
    } catch (const std::exception& failure) {
      if (HasCode(failure, ErrorCode::kCommitUnknown)) doubt_ = failure.what();
      Discard(prepared);
      throw;
    }
  }

  void Discard(PreparedCommit& prepared) const {
    if (doubt_) return;
    try {
      prepared.Discard();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a stray file must not hide the real outcome.
    }
  }

  // Moves the base up to the table's present state. Returns whether that already holds the change.
  bool CatchUp() {
    if (change_.operation == Operation::kCreate) return CatchUpOnCreate();
    // In this order: were the commit id sought first, the change could land just after, and become its own
    // base.
    std::shared_ptr<const Snapshot> latest = LatestAfter(table_, *base_);
    if (doubt_) {
      // Iceberg makes no version of a change to the definition alone, and so has nowhere to keep its id.
      const bool only_alters = change_.operation == Operation::kAlter;
      if ((only_alters && latest->Definition() == change_.definition) || FindOwnCommit()) return true;
      if (!only_alters && latest->Version() != base_->Version()) doubt_.reset();
    }
    // An edit is planned anew on whatever it follows.
    if (change_.operation != Operation::kEdit) CheckForConflicts(table_, *base_, *latest, change_);
    base_ = std::move(latest);
    return false;
  }

  bool CatchUpOnCreate() {
    if (doubt_ && FindOwnCommit()) return true;
    if (!has_lost_) return false;
    doubt_.reset();
    throw Error(
        ErrorCode::kAlreadyExists,
        {.what = "the table already exists: another writer has just created it", .where = table_.Location()});
  }

  bool FindOwnCommit() { return table_.HasCommit(*base_, change_.commit_id); }

  [[noreturn]] void GiveUp(const std::string& cause) const {
    throw Error(ErrorCode::kCommitUnknown,
                {.what = "cannot tell whether the commit landed: " + cause,
                 .where = table_.Location(),
                 .next = "look at the table's history before running the statement again"});
  }

  Table& table_;
  std::shared_ptr<const Snapshot> base_;
  const Change& change_;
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
  return CommitLoop(table, std::move(base), change, services, cancellation).Run();
}

void BackOff(int attempt, const Services& services) {
  const std::uint64_t ceiling_ms = std::uint64_t{1} << std::clamp(attempt, 0, kMaxBackOffDoublings);
  services.clock.SleepMs(static_cast<std::int64_t>(services.ids.Next() % ceiling_ms));
}

}  // namespace lochan
