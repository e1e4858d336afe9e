// A Hudi instant is a version that is spelled as a time, and TIMESTAMP AS OF takes it too. Pure.
#pragma once

#include <string_view>

namespace lochan::engine {

inline bool IsInstant(std::string_view text) {
  return (text.size() == 14 || text.size() == 17) &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace lochan::engine
