// Works out the actions that carry out a change.
#pragma once

#include <string>
#include <vector>

#include "formats/delta/actions.h"
#include "formats/delta/delta_snapshot.h"
#include "table/change.h"
#include "table/format.h"

namespace lochan::delta {

struct NewCommit {
  Actions actions;
  // Those of its deletion vectors, which have been stored.
  std::vector<std::string> files = {};
};

// `source` is the version that the change restores or clones, or else null. Its files and metadata become the
// table's, while the protocol is only raised and loaders' progress stays; throws kNotFound if a file that
// would be restored is gone. `table_id` goes into the metadata of a new table.
NewCommit ChangeActions(const DeltaSnapshot& base, const Change& change, const DeltaSnapshot* source,
                        const std::string& table_id, const Services& services);

}  // namespace lochan::delta
