// How values are held. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lochan {

__extension__ using Int128 = __int128;

// A value does not know its type; the field that it belongs to does.
//   monostate  NULL
//   int64      integers; dates in days; times and timestamps in microseconds, or nanoseconds
//   double     FLOAT too
//   Int128     decimals, unscaled
//   string     text as UTF-8; binary, fixed, and UUIDs as their 16 bytes, most significant first
using Value = std::variant<std::monostate, bool, std::int64_t, double, Int128, std::string>;

// A primitive value, or the items of a nested one: a struct's fields, a list's elements, or a map's entries,
// each with two items.
struct Cell {
  Value value = {};
  std::optional<std::vector<Cell>> items = {};

  bool operator==(const Cell&) const = default;
};

}  // namespace lochan
