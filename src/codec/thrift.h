// Structs in Thrift's compact protocol, which Parquet's footers use. Plain values.
//
// A field stays encoded until it is asked for, so those that we do not know pass through unchanged.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::thrift {

// Parsing and the getters throw kCorrupt for damaged bytes, and for a field of another type.
class Struct {
 public:
  using Id = std::int16_t;

  static Struct Parse(std::string_view bytes) { return TakeFrom(bytes); }
  // Takes it off the front.
  static Struct TakeFrom(std::string_view& bytes);
  std::string Encode() const;

  bool Has(Id id) const { return fields_.contains(id); }
  std::optional<bool> Bool(Id id) const;
  std::optional<std::string> String(Id id) const;
  // An i16, an i32, an i64 or an enum.
  std::optional<std::int64_t> Integer(Id id) const;
  // These are empty if the field is absent.
  std::vector<std::string> Strings(Id id) const;
  Struct Child(Id id) const;
  std::vector<Struct> Children(Id id) const;

  Struct& SetBool(Id id, bool value);
  Struct& SetByte(Id id, std::int8_t value);
  Struct& SetI32(Id id, std::int32_t value);
  Struct& SetI32s(Id id, const std::vector<std::int32_t>& values);
  Struct& SetI64(Id id, std::int64_t value);
  Struct& SetString(Id id, std::string_view value);
  Struct& SetStrings(Id id, const std::vector<std::string>& values);
  Struct& SetChild(Id id, const Struct& child);
  Struct& SetChildren(Id id, const std::vector<Struct>& children);
  Struct& Erase(Id id);

 private:
  struct Field {
    std::uint8_t type = 0;
    std::string bytes;
  };

  Struct& Set(Id id, Field field);
  const Field* Find(Id id, std::uint8_t first_type, std::uint8_t last_type) const;

  std::map<Id, Field> fields_;
};

// Seven bits to a byte, the lowest first.
std::string Varint(std::uint64_t value);

}  // namespace lochan::thrift
