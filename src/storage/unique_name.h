// Whether a file's name can be trusted to stand for one content, so that a cache may go by it.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

#include "storage/location.h"
#include "storage/object_store.h"

namespace lochan {

// Any other name may come back, with new contents, when a table is dropped and made again.
inline bool HasUuidInName(std::string_view location) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](unsigned char letter, char wanted) {
    return wanted == '-' ? letter == '-' : std::isxdigit(letter) != 0;
  };
  return !std::ranges::search(FileName(location), kShape, fits).empty();
}

// Whether its location and its stamp together do.
inline bool IsIdentified(const ObjectInfo& object) {
  return object.modified_ms != 0 || !object.version.empty() || HasUuidInName(object.location);
}

}  // namespace lochan
