// What lies in a table's folders, but for those of other tables within them. Thread-safe.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/hudi/place.h"

namespace lochan::hudi {

struct Listing {
  // The sizes of those that are named as the files of groups are, by location.
  std::map<std::string, std::int64_t> files;
  std::vector<ObjectInfo> partition_markers;
  std::set<std::string> partitions;  // The folders that have one.
  std::set<std::string> other_tables;
};

Listing ListFolders(const Place& place);

}  // namespace lochan::hudi
