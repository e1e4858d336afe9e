// Finds objects by a pattern.
#pragma once

#include <string>
#include <vector>

#include "storage/object_store.h"

namespace lochan {

// Sorted. `*`, `?` and `[a-z]` match within a name, and `**` stands for any number of folders.
std::vector<ObjectInfo> MatchObjects(ObjectStore& store, const std::string& pattern);

}  // namespace lochan
