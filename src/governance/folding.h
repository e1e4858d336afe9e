// Text as a search compares it. Pure.
#pragma once

#include <string>
#include <string_view>

namespace lochan::governance {

// Appends `text` with no letter case, accents or ligatures, and with spaces for `_` and `-`. Bytes that are
// not UTF-8 are left out.
void AppendFolded(std::string& folded, std::string_view text);

// As text.find(word, from), but sooner in texts of some hundred bytes. `word` is not empty.
std::size_t FindWord(std::string_view text, std::string_view word, std::size_t from);

inline std::string Folded(std::string_view text) {
  std::string folded;
  AppendFolded(folded, text);
  return folded;
}

}  // namespace lochan::governance
