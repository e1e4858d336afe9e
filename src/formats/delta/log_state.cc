#include "formats/delta/log_state.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "formats/delta/paths.h"

namespace lochan::delta {

LogState::LogState(std::string table, std::int64_t version, std::shared_ptr<const Checkpoint> checkpoint)
    : table_(std::move(table)), version_(version), checkpoint_(std::move(checkpoint)) {
  ApplyHeader(checkpoint_->ReadHeader());
}

void LogState::Apply(std::shared_ptr<const Actions> commit) {
  if (version_ == kBeforeFirstVersion && (!commit->protocol || !commit->metadata)) {
    throw Error(ErrorCode::kCorrupt,
                {.what = "the Delta log is damaged: the first commit lacks the table's protocol or metadata",
                 .where = CommitLocation(table_, 0),
                 .next = "restore this file from a backup"});
  }
  ApplyHeader(*commit);
  commits_.push_back(std::move(commit));
  ++version_;
}

void LogState::VisitLiveFiles(AddFields fields, const std::function<void(const AddFile&)>& visit) const {
  const NewestActions newest(table_, commits_);
  if (checkpoint_) {
    checkpoint_->VisitAdds(fields, [&](const AddFile& add) {
      if (!newest.Mentions(add.file)) visit(add);
    });
  }
  for (const AddFile* add : newest.Adds()) visit(*add);
}

void LogState::VisitTombstones(const std::function<void(const RemoveFile&)>& visit) const {
  const NewestActions newest(table_, commits_);
  if (checkpoint_) {
    checkpoint_->VisitRemoves([&](const RemoveFile& remove) {
      if (!newest.Mentions(remove.file)) visit(remove);
    });
  }
  for (const RemoveFile* remove : newest.Removes()) visit(*remove);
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
