// Builds the arrays of Arrow's C data interface, one value at a time. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codec/parquet_io.h"
#include "lochan/arrow.h"

namespace lochan {

// A column and the columns inside it. A nested value is made by appending to its children, then calling
// Close.
class ArrowBuilder {
 public:
  enum class Kind : std::uint8_t { kBoolean, kInt, kLong, kString, kBinary, kFixed, kStruct, kList, kMap };

  static ArrowBuilder Primitive(std::string name, Kind kind);
  // Of any type whose values have one width. `format` is that type as the interface spells it.
  static ArrowBuilder Fixed(std::string name, std::string format, std::size_t width_bytes);
  static ArrowBuilder Struct(std::string name, std::vector<ArrowBuilder> fields);
  // Its child is "element".
  static ArrowBuilder TextList(std::string name);
  // Its child is the struct "entries", of "key" and "value".
  static ArrowBuilder TextMap(std::string name);

  std::int64_t Length() const { return length_; }
  ArrowBuilder& Child(std::string_view name);
  ArrowBuilder& ChildAt(std::size_t position) { return children_.at(position); }

  void AppendNull();
  void AppendFlag(bool value);
  void AppendInteger(std::int64_t value);
  // Takes as many bytes as the column is wide.
  void AppendFixed(const void* value);
  // Throws kLimit when the column would pass 2 GiB.
  void AppendText(std::string_view value);
  // Ends a struct, whose fields that got no value become null, or a list or map.
  void Close();

  // Lends what was appended to `visit`, then forgets it.
  void Flush(const BatchVisitor& visit);

 private:
  struct Export;

  ArrowBuilder(std::string name, Kind kind, std::vector<ArrowBuilder> children);

  void AppendBit(std::vector<std::uint8_t>& bits, bool value) const;
  void EndValue(bool valid);
  void Clear();

  std::string name_;
  Kind kind_;
  std::string format_;
  std::size_t width_bytes_ = 0;
  bool nullable_ = true;
  std::vector<ArrowBuilder> children_;
  std::int64_t length_ = 0;
  std::int64_t null_count_ = 0;
  std::vector<std::uint8_t> validity_;
  std::vector<std::uint8_t> flags_;
  std::vector<std::int32_t> ints_;
  std::vector<std::int64_t> longs_;
  std::vector<char> fixed_;
  std::vector<std::int32_t> offsets_ = {0};
  std::string text_;
};

}  // namespace lochan
