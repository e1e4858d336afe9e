#include "table/transaction.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "table/pending.h"

namespace lochan {
namespace {

// What a transaction did to a table may come to nothing.
bool IsChanged(const Transaction::Member& member) {
  if (!member.change) return false;
  return member.change->operation != Operation::kAlter ||
         member.present->Definition() != member.base->Definition();
}

}  // namespace

Transaction::~Transaction() { Fail(); }

void Transaction::Fail() {
  state_ = State::kFailed;
  members_.clear();
  for (const std::string& file : std::exchange(files_, {})) Discard(file);
}

std::int64_t Transaction::ChangedTables() const {
  return std::ranges::count_if(members_, [](const auto& entry) { return IsChanged(entry.second); });
}

const Transaction::Member& Transaction::Join(const std::string& label, std::optional<TableName> name,
                                             std::shared_ptr<Table> table,
                                             std::shared_ptr<const Snapshot> base) {
  Member member{.table = std::move(table), .name = std::move(name), .base = base, .present = std::move(base)};
  return members_.try_emplace(label, std::move(member)).first->second;
}

void Transaction::DependOn(const std::string& label, const Predicate& rows) {
  Member& member = members_.at(label);
  Predicate more = FilterOnBase(rows, member.present->Definition().schema, member.base->Definition().schema);
  member.read = Predicate::Or({std::move(member.read), std::move(more)});
}

void Transaction::Admit(const std::string& label, Table& table) const {
  for (const auto& [other_label, other] : members_) {
    if (!other.change || other_label == label) continue;
    const bool is_same = other.table->Location() == table.Location();
    if (!is_same && &other.table->GetPublisher() == &table.GetPublisher()) continue;
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("one transaction cannot write to both {} and {}: the commit would not be atomic",
                             other_label, label),
         .next = is_same ? "a transaction makes one commit a table, so give each a transaction of its own"
                         : "only Iceberg tables commit together; give any other a transaction of its own"});
  }
}

void Transaction::Record(const std::string& label, const Change& change) {
  Member& member = members_.at(label);
  Admit(label, *member.table);
  if (change.read) DependOn(label, *change.read);
  const Change nothing{.operation = Operation::kAlter, .commit_id = change.commit_id};
  Composed composed = Compose(*member.base, member.change ? *member.change : nothing, change);
  member.change = std::make_shared<const Change>(std::move(composed.change));
  member.present = WithChange(member.base, member.change);
  ++member.writes;
  for (const DataFile& file : change.added) Own(file.location);
  for (const DataFile& file : change.feed) Own(file.location);
  for (const std::string& file : composed.unused) Disown(file);
}

void Transaction::ReplaceFeed(const std::string& label, std::vector<DataFile> feed) {
  Member& member = members_.at(label);
  for (const DataFile& file : feed) Own(file.location);
  Change change = *member.change;
  for (const DataFile& file : std::exchange(change.feed, std::move(feed))) Disown(file.location);
  member.change = std::make_shared<const Change>(std::move(change));
}

void Transaction::Disown(const std::string& file) {
  files_.erase(file);
  Discard(file);
}

CommitReport Transaction::Commit(const Cancellation& cancellation) {
  std::deque<Change> changes;
  std::vector<TableChange> parts;
  for (const auto& [label, member] : members_) {
    if (!IsChanged(member)) continue;
    Change& change = changes.emplace_back(*member.change);
    if (member.read.op != Predicate::Op::kFalse) change.read = member.read;
    parts.push_back({.table = member.table.get(), .base = member.base, .change = &change});
  }
  if (parts.empty()) return {};
  try {
    CommitReport report = CommitTogether(std::move(parts), services_, cancellation);
    files_.clear();
    return report;
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCommitUnknown) files_.clear();
    throw;
  }
}

void Transaction::Discard(const std::string& file) const {
  try {
    services_.store.Delete(file);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no version names the file.
  }
}

Error NotInTransaction(std::string_view what) {
  return {
      ErrorCode::kUnsupported,
      {.what = fmt::format("{} cannot be part of a transaction: it would not be atomic with the rest", what),
       .next = "run it before BEGIN or after COMMIT"}};
}

}  // namespace lochan
