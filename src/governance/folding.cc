#include "governance/folding.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace lochan::governance {
namespace {

constexpr int kAsciiEnd = 0x80;

// Sixteen bytes, which the processor takes at once.
using Bytes [[gnu::vector_size(16)]] = signed char;

Bytes BytesAt(std::string_view text, std::size_t offset) {
  Bytes some{};
  std::memcpy(&some, &text[offset], sizeof some);
  return some;
}

bool HasHighBit(Bytes some) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(some);
  return ((halves[0] | halves[1]) & 0x8080'8080'8080'8080) != 0;
}

// Of one character or of Bytes.
template <typename Ascii>
Ascii FoldAscii(Ascii c) {
  c = c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
  return c == '_' || c == '-' ? ' ' : c;
}

// Returns how many bytes it took: those before the first that is not ASCII.
std::size_t AppendAscii(std::string& folded, std::string_view text) {
  std::array<char, 1024> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is only written to.
  text = text.substr(0, buffer.size());
  std::size_t done = 0;
  for (; done + sizeof(Bytes) <= text.size() && !HasHighBit(BytesAt(text, done)); done += sizeof(Bytes)) {
    const Bytes some = FoldAscii(BytesAt(text, done));
    std::memcpy(&buffer[done], &some, sizeof some);
  }
  for (; done < text.size() && static_cast<unsigned char>(text[done]) < kAsciiEnd; ++done)
    buffer[done] = static_cast<char>(FoldAscii<int>(text[done]));
  folded.append(buffer.data(), done);
  return done;
}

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
  if (point < kAsciiEnd) return folded.push_back(static_cast<char>(FoldAscii(point)));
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
    const bool is_ascii = static_cast<unsigned char>(text[0]) < kAsciiEnd;
    text.remove_prefix(is_ascii ? AppendAscii(folded, text) : AppendCharacter(folded, text));
  }
}

// It passes over the places at which the word's first and last bytes do not both stand.
std::size_t FindWord(std::string_view text, std::string_view word, std::size_t from) {
  const std::size_t last = word.size() - 1;
  const auto first_byte = static_cast<signed char>(word.front());
  const auto last_byte = static_cast<signed char>(word.back());
  for (; from + last + sizeof(Bytes) <= text.size(); from += sizeof(Bytes)) {
    if (!HasHighBit((BytesAt(text, from) == first_byte) & (BytesAt(text, from + last) == last_byte)))
      continue;
    const std::size_t found = text.substr(0, from + last + sizeof(Bytes)).find(word, from);
    if (found != std::string_view::npos) return found;
  }
  return text.find(word, from);
}

}  // namespace lochan::governance
