// Decides whether a change still holds after other writers have committed.
#pragma once

#include "table/change.h"
#include "table/table.h"

namespace lochan {

// Throws kConflict unless `change`, which was worked out on `base`, would have come out the same on `latest`.
void CheckForConflicts(Table& table, const Snapshot& base, const Snapshot& latest, const Change& change);

}  // namespace lochan
