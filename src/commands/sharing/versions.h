// A table's versions as the sharing protocol has them: numbered in a row. For one thread.
//
// Where a format's own ids are not, the versions of the main branch are counted: 0 is the table before its
// first. The catalog anchors the count to one of them, so it outlasts expiry. After a rollback all that are
// left get new, higher numbers, so that no number ever stands for other rows than it did.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "commands/history/ancestry.h"
#include "governance/shares.h"

namespace lochan::commands {

enum class Numbering : std::uint8_t { kStored, kReadOnly };

class SharedVersions {
 public:
  // Takes the table as it is now.
  SharedVersions(Catalog& catalog, const std::shared_ptr<Table>& table, std::string label,
                 Numbering numbering);

  const OpenTable& Present() const { return table_; }
  std::int64_t Newest() const { return newest_; }

  // These throw kNotFound for a version that is not kept. The first two also take a format's own id.
  std::int64_t Require(std::int64_t number);
  // For the end of a range, which may lie beyond the newest.
  std::int64_t Clamp(std::int64_t number);
  std::shared_ptr<const Snapshot> At(std::int64_t number);
  // The version of that time, and the first that was made then or later.
  std::int64_t AtTime(std::int64_t time_ms);
  std::int64_t Since(std::int64_t time_ms);
  // Null for the table before its first version. It lasts until an older one is asked about.
  const VersionInfo* Describe(std::int64_t number);
  // Holds every version that has been described.
  const Ancestry& Known() const { return *ancestry_; }

 private:
  governance::VersionAnchor Count(const std::optional<governance::VersionAnchor>& anchor);
  // Makes sure that `line_` reaches back to that version, if it is kept.
  void Reach(std::int64_t number);
  std::int64_t Oldest();
  // Nullopt unless it is one of those that are counted.
  std::optional<std::int64_t> NumberOf(VersionId version);
  Error NotKept(std::int64_t number);

  OpenTable table_;
  const bool is_counted_;
  std::int64_t newest_ = 0;
  std::unique_ptr<Ancestry> ancestry_;
  std::vector<const VersionInfo*> line_;  // Newest first.
  bool is_whole_ = false;
};

}  // namespace lochan::commands
