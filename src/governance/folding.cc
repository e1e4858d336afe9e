#include "governance/folding.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace lochan::governance {
namespace {

constexpr int kAsciiEnd = 0x80;

constexpr auto kFoldedAscii = [] {
  std::array<char, kAsciiEnd> folded{};
  for (int c = 0; c < kAsciiEnd; ++c)
    folded.at(c) = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  folded['_'] = folded['-'] = ' ';
  return folded;
}();

// Unicode does not take these apart, but people type them so.
constexpr auto kPlainSpellings = std::to_array<std::pair<char32_t, std::string_view>>({{U'æ', "ae"},
                                                                                       {U'œ', "oe"},
                                                                                       {U'ø', "o"},
                                                                                       {U'ł', "l"},
                                                                                       {U'đ', "d"},
                                                                                       {U'ð', "d"},
                                                                                       {U'ħ', "h"},
                                                                                       {U'ı', "i"},
                                                                                       {U'þ', "th"},
                                                                                       {U'’', "'"}});

void AppendPlain(std::string& folded, utf8proc_int32_t point) {
  if (point < kAsciiEnd) return folded.push_back(kFoldedAscii.at(point));
  for (const auto& [letter, plain] : kPlainSpellings) {
    if (letter != static_cast<char32_t>(point)) continue;
    folded += plain;
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  folded.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data()));
}

// Returns how many bytes it took.
std::size_t AppendCharacter(std::string& folded, std::string_view text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
          UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
  utf8proc_int32_t point = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
  if (length < 0) return 1;
  std::array<utf8proc_int32_t, 32> parts{};  // The longest has 18.
  const utf8proc_ssize_t count =
      utf8proc_decompose_char(point, parts.data(), parts.size(), kOptions, nullptr);
  for (const utf8proc_int32_t part :
       std::span(parts).first(std::clamp<utf8proc_ssize_t>(count, 0, parts.size())))
    AppendPlain(folded, part);
  return length;
}

}  // namespace

void AppendFolded(std::string& folded, std::string_view text) {
  while (!text.empty()) {
    const auto* end = std::ranges::find_if(text, [](unsigned char c) { return c >= kAsciiEnd; });
    const std::size_t start = folded.size();
    folded.resize(start + (end - text.begin()));
    std::transform(text.begin(), end, &folded[start], [](unsigned char c) { return kFoldedAscii[c]; });
    text.remove_prefix(end - text.begin());
    if (!text.empty()) text.remove_prefix(AppendCharacter(folded, text));
  }
}

}  // namespace lochan::governance
