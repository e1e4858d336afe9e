// Columns and their types, the same for every format. Plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/cell.h"

namespace lochan {

// Names a field, nested ones too, through renames. A format that stores no ids numbers each schema's fields
// itself.
enum class FieldId : std::int32_t {};

enum class TypeKind : std::uint8_t {
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,    // No zone.
  kTimestampTz,  // An instant.
  kTimestampNs,
  kTimestampTzNs,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kVariant,
  kGeometry,
  kGeography,
  kUnknown,  // Always NULL, and never stored.
  kStruct,
  kList,
  kMap,
};

// Types may nest this deep; parsers refuse more with kLimit.
inline constexpr int kMaxTypeDepth = 100;

inline constexpr std::string_view kDefaultCrs = "OGC:CRS84";
inline constexpr std::string_view kDefaultEdges = "spherical";

struct Field;

struct Type {
  TypeKind kind = TypeKind::kString;
  int precision = 0;  // Of a decimal.
  int scale = 0;      // Of a decimal.
  int length = 0;     // Of a fixed.
  // A struct's fields, a list's "element", or a map's "key" and "value".
  std::vector<Field> children;
  // Of a geometry or a geography. Empty for longitude and latitude (OGC:CRS84), and for spherical edges.
  std::string crs = {};
  std::string edges = {};

  bool IsNested() const { return kind >= TypeKind::kStruct; }
  bool IsInteger() const { return kind >= TypeKind::kByte && kind <= TypeKind::kLong; }
  bool IsNumber() const { return kind >= TypeKind::kByte && kind <= TypeKind::kDecimal; }
  bool IsFloatingPoint() const { return kind == TypeKind::kFloat || kind == TypeKind::kDouble; }
  bool IsSpatial() const { return kind == TypeKind::kGeometry || kind == TypeKind::kGeography; }
  bool HasNanoseconds() const { return kind == TypeKind::kTimestampNs || kind == TypeKind::kTimestampTzNs; }
  // Whether its values can be compared, and so sorted, hashed and bounded by a least and a greatest.
  bool IsOrdered() const { return kind < TypeKind::kVariant; }
  bool operator==(const Type&) const;
};

// A counter that numbers new rows.
struct Identity {
  std::int64_t start = 1;
  std::int64_t step = 1;
  std::optional<std::int64_t> last = {};  // The furthest value that it has given out.
  bool takes_given_values = false;

  bool operator==(const Identity&) const = default;
};

// What a write must do about a field. Expressions are in Spark's SQL, as tables store them; empty for none.
struct FieldRules {
  std::string default_sql = {};  // Evaluated by each write, unlike Field::write_default.
  std::string generated_sql = {};
  std::string invariant_sql = {};
  std::optional<Identity> identity = {};

  bool operator==(const FieldRules&) const = default;
};

struct Field {
  FieldId id{};
  std::string name;
  Type type;
  bool required = false;
  std::string comment = {};
  // What rows hold that were written before the field was added, and what a write gives it by default.
  std::optional<Cell> initial_default = {};
  std::optional<Cell> write_default = {};
  FieldRules rules = {};
  // Its name in data files, in a format that keeps one through renames. Empty if that is `name`.
  std::string stored_name = {};

  const std::string& StoredName() const { return stored_name.empty() ? name : stored_name; }
  bool operator==(const Field&) const = default;
};

struct Schema {
  std::vector<Field> columns;
  // The highest id that the table ever used, dropped fields included.
  FieldId last_id{};

  // A top-level column, in any letter case. Null if there is none.
  const Field* FindColumn(std::string_view name) const;
  // A field at any depth. Null if there is none.
  const Field* FindField(FieldId id) const;
  // The fields from a top-level column down to `id`. Empty if there is none.
  std::vector<const Field*> PathTo(FieldId id) const;
  // "place.city".
  std::string DottedName(FieldId id) const;
  // Appends a column, giving it and the fields inside it new ids. Throws kAlreadyExists for a name that is
  // taken, in any letter case, here or within one struct.
  void AddColumn(Field column);

  bool operator==(const Schema&) const = default;
};

bool HoldsVariant(const Type& type);

// `fields` and those inside them, each named as data files have it.
std::vector<Field> UnderStoredNames(std::vector<Field> fields);

// Visits the primitive fields that hold one value a row: those with only structs above them.
void ForEachLeaf(const std::vector<Field>& fields, const std::function<void(const Field&)>& visit);

// As Lochan's SQL spells it in a column list: BIGINT, DECIMAL(10,2), TIMESTAMP_NTZ, TIMESTAMP_LTZ, STRING,
// BINARY, ARRAY<INT>, MAP<STRING, INT>, STRUCT<a: INT>.
std::string TypeName(const Type& type);

// A name as Lochan's SQL spells it: as it is if it is a plain word, else in backticks.
std::string DisplayName(std::string_view name);

}  // namespace lochan
