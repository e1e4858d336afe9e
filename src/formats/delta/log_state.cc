#include "formats/delta/log_state.h"

#include <algorithm>
#include <ranges>

#include "formats/delta/action_reader.h"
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

void LogState::Expect(FileTotals totals, std::function<Error()> blame) {
  expected_ = totals;
  blame_ = std::move(blame);
}

void LogState::VisitLiveFiles(AddFields fields, const std::function<void(const AddFile&)>& visit) const {
  const NewestActions newest(table_, steps_);
  FileTotals totals;
  const auto count_and_visit = [&](const AddFile& add) {
    ++totals.files;
    totals.bytes += add.size_bytes;
    visit(add);
  };
  if (checkpoint_) {
    checkpoint_->VisitAdds(fields, [&](const AddFile& add) {
      if (!newest.Mentions(add.file)) count_and_visit(add);
    });
  }
  for (const AddFile* add : newest.Adds()) count_and_visit(*add);
  if (expected_ && (expected_->files != totals.files || expected_->bytes != totals.bytes)) throw blame_();
}

void LogState::VisitTombstones(const std::function<void(const RemoveFile&)>& visit) const {
  const NewestActions newest(table_, steps_);
  if (checkpoint_) {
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
  expected_.reset();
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
