// Texts one after another, each ended by a unit separator. Cards that a search reads by the thousand are kept
// so, since they are then read with no parsing and no copy. Pure.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

// A list is texts that are packed already. It is taken off in one step.
inline void PackList(std::string& packed, std::string_view list) {
  PackNumber(packed, std::ssize(list));
  packed += list;
}

inline std::string_view UnpackList(std::string_view& packed) {
  const auto size = static_cast<std::size_t>(UnpackNumber(packed).value_or(0));
  const std::string_view list = packed.substr(0, size);
  packed.remove_prefix(list.size());
  return list;
}

}  // namespace lochan::governance
