// An Avro schema, as far as decoding needs it. Immutable once parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lochan/error.h"

namespace lochan::avro {

// Types may nest this deep. A type that holds itself is refused.
inline constexpr int kMaxDepth = 64;

enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kRecord,
  kArray,
  kMap,
  kUnion,
};

// The attribute "logicalType". A local timestamp counts as a timestamp.
enum class Logical : std::uint8_t {
  kNone,
  kDecimal,
  kDate,
  kTimeMillis,
  kTimeMicros,
  kTimestampMillis,
  kTimestampMicros,
  kTimestampNanos,
  kUuid,
  kMap,
};

struct Type;

struct Field {
  std::string name;
  std::shared_ptr<const Type> type;
  std::optional<std::int32_t> id;  // The attribute "field-id".
  std::string doc = {};
  std::string default_json = {};  // Empty if it has no default, or null.
};

struct Type {
  Kind kind = Kind::kNull;
  std::vector<Field> fields = {};  // Of a record.
  // The branches of a union, or the one type of an array's items or a map's values.
  std::vector<std::shared_ptr<const Type>> children = {};
  // The size of every value, if all have the same. Such values are skipped without a look.
  std::optional<std::size_t> width = {};
  int depth = 1;
  Logical logical = Logical::kNone;
  int precision = 0;                      // Of a decimal.
  int scale = 0;                          // Of a decimal.
  bool is_instant = false;                // Of a timestamp.
  std::vector<std::string> symbols = {};  // Of an enum.
};

// Throws kCorrupt, kUnsupported or kLimit.
std::shared_ptr<const Type> ParseSchema(std::string_view json);

// The JSON that declares each field of the record that the field number `index` of the record `json` holds.
// With it, a writer can copy values that it does not understand. `json` must have passed ParseSchema.
std::vector<std::string> NestedFieldDeclarations(std::string_view json, std::size_t index);

// `text` as a name that Avro allows: "s.a" becomes s_x2Ea, and "1x" becomes _1x.
std::string LegalName(std::string_view text);

// A kCorrupt error that says what is wrong with the data.
Error Damaged(std::string_view problem);

}  // namespace lochan::avro
