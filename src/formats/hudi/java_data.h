// Java's own ways with text and numbers, on which Hudi's files and hashes rest. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "lochan/error.h"

namespace lochan::hudi {

// Bytes that are not UTF-8, and halves of surrogate pairs, become U+FFFD.
std::u16string ToUtf16(std::string_view utf8);
std::string ToUtf8(std::u16string_view utf16);

// The order of String.compareTo, for two texts in UTF-8.
bool IsLessInJava(std::string_view a, std::string_view b);

// Reads what java.io.DataOutput wrote: numbers have their most significant byte first. Borrows both
// arguments, and throws kCorrupt rather than read outside `bytes`.
class DataInput {
 public:
  // `subject` names the input in errors: "a log block".
  DataInput(std::string_view bytes, std::string_view subject) : rest_(bytes), subject_(subject) {}

  std::string_view Rest() const { return rest_; }

  std::string_view Raw(std::int64_t size);
  std::int32_t Int() { return static_cast<std::int32_t>(Number(4)); }
  std::int64_t Long() { return static_cast<std::int64_t>(Number(8)); }

  Error Damaged(std::string_view problem) const;

 private:
  std::uint64_t Number(std::int64_t size);

  std::string_view rest_;
  std::string_view subject_;
};

std::string IntBytes(std::int32_t number);
std::string LongBytes(std::int64_t number);

}  // namespace lochan::hudi
