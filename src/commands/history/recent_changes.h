// What has become of a table's rows since a version that a reader remembers. For one statement.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "commands/history/table_changes.h"

namespace lochan::commands {

// A version as a reader notes it, and back. A table may have none yet.
std::string VersionNote(std::optional<VersionId> version);
std::optional<VersionId> NotedVersion(const std::string& note);

struct VersionLine {
  std::unique_ptr<const Ancestry> ancestry;
  Versions versions;  // Oldest first.
};

// Those that lead from `from`, which is left out, to the table's snapshot. Nullopt if no kept ones do, as
// after a rollback or an expiry. Reads only as much of the history as that takes.
std::optional<VersionLine> VersionsSince(const OpenTable& table, std::optional<VersionId> from);

// Its queries show all rows, whatever the user may see.
class RecentChanges {
 public:
  // Throws kNotFound if their files are gone, and kInvalid if they do not fit the table's columns.
  RecentChanges(Context& context, const OpenTable& table, VersionLine line);

  bool IsEmpty() const;
  // Whether any version took rows out of a file, be it only to copy them.
  bool MayRemove() const;
  void SkipVersionsThatRemove();
  // Of the files that would be read.
  std::int64_t Bytes() const;

  // With the table's columns. A row that was copied, or came and went, is in both.
  std::string Added() const;
  std::string Removed() const;
  // As table_changes gives them.
  engine::ViewRelation Feed() const;

 private:
  bool Removes(std::size_t index) const;
  std::string Rows(std::vector<ScanTask> tasks, const char* whole, const char* updated) const;

  Context& context_;
  const OpenTable& table_;
  VersionLine line_;
  ChangeFeed feed_;
};

}  // namespace lochan::commands
