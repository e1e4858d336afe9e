// Finds the files, in all of a table's history, that hold rows that meet a condition, or may once have. Rows
// count even if they have been deleted, since their bytes are still there. It reads no file twice.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/upkeep/erase_condition.h"
#include "table/forgetting.h"

namespace lochan::commands {

class RowSearch {
 public:
  // Throws if the condition makes no sense for the table as it is now.
  RowSearch(Context& context, const OpenTable& table, ErasureCondition condition);

  // Among the files that the metadata mentions as of `state`.
  Locations Find(const std::shared_ptr<const Snapshot>& state);
  // Whether the last Find met files that lack a column of the condition under any name that it could tell.
  bool HasBlindSpot() const { return has_blind_spot_; }
  // For files that were written without such rows.
  void Exempt(const std::vector<DataFile>& files);

  // A condition on kPositionColumn that the other rows of a file meet. Rows are judged by the present columns
  // and, with `under_any_columns`, also by those of earlier times.
  sql::SqlText OtherRows(const std::string& location, bool under_any_columns) const;

 private:
  // One way of reading files.
  struct Reading {
    Schema stored;
    std::shared_ptr<const Snapshot> columns;  // Those of `stored`, under the names that the condition knows.
    std::optional<Predicate> filter;          // Nullopt if the condition means nothing with these columns.
    bool is_blind = false;
    Locations judged = {};
    std::vector<ScanTask> unread = {};
    std::unordered_map<std::string, DataFile> hits = {};
  };

  Reading& ReadingFor(const std::shared_ptr<const Snapshot>& columns);
  sql::SqlText Matching(const sql::SqlText& source, const Snapshot& columns) const;
  Predicate FilterUnder(const Snapshot& columns) const;
  std::optional<Predicate> TryFilterUnder(const Snapshot& columns) const;
  void Judge(Reading& reading, Mention mention) const;
  void ReadUnread(Reading& reading);
  void Read(Reading& reading, const std::vector<ScanTask>& tasks);

  Context& context_;
  const OpenTable& table_;
  const ErasureCondition condition_;
  std::deque<Reading> readings_;  // The first has the present columns.
  Locations exempt_;
  bool has_blind_spot_ = false;
};

}  // namespace lochan::commands
