// A table's state at one version, by "Action Reconciliation" in the protocol.
//
// The state is a checkpoint and the commits after it. Only those commits are held in memory. The newest
// action on a logical file decides its fate, so the live files are the checkpoint's that no commit mentions,
// streamed from Parquet, then the commits' own adds that no later commit mentions.
//
// Copies share their commits. The const methods are thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "formats/delta/actions.h"
#include "formats/delta/checkpoint.h"
#include "lochan/error.h"

namespace lochan::delta {

// The version of a table that has no commit yet.
inline constexpr std::int64_t kBeforeFirstVersion = -1;

class LogState {
 public:
  // The state before the first commit.
  explicit LogState(std::string table) : table_(std::move(table)) {}
  // The state that a checkpoint records.
  LogState(std::string table, std::int64_t version, std::shared_ptr<const Checkpoint> checkpoint);

  // Moves on to the next version. Throws kCorrupt if the first has no protocol or metadata.
  void Apply(std::shared_ptr<const Actions> commit);
  // The same for a compaction file, which stands for the commits from the next up to `version`.
  void ApplyCompacted(std::shared_ptr<const Actions> actions, std::int64_t version);
  // Records what this version's live files should add up to. Adding them up costs a pass over the
  // checkpoint, so it is left to VisitLiveFiles, which throws `blame()` before it ends if they do not. Later
  // versions inherit the check, until one has totals of its own.
  void Expect(const LiveTotals& totals, std::function<Error()> blame);

  const std::string& TableLocation() const { return table_; }
  std::int64_t Version() const { return version_; }
  const Protocol& GetProtocol() const { return protocol_; }
  const Metadata& GetMetadata() const { return metadata_; }
  const std::map<std::string, Transaction>& Transactions() const { return transactions_; }
  const std::map<std::string, DomainMetadata>& Domains() const { return domains_; }
  // Null if the state was replayed from the first commit.
  const Checkpoint* GetCheckpoint() const { return checkpoint_.get(); }
  // Those after the checkpoint and any compaction file, oldest first. The last made this version.
  const std::vector<std::shared_ptr<const Actions>>& Commits() const { return commits_; }
  // Null unless they were given for this very version.
  const LiveTotals* ExpectedTotals() const;

  void VisitLiveFiles(AddFields fields, const std::function<void(const AddFile&)>& visit) const;
  void VisitTombstones(const std::function<void(const RemoveFile&)>& visit) const;

 private:
  struct Expectation {
    std::size_t steps = 0;  // How many of `steps_` make the version that it is about.
    LiveTotals totals;
    std::function<Error()> blame;
  };

  void Step(std::shared_ptr<const Actions> actions, std::int64_t version);
  void ApplyHeader(const Actions& actions);

  std::string table_;
  std::int64_t version_ = kBeforeFirstVersion;
  Protocol protocol_;
  Metadata metadata_;
  std::map<std::string, Transaction> transactions_;
  std::map<std::string, DomainMetadata> domains_;
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<std::shared_ptr<const Actions>> steps_;  // Commits and compaction files, oldest first.
  std::vector<std::shared_ptr<const Actions>> commits_;
  std::optional<Expectation> expected_;
};

// Which action is the newest for each logical file that some commits mention. It borrows the commits.
class NewestActions {
 public:
  NewestActions(std::string_view table, const std::vector<std::shared_ptr<const Actions>>& commits);

  bool Mentions(const LogicalFile& file) const;
  // The adds and removes that nothing later overrides, oldest first.
  const std::vector<const AddFile*>& Adds() const { return adds_; }
  const std::vector<const RemoveFile*>& Removes() const { return removes_; }

 private:
  std::string_view table_;
  std::unordered_set<std::string> identities_;
  std::vector<const AddFile*> adds_;
  std::vector<const RemoveFile*> removes_;
};

}  // namespace lochan::delta
