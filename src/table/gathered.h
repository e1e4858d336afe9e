// A backup gathers the files that a table has outside its folder into that folder. Pure.
#pragma once

#include <string>
#include <string_view>

#include "storage/location.h"

namespace lochan {

inline constexpr std::string_view kGatheredFolder = "_gathered";

// Below the table's folder: _gathered/s3/bucket/key, or _gathered/file/path.
inline std::string GatheredPath(std::string_view location) {
  std::string path = CanonicalLocation(location);
  if (path.starts_with('/')) path.insert(0, "file");
  if (const std::size_t colon = path.find("://"); colon < path.find('/')) path.erase(colon, 2);
  return JoinLocation(kGatheredFolder, path);
}

// This file is there while the table's metadata still names those files by their old places.
inline std::string GatheredMark(std::string_view table) {
  return JoinLocation(JoinLocation(table, kGatheredFolder), "_restoring");
}

}  // namespace lochan
