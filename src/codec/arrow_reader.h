// Reads the arrays of Arrow's C data interface, one value at a time. A value borrows its array.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "lochan/arrow.h"

namespace lochan {

// Knows booleans, 32- and 64-bit integers, strings, structs, lists and maps. Asking a value for a type that
// it does not have, or a null for its content, throws kCorrupt.
class ArrowValue {
 public:
  ArrowValue(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row)
      : schema_(&schema), array_(&array), slot_(array.offset + row) {}

  // Its type, as the interface spells it. Empty for a field that its struct lacks.
  std::string_view Format() const { return schema_ == nullptr ? "" : schema_->format; }
  // The value of any type that is as wide as T. The caller checks Format and IsNull.
  template <typename T>
  T Fixed() const {
    T value{};
    std::memcpy(&value, static_cast<const char*>(array_->buffers[1]) + (slot_ * sizeof(T)), sizeof(T));
    return value;
  }

  bool IsNull() const {
    if (schema_ == nullptr || Is("n")) return true;
    const auto* validity = static_cast<const std::uint8_t*>(array_->buffers[0]);
    return validity != nullptr && (validity[slot_ / 8] >> (slot_ % 8) & 1) == 0;
  }
  bool Flag() const;
  std::int64_t Integer() const;
  // An integer of any width, the days of a date, or the ticks of a timestamp.
  std::int64_t Units() const;
  std::string_view Text() const;
  // Null if this struct lacks the field.
  ArrowValue Field(std::string_view name) const;
  std::vector<std::pair<std::string_view, ArrowValue>> Fields() const;
  // Even of a struct that is null.
  ArrowValue FieldAt(std::size_t place) const { return Child(static_cast<std::int64_t>(place), slot_); }
  // Those of a map are structs of a key and a value.
  std::vector<ArrowValue> Items() const;
  std::vector<std::pair<std::string_view, ArrowValue>> Entries() const;

 private:
  explicit ArrowValue(std::string_view absent_name) : absent_name_(absent_name) {}

  bool Is(const char* format) const {
    return schema_ != nullptr && std::strcmp(schema_->format, format) == 0;
  }
  void Expect(bool has_type, std::string_view type) const {
    if (!has_type || IsNull()) FailAsNot(type);
  }
  [[noreturn]] void FailAsNot(std::string_view type) const;
  ArrowValue Child(std::int64_t child, std::int64_t row) const;
  std::vector<ArrowValue> Range() const;

  const ArrowSchema* schema_ = nullptr;
  const ArrowArray* array_ = nullptr;
  std::int64_t slot_ = 0;
  std::string_view absent_name_;
};

}  // namespace lochan
