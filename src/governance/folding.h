// Text as a search compares it. Pure.
#pragma once

#include <string>
#include <string_view>

namespace lochan::governance {

// Appends `text` with no letter case, accents or ligatures, and with spaces for `_` and `-`. Bytes that are
// not UTF-8 are left out.
void AppendFolded(std::string& folded, std::string_view text);

inline std::string Folded(std::string_view text) {
  std::string folded;
  AppendFolded(folded, text);
  return folded;
}

}  // namespace lochan::governance
