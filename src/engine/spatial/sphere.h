// Points, arcs and rings on the unit sphere. Angles are in radians. Plain values.
#pragma once

#include <optional>
#include <vector>

#include "engine/spatial/shape.h"

namespace lochan::engine::spatial {

inline constexpr double kEarthRadiusMetres = 6'371'008.8;
// Things this near to each other touch. On the Earth it is 6 micrometres.
inline constexpr double kTolerance = 1e-12;

bool IsOnEarth(Point point);
// Throws kBadValue unless every point is.
void RequireOnEarth(const Shape& shape);

// A point, seen from the centre.
struct Direction {
  double x = 0;
  double y = 0;
  double z = 0;

  static Direction Of(Point longitude_latitude);
  double LatitudeDegrees() const;
};

// The shorter way between two points. A lone point is an arc from itself to itself.
class Arc {
 public:
  // Nullopt for opposite points, between which no way is shorter.
  static std::optional<Arc> Between(Direction from, Direction to);

  Direction From() const { return from_; }
  double AngleTo(Direction point) const;
  // Whether each passes from one side of the other to the opposite side.
  bool Crosses(const Arc& other) const;
  double AngleTo(const Arc& other) const;
  // Where it comes nearest to a pole, if that is not at one of its ends.
  std::optional<Direction> Bulge() const;

 private:
  Arc(Direction from, Direction to, std::optional<Direction> axis) : from_(from), to_(to), axis_(axis) {}

  bool IsAlongside(Direction point) const;

  Direction from_;
  Direction to_;
  std::optional<Direction> axis_;  // Of its great circle.
};

// The smaller of the two regions that a closed line bounds.
class Ring {
 public:
  // Nullopt unless the line lies within the hemisphere around its own middle.
  static std::optional<Ring> Inside(const Line& line);

  // Either answer may be given for a point on the line.
  bool Holds(Direction point) const;

 private:
  explicit Ring(Direction middle);

  // Onto the plane that touches the sphere at the middle, where arcs are straight.
  std::optional<Point> Project(Direction point) const;

  Direction middle_;
  Direction across_;
  Direction along_;
  Line outline_;
};

}  // namespace lochan::engine::spatial
