#include "cli/display_text.h"

#include <fmt/format.h>

#include <cstdint>
#include <cwchar>
#include <cwctype>

namespace lochan::cli {
namespace {

enum class Tabs : std::uint8_t { kKeep, kSpellOut };

bool ChangesDirection(wchar_t c) { return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

void AppendAscii(std::string_view text, DisplayLine& line) {
  line.text += text;
  line.width += text.size();
}

std::string SpellOut(std::uint32_t code) {
  if (code == '\t') return "\\t";
  if (code == '\r') return "\\r";
  return code <= 0xFF ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

// Appends the first character of `text`, and returns its length in bytes.
std::size_t AppendCharacter(std::string_view text, DisplayLine& line) {
  std::mbstate_t state = {};
  wchar_t c = 0;
  const std::size_t length = std::mbrtowc(&c, text.data(), text.size(), &state);
  if (length == 0 || length > text.size()) {  // NUL, or not UTF-8.
    AppendAscii(SpellOut(static_cast<unsigned char>(text.front())), line);
    return 1;
  }
  if (std::iswcntrl(c) || ChangesDirection(c)) {
    AppendAscii(SpellOut(c), line);
  } else {
    // Characters that are newer than the C library are mostly emoji and ideographs, which are wide.
    const int width = wcwidth(c);
    line.text += text.substr(0, length);
    line.width += width < 0 ? 2 : width;
  }
  return length;
}

std::vector<DisplayLine> Split(std::string_view text, Tabs tabs) {
  std::vector<DisplayLine> lines(1);
  while (!text.empty()) {
    const char c = text.front();
    std::size_t length = 1;
    if (c == '\n') {
      lines.emplace_back();
    } else if ((c >= ' ' && c <= '~') || (c == '\t' && tabs == Tabs::kKeep)) {
      AppendAscii(text.substr(0, 1), lines.back());
    } else {
      length = AppendCharacter(text, lines.back());
    }
    text.remove_prefix(length);
  }
  return lines;
}

}  // namespace

std::vector<DisplayLine> DisplayLines(std::string_view text) { return Split(text, Tabs::kSpellOut); }

std::string HarmlessLines(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string joined;
  for (const DisplayLine& line : Split(text, Tabs::kKeep)) joined += line.text + '\n';
  return joined;
}

}  // namespace lochan::cli
