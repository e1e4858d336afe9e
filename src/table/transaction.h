// Several statements' changes to one or more tables, which land together or not at all. For one thread.
//
// Tables go by labels of the caller's choosing. Nothing is locked: Commit finds out about other writers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "lochan/error.h"
#include "table/commit.h"

namespace lochan {

class Transaction {
 public:
  enum class State : std::uint8_t { kOpen, kReadOnly, kFailed };

  // A table that the transaction has read or written.
  struct Member {
    std::shared_ptr<Table> table;
    std::optional<TableName> name;
    std::shared_ptr<const Snapshot> base;     // As it was first read.
    std::shared_ptr<const Snapshot> present;  // With `change`.
    std::shared_ptr<const Change> change = {};
    Predicate read = {.op = Predicate::Op::kFalse};  // Of `base`.
    int writes = 0;                                  // The statements that `change` is made of.
  };

  explicit Transaction(const Services& services, State state = State::kOpen)
      : services_(services), state_(state) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  // Deletes the files that it wrote, unless they may have been committed.
  ~Transaction();

  State GetState() const { return state_; }
  const std::map<std::string, Member>& Members() const { return members_; }
  std::int64_t ChangedTables() const;

  // Changes nothing if the label is known.
  const Member& Join(const std::string& label, std::optional<TableName> name, std::shared_ptr<Table> table,
                     std::shared_ptr<const Snapshot> base);
  // `rows` is a filter on the member's present snapshot.
  void DependOn(const std::string& label, const Predicate& rows);

  // Throws kUnsupported if a change to `table` could not land atomically with those so far.
  void Admit(const std::string& label, Table& table) const;
  // `change` was worked out on the member's present snapshot. The files that it adds are the transaction's
  // from here on, unless this throws.
  void Record(const std::string& label, const Change& change);
  // The files are the transaction's from here on.
  void ReplaceFeed(const std::string& label, std::vector<DataFile> feed);
  // Another file that is of no use unless the transaction commits.
  void Own(const std::string& file) { files_.insert(file); }
  // Undoes all that it has done.
  void Fail();

  // Makes one commit for each table that changed. Throws as Commit does. May be called once.
  CommitReport Commit(const Cancellation& cancellation);

 private:
  void Disown(const std::string& file);
  void Discard(const std::string& file) const;

  Services services_;
  State state_;
  std::map<std::string, Member> members_;
  std::set<std::string> files_;
};

// For something that would take effect at once.
Error NotInTransaction(std::string_view what);

}  // namespace lochan
