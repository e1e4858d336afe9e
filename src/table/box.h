// The bounding box of geometries or geographies. Plain values.
#pragma once

#include <optional>

#include "table/value.h"

namespace lochan {

// A geography's box crosses the antimeridian if `xmin` is greater than `xmax`.
struct Box {
  double xmin = 0;
  double ymin = 0;
  double xmax = 0;
  double ymax = 0;

  // Nullopt unless both are corners, as Corner makes them.
  static std::optional<Box> Between(const Value& lower, const Value& upper);

  // False only if the boxes have no point in common. One that makes no sense for the type may meet any.
  bool MayMeet(const Box& other, const Type& type) const;
};

// The bounds of a geometry or geography column are the corners of its box: points, in WKB.
Value Corner(double x, double y);

}  // namespace lochan
