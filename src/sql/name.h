// What statements of every kind are made of. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lochan::sql {

// A dotted name, unquoted. delta.`loc` has two parts.
struct Name {
  std::vector<std::string> parts;
  std::size_t offset = 0;  // In the script.
};

enum class IfExists : std::uint8_t { kFail, kSkip, kReplace };

}  // namespace lochan::sql
