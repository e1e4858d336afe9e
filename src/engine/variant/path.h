// A way into a variant, as Spark spells it: $.device.os, $['a b'][0]. Plain values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/variant/view.h"

namespace lochan::engine::variant {

class Path {
 public:
  // Throws kInvalid.
  explicit Path(std::string_view text);

  const std::string& Text() const { return text_; }
  // Nullopt if the value has no such part.
  std::optional<View> Follow(const View& value) const;

 private:
  std::string text_;
  std::vector<std::variant<std::string, std::size_t>> steps_;
};

}  // namespace lochan::engine::variant
