// Works out the actions that carry out a change.
#pragma once

#include <string>

#include "formats/delta/actions.h"
#include "formats/delta/delta_snapshot.h"
#include "table/change.h"
#include "table/format.h"

namespace lochan::delta {

// For any change but a restore. `table_id` goes into the metadata of a new table.
Actions ChangeActions(const DeltaSnapshot& base, const Change& change, const std::string& table_id,
                      const Services& services);

// Brings back the files and metadata of `target`; the protocol and loaders' progress stay. Throws kNotFound
// if one of those files is gone.
Actions RestoreActions(const DeltaSnapshot& base, const Change& change, const DeltaSnapshot& target,
                       const Services& services);

}  // namespace lochan::delta
