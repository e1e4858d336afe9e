#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "base/text.h"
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

bool HasWord(std::string_view text, std::string_view word) {
  const auto is_in_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_in_word(at - 1) && !is_in_word(at + word.size())) return true;
  }
  return false;
}

}  // namespace

// Mistyped statements count, so this goes by the words alone.
bool MayHoldSecret(std::string_view text) {
  const std::string lower = ToLower(text);
  if (HasWord(lower, "erase") || HasWord(lower, "attach") ||
      (HasWord(lower, "token") && lower.find("'lochan_") != std::string::npos))
    return true;
  // A password or a signature in an address.
  for (const std::string_view scheme : {"'http", "'postgres"}) {
    for (std::size_t at = lower.find(scheme); at != std::string::npos; at = lower.find(scheme, at + 1)) {
      if (lower.find_first_of("@?", at) < lower.find('\'', at + 1)) return true;
    }
  }
  for (const std::string_view word : {"credential", "secret"}) {
    for (std::size_t at = lower.find(word); at != std::string::npos; at = lower.find(word, at + 1)) {
      const std::string_view earlier = std::string_view(lower).substr(0, at);
      const std::string_view before = earlier.substr(0, earlier.find_last_not_of(" \t\r\n") + 1);
      const std::string_view after = std::string_view(lower).substr(at + word.size(), kContextBytes);
      if (before.ends_with("create") || before.ends_with("replace") || after.starts_with(" '") ||
          (word == "credential" && after.find('(') != std::string_view::npos))
        return true;
    }
  }
  return false;
}

std::string DescribePosition(std::string_view script, std::size_t offset) {
  offset = CharacterStart(script, std::min(offset, script.size()));
  const std::string_view earlier = script.substr(0, offset);
  const std::string_view before = earlier.substr(earlier.rfind('\n') + 1);
  const std::string_view after = script.substr(offset, script.find_first_of("\r\n", offset) - offset);

  const std::size_t start = CharacterStart(before, before.size() - std::min(before.size(), kContextBytes));
  const std::size_t stop = CharacterStart(after, std::min(after.size(), kContextBytes));
  const std::string left = (start > 0 ? "..." : "") + Printable(before.substr(start));
  const std::string right = Printable(after.substr(0, stop)) + (stop < after.size() ? "..." : "");
  std::string place =
      fmt::format("line {}, column {}", std::ranges::count(earlier, '\n') + 1, CountCharacters(before) + 1);
  if (MayHoldSecret(script)) return place;
  return fmt::format("{}\n    {}{}\n    {}^", place, left, right, std::string(CountCharacters(left), ' '));
}

}  // namespace lochan::sql
