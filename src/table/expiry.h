// Drops old versions of a table, and then deletes the files that only they needed. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/commit.h"
#include "table/reachability.h"

namespace lochan {

// Where a limit is absent the table's own applies. A branch's own goes before both.
struct ExpiryRules {
  std::optional<std::int64_t> older_than_ms = {};
  std::optional<std::int64_t> min_versions = {};
  // These go whatever their age.
  std::set<VersionId> versions = {};
  // Whether schemas and partition specs that no kept version uses go too.
  bool clean_definitions = false;
  std::size_t max_concurrent_deletes = 1;
};

struct ExpiryPlan {
  std::set<VersionId> expired;
  std::set<VersionId> kept;
  // Drops those of `expired` that the rules still let go when it lands. Null if there is nothing to do.
  std::shared_ptr<const MetadataEdit> edit;
  // Where the table writes its files. Those that lie elsewhere are only borrowed.
  std::vector<std::string> own_folders;
};

// A Table that keeps each version until it is told to drop it.
//
// `state` is any snapshot of the table, and stands for the whole table as it was when that was taken.
class CanExpire {
 public:
  virtual ~CanExpire() = default;

  // Throws kInvalid if the table says that others may share its files.
  virtual void CheckMayDeleteFiles(const Snapshot& state) const = 0;
  // Throws as that does, and also if a ref needs one of `rules.versions`.
  virtual ExpiryPlan PlanExpiry(const Snapshot& state, const ExpiryRules& rules,
                                std::int64_t now_ms) const = 0;
  virtual std::unique_ptr<FileGraph> FilesOf(const Snapshot& state,
                                             const std::function<bool(VersionId)>& is_chosen) const = 0;
};

struct ExpiryReport {
  std::map<FileRole, std::int64_t> deleted;
  std::vector<std::string> warnings;
};

// `table` must be a CanExpire. Throws as Commit does, and has then deleted nothing. A failure after the
// commit is a warning, and leaves files that no version needs.
ExpiryReport Expire(Table& table, const std::shared_ptr<const Snapshot>& base, const ExpiryRules& rules,
                    const Services& services, const Cancellation& cancellation);

}  // namespace lochan
