// Text as a terminal shows it. Data can hold escape sequences and direction overrides, which would move the
// cursor or disguise what is around them, so these are spelled out: \t, \x1b, \u202e. Needs a UTF-8 locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::cli {

struct DisplayLine {
  std::string text;
  std::size_t width = 0;  // In terminal columns.
};

// One line for each in `text`; always at least one.
std::vector<DisplayLine> DisplayLines(std::string_view text);

// The same lines as one string, each with a line feed. Tabs stay, so that a caret keeps its place.
std::string HarmlessLines(std::string_view text);

}  // namespace lochan::cli
