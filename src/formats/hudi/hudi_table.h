// A Hudi table in its folder. Its versions are its completed commits, and a version's id is its instant.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "formats/hudi/hudi_snapshot.h"
#include "table/changes.h"

namespace lochan::hudi {

// `moment` has no commits, and `staged` a value, if the table is yet to be made.
std::shared_ptr<Table> MakeTable(const Format& format, std::shared_ptr<const Moment> moment,
                                 std::optional<TableDefinition> staged = std::nullopt);

// What the commits after the one snapshot, up to the other, did.
Difference DifferenceOf(const HudiSnapshot& from, const HudiSnapshot& to);

}  // namespace lochan::hudi
