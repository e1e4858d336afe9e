// Avro's binary encoding of values. An encoder or decoder belongs to one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "codec/avro_schema.h"

namespace lochan::avro {

// Never reads outside its input, which must outlive it and the views that it returns. Throws kCorrupt.
class Decoder {
 public:
  explicit Decoder(std::string_view input) : rest_(input) {}

  std::string_view Rest() const { return rest_; }

  // An int or a long.
  std::int64_t Long() {
    if (rest_.empty() || static_cast<std::uint8_t>(rest_.front()) >= 0x80) return LongOfManyBytes();
    const std::int64_t zigzag = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return (zigzag >> 1) ^ -(zigzag & 1);
  }
  // Bytes or a string.
  std::string_view Bytes() { return Raw(static_cast<std::size_t>(Long())); }
  std::string_view Raw(std::size_t size) {
    if (size > rest_.size()) FailAsCut();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  bool Boolean() { return Raw(1).front() != 0; }
  float Float();
  double Double();

  // The type of the value that comes next: the chosen branch of a union, else `type` itself.
  const Type& Branch(const Type& type);
  // Passes over a value, and returns its encoding.
  std::string_view Skip(const Type& type);

  // These read a value that the writer declared as `type`, in a union or not. Nullopt stands for null, and a
  // value of another kind is an error.
  std::optional<std::int64_t> OptionalLong(const Type& type);
  std::optional<std::string_view> OptionalBytes(const Type& type);
  std::optional<bool> OptionalBoolean(const Type& type);

  // Calls `read_item(item_type)` for each item of an array. Returns false for null.
  template <typename ReadItem>
  bool OptionalArray(const Type& type, const ReadItem& read_item) {
    const Type* array = Expect(type, Kind::kArray, Kind::kArray);
    if (array == nullptr) return false;
    for (std::size_t count = BlockCount(); count > 0; count = BlockCount()) {
      for (; count > 0; --count) read_item(*array->children.front());
    }
    return true;
  }

  // The number of items in the next block of an array or map; zero at its end. A block may not claim more
  // items than there are bytes left.
  std::size_t BlockCount();

 private:
  [[noreturn]] static void FailAsCut();
  std::int64_t LongOfManyBytes();
  const Type* Expect(const Type& type, Kind kind, Kind other_kind);
  std::size_t CheckedCount(std::uint64_t count) const;
  void SkipValue(const Type& type);
  void SkipItems(const Type& collection);

  std::string_view rest_;
};

class Encoder {
 public:
  const std::string& Output() const { return output_; }

  void Long(std::int64_t value);
  void Bytes(std::string_view bytes);
  void Raw(std::string_view bytes) { output_ += bytes; }
  void Boolean(bool value) { output_ += value ? '\1' : '\0'; }
  void Float(float value);
  void Double(double value);

  // These write a value of ["null", T]. After Presence(true) comes the T.
  void Presence(bool present) { Long(present ? 1 : 0); }
  void OptionalLong(std::optional<std::int64_t> value);
  void OptionalBytes(const std::optional<std::string>& bytes);

  // An array or map of `count` items, which `items` holds.
  void Items(std::size_t count, const Encoder& items);

 private:
  std::string output_;
};

}  // namespace lochan::avro
