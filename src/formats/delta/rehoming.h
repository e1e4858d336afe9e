// Points a table at copies of its files.
#pragma once

#include <functional>
#include <string>

#include "table/format.h"

namespace lochan::delta {

// Commits a version with the same rows, whose data files and deletion vectors lie where `new_place` says.
// Returns false, and commits nothing, if none moves. Throws kConflict if another writer comes first.
bool Rehome(Table& table, const std::function<std::string(const std::string&)>& new_place,
            const Services& services);

}  // namespace lochan::delta
