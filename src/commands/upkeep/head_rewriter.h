// Gives each branch and tag of a table a new version, which neither holds nor mentions the rows that a search
// found. Heads that share a file go on sharing its replacement.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "commands/upkeep/row_search.h"

namespace lochan::commands {

// A branch or tag that needs a new version.
struct Head {
  std::string ref;
  std::string label;  // "main", "branch x" or "tag y".
  std::shared_ptr<const Snapshot> snapshot;
  std::vector<ScanTask> tasks = {};  // To be replaced.
  std::int64_t lost_rows = 0;
};

class HeadRewriter {
 public:
  // Borrows its arguments.
  HeadRewriter(Context& context, const OpenTable& table, RowSearch& search)
      : context_(context), table_(table), search_(search) {}

  // Changes nothing. Throws, naming the head, if the condition fails on a row that one of them has.
  std::vector<Head> Plan(const std::shared_ptr<const Snapshot>& state, const Locations& files,
                         const Traces& traces);
  // Makes one commit. Throws as Commit does.
  void Rewrite(const Head& head);

 private:
  std::vector<Head> HeadsAt(const std::shared_ptr<const Snapshot>& state,
                            const std::set<VersionId>& versions) const;
  std::string KeyOf(const Head& head, const ScanTask& task);
  sql::SqlText OtherRows(const Head& head, const ScanTask& task) const;
  std::int64_t CountLost(const Head& head, const ScanTask& task);
  bool JoinSuccessor(const Head& head) const;

  Context& context_;
  const OpenTable& table_;
  RowSearch& search_;
  // In the summary of each version that it makes.
  const std::string run_id_ = context_.services.ids.NewUuid();
  std::vector<Schema> schemas_;
  // By KeyOf.
  std::map<std::string, std::int64_t> lost_rows_;
  std::map<std::string, std::vector<DataFile>> replacements_;
};

}  // namespace lochan::commands
