// Branches and tags, which only some formats have. Thread-safe.
#pragma once

#include <memory>

#include "table/table.h"

namespace lochan {

// A Table that has named versions. Each snapshot of it knows the branch that a change on it is committed to.
class HasRefs {
 public:
  virtual ~HasRefs() = default;

  // As Table::Latest, on the branch of `base`. Throws kConflict if that has been dropped.
  virtual std::shared_ptr<const Snapshot> LatestOnBranchOf(const Snapshot& base) = 0;
};

// What a change that was worked out on `base` would now have to follow.
inline std::shared_ptr<const Snapshot> LatestAfter(Table& table, const Snapshot& base) {
  auto* refs = dynamic_cast<HasRefs*>(&table);
  return refs != nullptr ? refs->LatestOnBranchOf(base) : table.Latest();
}

}  // namespace lochan
