// Tables that can tell what each of their versions did. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "table/table.h"

namespace lochan {

// What a row of a change feed stands for.
inline constexpr const char* kInserted = "insert";
inline constexpr const char* kDeleted = "delete";
inline constexpr const char* kBeforeUpdate = "update_preimage";
inline constexpr const char* kAfterUpdate = "update_postimage";

// The column that says so, with the id that Iceberg reserves for it.
inline Field ChangeTypeColumn() {
  return {.id = FieldId{2147483543}, .name = "_change_type", .type = {.kind = TypeKind::kString}};
}

// What one version did to its parent.
struct VersionChanges {
  Difference files = {};
  // In place of `files`: those of the stored feed, whose rows have a ChangeTypeColumn.
  std::vector<ScanTask> feed = {};
  // Whether a row that is both removed and added was only copied.
  bool may_hold_copies = true;
};

struct ChangeFeed {
  std::shared_ptr<const Snapshot> columns;  // The snapshot by which its tasks are described.
  std::vector<VersionChanges> versions = {};
};

// A Format whose versions are numbered in a row, and may store their changes.
class HasChangeFeed {
 public:
  virtual ~HasChangeFeed() = default;

  // Of kept versions, both ends included. Throws kInvalid if no one set of columns fits them all.
  virtual ChangeFeed ReadFeed(const std::shared_ptr<const Snapshot>& latest, VersionId first,
                              VersionId last) const = 0;
};

// A Table that tells by its files alone.
class HasChanges {
 public:
  virtual ~HasChanges() = default;

  // What a kept version did to its parent, in the columns of `state`, which is any snapshot of the table.
  // Nullopt if too much has expired to tell.
  virtual std::optional<Difference> ChangesOf(const Snapshot& state, VersionId version) const = 0;
};

}  // namespace lochan
