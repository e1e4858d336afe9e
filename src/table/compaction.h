// Moves a table's rows to better files, beside other writers. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "table/commit.h"
#include "table/compaction_plan.h"

namespace lochan {

// Writes the rows of a job to new files. If it throws, it leaves none.
using Rewriter = std::function<std::vector<DataFile>(const Snapshot& base, const CompactionJob& job)>;

struct CompactionReport {
  FileTotals before;
  FileTotals removed;
  FileTotals added;
  std::int64_t removed_delete_files = 0;
  // Those that other writers changed each time that they had been rewritten.
  std::int64_t given_up_files = 0;
  std::vector<std::string> warnings;
};

// `description` has what the history is to say; its files and commit id are filled in.
//
// It depends on no row, so appends neither stop it nor are stopped by it. If another writer changes one of
// its files, the other jobs land, and that one is done again a few times. Throws as Commit does.
CompactionReport Compact(Table& table, std::shared_ptr<const Snapshot> base, CompactionRules rules,
                         const Change& description, const Rewriter& rewrite, const Services& services,
                         const Cancellation& cancellation);

// For files that no commit names. Failing to delete one is no error.
void DiscardFiles(const std::vector<DataFile>& files, ObjectStore& store);

}  // namespace lochan
