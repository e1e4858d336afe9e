// Writes values in Parquet's Variant encoding. For one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/variant/view.h"

namespace lochan::engine::variant {

// Takes one value, from the outside in: each Begin is followed by the parts, and then by End.
class Builder {
 public:
  // Forgets the value, so that another can be built.
  void Clear();

  void AddNull();
  void AddString(std::string_view text);
  void AddInteger(std::int64_t number);
  // Throws kUnsupported for a type that the encoding lacks.
  void AddScalar(const Value& value, const Type& type);
  void AddCopy(const View& value);

  void BeginObject() { Begin(Basic::kObject); }
  void BeginArray() { Begin(Basic::kArray); }
  // One of these comes before each part.
  void Field(std::string_view name);
  void Element();
  // Throws kBadValue if an object has a name twice.
  void End();

  std::string Metadata() const;
  const std::string& Bytes() const { return bytes_; }

 private:
  struct Part {
    std::size_t start = 0;
    std::size_t id = 0;
  };

  struct Container {
    Basic basic = Basic::kArray;
    std::size_t start = 0;
    std::size_t first_part = 0;
  };

  void Begin(Basic basic);
  void AddPrimitive(Primitive primitive, Int128 bits, std::size_t width);
  void AddDecimal(Int128 unscaled, int scale);

  std::string bytes_;
  std::map<std::string, std::size_t, std::less<>> ids_;
  std::vector<std::string_view> names_;  // By id.
  std::vector<Container> open_;
  std::vector<Part> parts_;  // Of the open containers.
};

}  // namespace lochan::engine::variant
