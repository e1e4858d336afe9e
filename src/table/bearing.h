// How one column bears on the values of another that is made from it.
#pragma once

#include <cstdint>

namespace lochan {

// If a column bears in two ways, the later of these stands for both.
enum class Bearing : std::uint8_t {
  kMatch,      // It gives no value, but a join has found the two to be equal.
  kCondition,  // It chooses among values, as after WHEN.
  kCopy,
  kTransform,
  kAggregate,
};

}  // namespace lochan
