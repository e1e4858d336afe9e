// The columns that files have, nested ones too. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "commands/load/profile.h"

namespace lochan::commands::load {

// A table, or one struct, may have this many.
inline constexpr std::size_t kMaxColumns = 10'000;

// What was seen at one place: in a row, a column, a field of an object or the elements of an array.
struct Shape {
  std::string name = {};  // As it was first spelled.
  Profile scalars = {};
  std::optional<Type> given_type = {};  // By a file that has types.

  // Only JSON has these.
  std::int64_t objects = 0;
  bool arrays = false;
  bool strings = false;
  bool literals = false;          // Numbers, true and false.
  bool irregular = false;         // The key has several spellings.
  bool too_wide = false;          // More keys than `fields` keeps.
  std::int64_t last_seen_in = 0;  // The count of the parent's objects, to find a key that one has twice.

  std::vector<Shape> fields = {};
  std::unordered_map<std::string, std::size_t> field_by_key = {};
  std::vector<Shape> element = {};  // One, if there were arrays.

  // Adds it if need be. Null, and `too_wide`, after kMaxColumns.
  Shape* FieldNamed(std::string_view field_name);
  // The field of that name, or an empty shape.
  const Shape& Seen(std::string_view field_name) const;
  // Adds what another file has at the same place.
  void Merge(const Shape& other);
  // A place with values of several kinds is STRING, and holds their JSON.
  Type InferType() const;
};

}  // namespace lochan::commands::load
