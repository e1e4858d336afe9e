// Changes that are not committed yet. Two of them make one, and a snapshot with one is again a snapshot.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "table/change.h"

namespace lochan {

// The table as it would be once `change` had landed on `base`. A file that the change adds has its location
// for a key. A table that is handed the result sees only its CommittedPart.
std::shared_ptr<const Snapshot> WithChange(std::shared_ptr<const Snapshot> base,
                                           std::shared_ptr<const Change> change);

// The base, if WithChange made the snapshot. Else the snapshot itself.
const Snapshot& CommittedPart(const Snapshot& snapshot);

// `filter`, which is over the columns `present`, or all rows if it tests one that `base` lacks or has with
// another type.
Predicate FilterOnBase(const Predicate& filter, const Schema& present, const Schema& base);

struct Composed {
  Change change;
  // Files that the earlier change added and the later removed. No version will ever name them.
  std::vector<std::string> unused;
};

// One change to `base` that does `earlier` and then `later`, which was worked out on the result of `earlier`.
// What they read is left to the caller. Throws kUnsupported if no one commit can do both.
Composed Compose(const Snapshot& base, Change earlier, Change later);

}  // namespace lochan
