#include "formats/hudi/java_properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "formats/hudi/java_data.h"
#include "lochan/error.h"

namespace lochan::hudi {
namespace {

constexpr std::string_view kBlanks = " \t\f";
constexpr std::string_view kKeyEnds = " \t\f=:";
constexpr std::string_view kControls = "\t\n\r\f";
constexpr std::string_view kControlLetters = "tnrf";

void SkipBlanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::string_view TakeLine(std::string_view& text) {
  SkipBlanks(text);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

// Whether it ends with a backslash that is not itself escaped.
bool GoesOn(std::string_view line) { return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1; }

// What follows a backslash.
char16_t TakeEscape(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  if (const std::size_t control = kControlLetters.find(letter); control != std::string_view::npos)
    return kControls[control];
  if (letter != 'u') return static_cast<std::uint8_t>(letter);
  std::uint16_t unit = 0;
  const std::string digits(text.substr(0, 4));
  if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4)
    throw Error(ErrorCode::kCorrupt, {.what = "a property is damaged: \\u needs four hex digits"});
  text.remove_prefix(4);
  return unit;
}

std::string TakeUntil(std::string_view& text, std::string_view ends) {
  std::u16string units;
  while (!text.empty() && ends.find(text.front()) == std::string_view::npos) {
    const auto byte = static_cast<std::uint8_t>(text.front());
    text.remove_prefix(1);
    units += byte == '\\' && !text.empty() ? TakeEscape(text) : char16_t{byte};
  }
  return ToUtf8(units);
}

std::string Escaped(std::string_view text, std::u16string_view marks) {
  std::string escaped;
  for (const char16_t unit : ToUtf16(text)) {
    const std::size_t control = unit < ' ' ? kControls.find(static_cast<char>(unit)) : std::string_view::npos;
    if (control != std::string_view::npos) {
      escaped += {'\\', kControlLetters[control]};
    } else if (unit < ' ' || unit > '~') {
      escaped += fmt::format("\\u{:04X}", static_cast<unsigned>(unit));
    } else {
      if (marks.find(unit) != std::u16string_view::npos || (unit == ' ' && escaped.empty())) escaped += '\\';
      escaped += static_cast<char>(unit);
    }
  }
  return escaped;
}

}  // namespace

Properties ParseJavaProperties(std::string_view text) {
  Properties properties;
  while (!text.empty()) {
    std::string_view line = TakeLine(text);
    if (line.empty() || line.front() == '#' || line.front() == '!') continue;
    std::string joined;
    for (; GoesOn(line); line = TakeLine(text)) joined += line.substr(0, line.size() - 1);
    joined += line;

    std::string_view rest = joined;
    std::string key = TakeUntil(rest, kKeyEnds);
    SkipBlanks(rest);
    if (rest.starts_with('=') || rest.starts_with(':')) rest.remove_prefix(1);
    SkipBlanks(rest);
    properties[std::move(key)] = TakeUntil(rest, "");
  }
  return properties;
}

std::string JavaPropertiesText(const Properties& properties) {
  std::string text;
  for (const auto& [key, value] : properties)
    text += fmt::format("{}={}\n", Escaped(key, u"\\=:#! "), Escaped(value, u"\\=:#!"));
  return text;
}

}  // namespace lochan::hudi
