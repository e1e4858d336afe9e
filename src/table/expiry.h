// Which old versions of a table go, and which files they need. Thread-safe.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/format.h"
#include "table/reachability.h"

namespace lochan {

// Where a limit is absent the table's own applies. A branch's own goes before both.
struct ExpiryRules {
  enum class Age : std::uint8_t {
    kSinceMade,
    kSinceReplaced,  // A version stays for as long as it was the latest at some time that is kept.
    kIgnored,        // Only `versions` go.
  };

  Age age = Age::kSinceMade;
  std::optional<std::int64_t> older_than_ms = {};
  std::optional<std::int64_t> min_versions = {};
  // These go whatever their age.
  std::set<VersionId> versions = {};
  // Whether schemas and partition specs that no kept version uses go too.
  bool clean_definitions = false;
  // Whether CanForget::Forget is to take all record of `versions` away afterwards.
  bool forgets = false;
};

struct ExpiryPlan {
  std::set<VersionId> expired;
  std::set<VersionId> kept;
  // Drops those of `expired` that the rules still let go when it lands. Null if there is nothing to do.
  std::shared_ptr<const MetadataEdit> edit;
  // Where the table writes its files. Those that lie elsewhere are only borrowed.
  std::vector<std::string> own_folders;
};

// A Format whose tables keep each version until they are told to drop it.
//
// `state` is any snapshot of a table, and stands for the whole table as it was when that was taken.
class CanExpire {
 public:
  virtual ~CanExpire() = default;

  // Throws kInvalid if the table says that others may share its files.
  virtual void CheckMayDeleteFiles(const Snapshot& /*state*/) const {}
  // For how long the table wants its versions kept.
  virtual std::int64_t RetentionMs(const Snapshot& state) const = 0;
  // Throws as CheckMayDeleteFiles does, and also if one of `rules.versions` cannot go.
  virtual ExpiryPlan PlanExpiry(const Snapshot& state, const ExpiryRules& rules,
                                std::int64_t now_ms) const = 0;
  // Where versions expire oldest first, a version's files may leave out those of the next.
  virtual std::unique_ptr<FileGraph> FilesOf(const Snapshot& state,
                                             const std::function<bool(VersionId)>& is_chosen) const = 0;
  // Tidies the metadata, once the files of the expired versions have been deleted.
  virtual void AfterDeleting(const Snapshot& /*state*/) const {}
  // Where another engine may have deleted a version's files and kept no note of it: the oldest from which on
  // all still have theirs. It looks for each file, so it is for explaining a failure.
  virtual std::optional<VersionId> OldestWhole(const Snapshot& /*state*/) const { return std::nullopt; }
};

// Null if the table's format keeps no versions.
inline const CanExpire* ExpiryOf(const Table& table) {
  return dynamic_cast<const CanExpire*>(&table.GetFormat());
}

inline Error Vacuumed(VersionId version, VersionId oldest, const std::string& table) {
  return {ErrorCode::kNotFound,
          {.what = fmt::format("version {} has been vacuumed, and can no longer be read",
                               fmt::underlying(version)),
           .where = table,
           .next = fmt::format("the oldest readable version is {}", fmt::underlying(oldest))}};
}

}  // namespace lochan
