// The one way in which a table's files are deleted while it lives: old versions expire, and then the files go
// that no kept version needs. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/amounts.h"
#include "table/commit.h"
#include "table/expiry.h"

namespace lochan {

// For how long a write may be in flight.
inline constexpr std::int64_t kInFlightMs = 3 * kDayMs;

// Files that tables need outside their own folders: by CanonicalLocation, a table that needs it.
using BorrowedFiles = std::multimap<std::string, std::string>;

// What to do about the files of the table's folder that no kept version names.
struct SweepRules {
  // A stray is one that no commit ever named. Whatever this says, it stays for kInFlightMs.
  std::int64_t strays_before_ms = 0;
  // If set, only files within it go.
  std::string folder = {};
  // They share the folder, and what they name stays.
  std::vector<std::shared_ptr<Table>> mirrors = {};
};

struct CleanUpRules {
  ExpiryRules expiry = {.age = ExpiryRules::Age::kIgnored};
  // Without it the folder is not listed.
  std::optional<SweepRules> sweep = {};
  // Asked only if there is something to delete.
  std::function<const BorrowedFiles&()> borrowed = {};
  // Changes nothing, and reports what would happen.
  bool is_dry_run = false;
  // With a sweep: leaves a list of the files first, so that after a crash the next does not take them for
  // strays.
  bool leaves_list = false;
  std::optional<std::size_t> max_concurrent_deletes = {};
  // For a mirror, whose data files are its source's to delete.
  bool spares_data = false;
};

struct CleanUpReport {
  std::set<VersionId> expired;
  // Sorted by location. With a sweep, each that lay in the table's folder has its size.
  std::vector<ReachedFile> deleted;
  // No kept version needs these, and yet they remain.
  std::vector<std::string> young_strays;
  std::vector<std::string> outside;
  BorrowedFiles lent;

  std::vector<std::string> warnings;
  // What stopped it once the versions had expired.
  std::optional<Error> failure;

  std::int64_t DeletedBytes() const;
  std::int64_t DeletedCount(FileRole role) const;
};

// The table's format must be a CanExpire. Throws as Commit does, or on any doubt about what the table needs.
CleanUpReport CleanUp(Table& table, const std::shared_ptr<const Snapshot>& base, const CleanUpRules& rules,
                      const Services& services, const Cancellation& cancellation);

}  // namespace lochan
