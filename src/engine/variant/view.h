// Reads a value in Parquet's Variant encoding, in place. Short-lived, and for one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "lochan/error.h"
#include "table/value.h"

namespace lochan::engine::variant {

// Objects and arrays may nest this deep. More is refused with kLimit.
inline constexpr int kMaxDepth = 1000;
void CheckDepth(int depth);

// The low two bits of a value's first byte.
enum class Basic : std::uint8_t { kPrimitive, kShortString, kObject, kArray };

// The other six, for a primitive.
enum class Primitive : std::uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestampTz,
  kTimestamp,
  kFloat,
  kBinary,
  kString,
  kTime,
  kTimestampTzNs,
  kTimestampNs,
  kUuid,
};

struct Scalar {
  Value value = {};
  Type type = {};
};

Error Damaged(std::string_view cause);

// Every method throws kCorrupt for bytes that break the encoding.
class View {
 public:
  // `value` may go on past the value's end.
  View(std::string_view metadata, std::string_view value);

  bool IsObject() const { return basic_ == Basic::kObject; }
  bool IsArray() const { return basic_ == Basic::kArray; }
  bool IsNull() const { return bytes_.front() == 0; }
  std::string_view Bytes() const { return bytes_; }

  // Nullopt unless it is a string.
  std::optional<std::string_view> AsString() const;
  // Of what is neither an object nor an array.
  Scalar AsScalar() const;

  // Nullopt if there is no such part, as in a value of another kind.
  std::optional<View> Field(std::string_view name) const;
  std::optional<View> Element(std::size_t index) const;
  // An object's fields, or an array's elements with no names.
  void ForEachPart(const std::function<void(std::string_view name, const View& part)>& visit) const;

 private:
  std::string_view NameAt(std::size_t index) const;
  View PartAt(std::size_t index) const;

  std::string_view metadata_;
  std::string_view bytes_;
  Basic basic_;
  std::string_view data_;  // What follows the header.
  // Of an object or an array.
  std::size_t count_ = 0;
  std::size_t id_width_ = 0;
  std::size_t offset_width_ = 0;
  std::string_view ids_;
  std::string_view offsets_;
};

}  // namespace lochan::engine::variant
