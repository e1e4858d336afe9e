// Texts one after another, each ended by a unit separator. Cards that a search reads by the thousand are kept
// so, since they are then read with no parsing and no copy. Pure.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/amounts.h"

namespace lochan::governance {

inline constexpr char kPackedEnd = '\x1F';

// A NUL or a separator in the text becomes a space.
inline void Pack(std::string& packed, std::string_view text) {
  const auto start = static_cast<std::ptrdiff_t>(packed.size());
  packed += text;
  std::replace_if(
      packed.begin() + start, packed.end(), [](char c) { return c == 0 || c == kPackedEnd; }, ' ');
  packed += kPackedEnd;
}

inline void PackNumber(std::string& packed, std::optional<std::int64_t> number) {
  Pack(packed, number ? std::to_string(*number) : "");
}

// Takes the first text off `packed`. Past the end it is empty.
inline std::string_view Unpack(std::string_view& packed) {
  const std::string_view text = packed.substr(0, packed.find(kPackedEnd));
  packed.remove_prefix(std::min(text.size() + 1, packed.size()));
  return text;
}

inline std::optional<std::int64_t> UnpackNumber(std::string_view& packed) {
  const std::string_view text = Unpack(packed);
  return text.empty() ? std::nullopt : ParseInteger(text);
}

}  // namespace lochan::governance
