#include "formats/delta/log_state.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "formats/delta/action_reader.h"
#include "formats/delta/horizon.h"
#include "formats/delta/paths.h"

namespace lochan::delta {

LogState::LogState(std::string table, std::int64_t version, std::shared_ptr<const Checkpoint> checkpoint)
    : table_(std::move(table)), version_(version), checkpoint_(std::move(checkpoint)) {
  ApplyHeader(checkpoint_->Header());
}

void LogState::Apply(std::shared_ptr<const Actions> commit) {
  Step(commit, version_ + 1);
  commits_.push_back(std::move(commit));
}

void LogState::ApplyCompacted(std::shared_ptr<const Actions> actions, std::int64_t version) {
  Step(std::move(actions), version);
  commits_.clear();
}

void LogState::Expect(const LiveTotals& totals, std::function<Error()> blame) {
  expected_ = Expectation{.steps = steps_.size(), .totals = totals, .blame = std::move(blame)};
}

const LiveTotals* LogState::ExpectedTotals() const {
  return expected_ && expected_->steps == steps_.size() ? &expected_->totals : nullptr;
}

void LogState::VisitLiveFiles(AddFields fields, const std::function<void(const AddFile&)>& visit) const {
  const NewestActions newest(table_, steps_);
  // The one pass over the checkpoint also serves to add up an earlier version.
  std::optional<NewestActions> earlier;
  if (expected_ && expected_->steps < steps_.size()) {
    const auto steps = std::span(steps_).first(expected_->steps);
    earlier.emplace(table_, std::vector(steps.begin(), steps.end()));
  }
  LiveTotals totals = expected_ ? expected_->totals.Zero() : LiveTotals{};
  if (checkpoint_) {
    checkpoint_->VisitAdds(fields, [&](const AddFile& add) {
      const bool is_live = !newest.Mentions(add.file);
      if (is_live || (earlier && !earlier->Mentions(add.file))) totals.Count(add);
      if (is_live) visit(add);
    });
  }
  for (const AddFile* add : (earlier ? *earlier : newest).Adds()) totals.Count(*add);
  if (expected_ && totals != expected_->totals) throw expected_->blame();
  for (const AddFile* add : newest.Adds()) visit(*add);
}

void LogState::VisitTombstones(const std::function<void(const RemoveFile&)>& visit) const {
  // A tombstone has the path and partition of its file, which may be what was to be forgotten.
  const auto forgetting = std::ranges::find_if(std::views::reverse(steps_), [](const auto& step) {
    return std::ranges::count(step->transactions, kForgettingId, &Transaction::app_id) > 0;
  });
  const std::vector since(forgetting.base(), steps_.end());
  const NewestActions newest(table_, since);
  if (checkpoint_ && since.size() == steps_.size()) {
    checkpoint_->VisitRemoves([&](const RemoveFile& remove) {
      if (!newest.Mentions(remove.file)) visit(remove);
    });
  }
  for (const RemoveFile* remove : newest.Removes()) visit(*remove);
}

void LogState::Step(std::shared_ptr<const Actions> actions, std::int64_t version) {
  if (version_ == kBeforeFirstVersion && (!actions->protocol || !actions->metadata)) {
    throw DamagedLog("the first commit lacks the table's protocol or metadata", CommitLocation(table_, 0));
  }
  ApplyHeader(*actions);
  steps_.push_back(std::move(actions));
  version_ = version;
}

void LogState::ApplyHeader(const Actions& actions) {
  if (actions.protocol) protocol_ = *actions.protocol;
  if (actions.metadata) metadata_ = *actions.metadata;
  for (const Transaction& transaction : actions.transactions) transactions_[transaction.app_id] = transaction;
  for (const DomainMetadata& domain : actions.domains) {
    if (domain.removed) {
      domains_.erase(domain.domain);
    } else {
      domains_[domain.domain] = domain;
    }
  }
}

NewestActions::NewestActions(std::string_view table,
                             const std::vector<std::shared_ptr<const Actions>>& commits)
    : table_(table) {
  const auto keep_unseen = [&](const auto& actions, auto& kept) {
    for (const auto& action : std::views::reverse(actions)) {
      if (identities_.insert(FileIdentity(table_, action.file)).second) kept.push_back(&action);
    }
  };
  for (const auto& commit : std::views::reverse(commits)) {
    // The protocol forbids a commit to add and remove one logical file. If it does, the rows stay.
    keep_unseen(commit->adds, adds_);
    keep_unseen(commit->removes, removes_);
  }
  std::ranges::reverse(adds_);
  std::ranges::reverse(removes_);
}

bool NewestActions::Mentions(const LogicalFile& file) const {
  return !identities_.empty() && identities_.contains(FileIdentity(table_, file));
}

}  // namespace lochan::delta
