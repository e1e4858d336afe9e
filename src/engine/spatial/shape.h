// The points, lines and polygons of a geometry or geography, with no Z or M. Plain values.
#pragma once

#include <string_view>
#include <vector>

namespace lochan::engine::spatial {

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

using Line = std::vector<Point>;
using Polygon = std::vector<Line>;  // Its outline, then its holes.

// Empty parts are left out.
struct Shape {
  std::vector<Point> points;
  std::vector<Line> lines;
  std::vector<Polygon> polygons;

  // From ISO WKB in little-endian order. Throws kBadValue.
  static Shape Read(std::string_view wkb);

  bool IsEmpty() const { return points.empty() && lines.empty() && polygons.empty(); }
  std::vector<Point> Vertices() const;
  // Throws kBadValue for a line of one point, or a ring that is not closed.
  void RequireWellFormed() const;
};

}  // namespace lochan::engine::spatial
