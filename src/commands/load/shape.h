// The columns that files have, nested ones too, and how their names meet a table's. Plain values.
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

// With `_` for each character that some table formats forbid in a name: `Unit Price` gives Unit_Price.
std::string PortableName(std::string_view name);
// Names with one key are one column: they may differ in letter case, padding and what PortableName replaces.
std::string ColumnKey(std::string_view name);
// The field with exactly that name, or else with its key. Null if there is none.
const Field* FindByKey(const std::vector<Field>& fields, std::string_view name);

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
