#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "sql/parser.h"

namespace lochan::sql {
namespace {

// How much of a long line is shown on each side of the place.
constexpr std::size_t kContextBytes = 60;

bool ContinuesCharacter(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

std::size_t CountCharacters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, ContinuesCharacter));
}

std::size_t CharacterStart(std::string_view text, std::size_t offset) {
  while (offset > 0 && offset < text.size() && ContinuesCharacter(text[offset])) --offset;
  return offset;
}

// Tabs and other controls would move the text away from its caret.
std::string Printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  return shown;
}

}  // namespace

std::string DescribePosition(std::string_view script, std::size_t offset) {
  offset = CharacterStart(script, std::min(offset, script.size()));
  const std::string_view earlier = script.substr(0, offset);
  const std::string_view before = earlier.substr(earlier.rfind('\n') + 1);
  const std::string_view after = script.substr(offset, script.find_first_of("\r\n", offset) - offset);

  const std::size_t start = CharacterStart(before, before.size() - std::min(before.size(), kContextBytes));
  const std::size_t stop = CharacterStart(after, std::min(after.size(), kContextBytes));
  const std::string left = (start > 0 ? "..." : "") + Printable(before.substr(start));
  const std::string right = Printable(after.substr(0, stop)) + (stop < after.size() ? "..." : "");
  return fmt::format("line {}, column {}\n    {}{}\n    {}^", std::ranges::count(earlier, '\n') + 1,
                     CountCharacters(before) + 1, left, right, std::string(CountCharacters(left), ' '));
}

}  // namespace lochan::sql
