// Branches and tags, which only some formats have. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/table.h"

namespace lochan {

// The branch that a table's plain name stands for.
inline constexpr const char* kMainRef = "main";

// In the summary of a version, under Iceberg's names: the id under which it was staged for an audit, the
// staged id that it published, and the version that it is a copy of.
inline constexpr const char* kStagedIdKey = "wap.id";
inline constexpr const char* kPublishedIdKey = "published-wap-id";
inline constexpr const char* kSourceVersionKey = "source-snapshot-id";
// "true" if the version replaced just the partitions that it wrote.
inline constexpr const char* kReplacesPartitionsKey = "replace-partitions";
// The version that a RESTORE or a REPLACE took the place of, if their rows have columns in common.
inline constexpr const char* kPreviousVersionKey = "lochan.previous-snapshot-id";

enum class RefKind : std::uint8_t { kBranch, kTag };

// Where a limit is absent, the table's own applies.
struct Ref {
  RefKind kind = RefKind::kBranch;
  VersionId version{};
  std::optional<std::int64_t> max_age_ms = {};
  // Of a branch only: which of its versions expiry keeps.
  std::optional<std::int64_t> max_version_age_ms = {};
  std::optional<std::int32_t> min_versions = {};

  bool operator==(const Ref&) const = default;
};

// Where the version that a change makes goes.
struct Destination {
  // One that the table lacks starts from the main branch.
  std::string branch = kMainRef;
  // If set, the version is staged under this id, and the branch does not move.
  std::optional<std::string> staged_id = {};
  // If set, `branch` may be a tag too, and the new version has the columns of the one that it follows.
  bool keeps_columns = false;
};

// A Table that has named versions. Each snapshot of it knows the destination of a change on it.
//
// `state` is any snapshot of the table, and stands for the whole table as it was when that was taken.
class HasRefs {
 public:
  virtual ~HasRefs() = default;

  virtual std::optional<Ref> FindRef(const Snapshot& state, const std::string& name) const = 0;
  // The main branch comes first.
  virtual std::vector<std::string> RefNames(const Snapshot& state) const = 0;
  // Whether a session's settings may send the table's writes to another destination.
  virtual bool AllowsAudits(const Snapshot& state) const = 0;

  // The head of a branch, with the table's present definition. Throws kInvalid for a tag. See keeps_columns.
  virtual std::shared_ptr<const Snapshot> OnBranch(const Snapshot& state, Destination destination) const = 0;
  // The rows of a kept version, or no rows, with the table's present definition. For reading only.
  virtual std::shared_ptr<const Snapshot> RowsOf(const Snapshot& state,
                                                 std::optional<VersionId> version) const = 0;
  // As Table::Latest, on the branch of `base`. Throws kConflict if that has been dropped.
  virtual std::shared_ptr<const Snapshot> LatestOnBranchOf(const Snapshot& base) = 0;

  // Makes, changes or, given nullopt, drops a ref. Null if it is so already. The commit fails with kConflict
  // if the ref is no longer as in `state`, or the version has expired.
  virtual std::shared_ptr<const MetadataEdit> SetRef(const Snapshot& state, const std::string& name,
                                                     const std::optional<Ref>& ref) const = 0;
  // Changes nothing, but fails its commit with kConflict if the version has expired.
  virtual std::shared_ptr<const MetadataEdit> RequireVersion(VersionId version) const = 0;
};

// What a change that was worked out on `base` would now have to follow.
inline std::shared_ptr<const Snapshot> LatestAfter(Table& table, const Snapshot& base) {
  auto* refs = dynamic_cast<HasRefs*>(&table);
  return refs != nullptr ? refs->LatestOnBranchOf(base) : table.Latest();
}

}  // namespace lochan
