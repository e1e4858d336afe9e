// Thrift's calls, on values that carry their own types. So what a server sends can go back to it whole, with
// the fields that a later release of it adds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lochan {

struct Thrift {
  // Thrift's own numbers.
  enum class Kind : std::uint8_t {
    kAbsent = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15,
  };
  using Fields = std::map<std::int16_t, Thrift>;

  Kind kind = Kind::kAbsent;
  std::int64_t number = 0;  // A double's bits too.
  std::string text = {};
  Fields fields = {};
  std::vector<Thrift> items = {};  // A map's keys and values take turns.
  Kind key_kind = Kind::kString;
  Kind item_kind = Kind::kString;

  // An empty value if there is no such field.
  const Thrift& operator[](std::int16_t id) const {
    static const Thrift kNone;
    return fields.contains(id) ? fields.at(id) : kNone;
  }
};

// One connection, for one thread at a time.
class ThriftLink {
 public:
  virtual ~ThriftLink() = default;

  // The result is field 0 of the answer, and an exception any other. Throws kBusy if no answer comes, after
  // which the link is of no use.
  virtual Thrift Call(const std::string& method, const Thrift& arguments) = 0;
};

// What the module `thrift` exports, with C linkage. The caller owns the result.
using ConnectByThrift = ThriftLink*(const std::string& host, int port);

}  // namespace lochan
