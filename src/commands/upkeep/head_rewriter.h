// Gives each branch and tag of a table a new version, which neither holds nor mentions the rows that a search
// found. Heads that share a file go on sharing its replacement.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "commands/upkeep/row_search.h"

namespace lochan::commands {

class HeadRewriter {
 public:
  // Borrows its arguments.
  HeadRewriter(Context& context, const OpenTable& table, RowSearch& search)
      : context_(context), table_(table), search_(search) {}

  // Makes a commit for each head that needs one. Throws as Commit does.
  void Rewrite(const std::shared_ptr<const Snapshot>& state, const Locations& files, const Traces& traces);

  // By "main", "branch x" or "tag y".
  const std::map<std::string, std::int64_t>& RemovedRows() const { return removed_rows_; }

 private:
  struct Head {
    std::string label;
    std::shared_ptr<const Snapshot> snapshot;
    bool keeps_columns = false;
  };
  struct Replacement {
    std::vector<DataFile> files;
    std::int64_t removed_rows = 0;
  };

  void RewriteRef(const Snapshot& state, const std::string& name, const Locations& files,
                  const Traces& traces);
  void RewriteHead(const Head& head, const Locations& files, const Traces& traces);
  std::string KeyOf(const Head& head, const ScanTask& task);
  Replacement Replace(const Head& head, const ScanTask& task);

  Context& context_;
  const OpenTable& table_;
  RowSearch& search_;
  // In the summary of each version that it makes.
  const std::string run_id_ = context_.services.ids.NewUuid();
  std::vector<Schema> schemas_;
  std::map<std::string, Replacement> committed_;
  std::map<VersionId, std::int64_t> removed_from_;
  std::map<std::string, std::int64_t> removed_rows_;
};

}  // namespace lochan::commands
