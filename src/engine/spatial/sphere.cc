#include "engine/spatial/sphere.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lochan/error.h"

namespace lochan::engine::spatial {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
// Nearer than this to the rim of a hemisphere, a projection has too few digits left.
constexpr double kMinHeight = 1e-6;

Direction operator+(Direction a, Direction b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Direction operator*(Direction a, double factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
Direction operator-(Direction a, Direction b) { return a + (b * -1); }

double Dot(Direction a, Direction b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
double Length(Direction a) { return std::sqrt(Dot(a, a)); }

Direction Cross(Direction a, Direction b) {
  return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
}

// The cross product of two unit vectors, in a form that keeps its digits when they are close.
Direction Normal(Direction a, Direction b) { return Cross(a - b, a + b) * 0.5; }

std::optional<Direction> Unit(Direction a) {
  const double length = Length(a);
  return length > kTolerance ? std::optional(a * (1 / length)) : std::nullopt;
}

double Angle(Direction a, Direction b) { return std::atan2(Length(Normal(a, b)), Dot(a, b)); }

}  // namespace

bool IsOnEarth(Point point) { return std::abs(point.x) <= 180 && std::abs(point.y) <= 90; }

void RequireOnEarth(const Shape& shape) {
  for (const Point point : shape.Vertices()) {
    if (IsOnEarth(point)) continue;
    throw Error(ErrorCode::kBadValue,
                {.what = fmt::format("a GEOGRAPHY cannot have the point ({} {})", point.x, point.y),
                 .next = "give the longitude, from -180 to 180, and then the latitude, from -90 to 90"});
  }
}

Direction Direction::Of(Point longitude_latitude) {
  const double longitude = longitude_latitude.x * kRadiansPerDegree;
  const double latitude = longitude_latitude.y * kRadiansPerDegree;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

double Direction::LatitudeDegrees() const { return std::atan2(z, std::hypot(x, y)) / kRadiansPerDegree; }

std::optional<Arc> Arc::Between(Direction from, Direction to) {
  const std::optional<Direction> axis = Unit(Normal(from, to));
  if (!axis && Dot(from, to) < 0) return std::nullopt;
  return Arc(from, to, axis);
}

// Whether the nearest point of the whole great circle lies on the arc.
bool Arc::IsAlongside(Direction point) const {
  return axis_ && Dot(Normal(from_, point), *axis_) > 0 && Dot(Normal(point, to_), *axis_) > 0;
}

double Arc::AngleTo(Direction point) const {
  if (axis_ && IsAlongside(point))
    return std::atan2(std::abs(Dot(point, *axis_)), Length(Cross(point, *axis_)));
  return std::min(Angle(point, from_), Angle(point, to_));
}

// Two great circles meet twice. The four signs agree only if both arcs hold the same one of those points.
bool Arc::Crosses(const Arc& other) const {
  if (!axis_ || !other.axis_) return false;
  const auto [least, greatest] = std::minmax(
      {-Dot(*axis_, other.from_), Dot(*axis_, other.to_), -Dot(*other.axis_, to_), Dot(*other.axis_, from_)});
  return least > kTolerance || greatest < -kTolerance;
}

double Arc::AngleTo(const Arc& other) const {
  if (!other.axis_) return AngleTo(other.from_);
  if (!axis_) return other.AngleTo(from_);
  if (Crosses(other)) return 0;
  return std::min({AngleTo(other.from_), AngleTo(other.to_), other.AngleTo(from_), other.AngleTo(to_)});
}

std::optional<Direction> Arc::Bulge() const {
  if (!axis_) return std::nullopt;
  const std::optional<Direction> top = Unit(Cross(*axis_, Cross({.z = 1}, *axis_)));
  if (!top || IsAlongside(*top)) return top;
  return IsAlongside(*top * -1) ? std::optional(*top * -1) : std::nullopt;
}

Ring::Ring(Direction middle)
    : middle_(middle),
      across_(Cross(middle, std::abs(middle.z) < 0.5 ? Direction{.z = 1} : Direction{.x = 1})),
      along_(Cross(middle, across_)) {}

std::optional<Ring> Ring::Inside(const Line& line) {
  // Edges count by their length, so that a stretch with many points does not pull the middle aside.
  Direction sum = Direction::Of(line.front()) * (2 * kTolerance);
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Direction from = Direction::Of(line[i - 1]);
    const Direction to = Direction::Of(line[i]);
    sum = sum + ((from + to) * Length(from - to));
  }
  const std::optional<Direction> middle = Unit(sum);
  if (!middle) return std::nullopt;
  Ring ring(*middle);
  for (const Point vertex : line) {
    const std::optional<Point> projected = ring.Project(Direction::Of(vertex));
    if (!projected) return std::nullopt;
    ring.outline_.push_back(*projected);
  }
  return ring;
}

std::optional<Point> Ring::Project(Direction point) const {
  const double height = Dot(point, middle_);
  if (height < kMinHeight) return std::nullopt;
  return Point{Dot(point, across_) / height, Dot(point, along_) / height};
}

// A ray from a point inside crosses the outline an odd number of times.
bool Ring::Holds(Direction point) const {
  const std::optional<Point> start = Project(point);
  bool is_inside = false;
  for (std::size_t i = 1; start && i < outline_.size(); ++i) {
    const Point a = outline_[i - 1];
    const Point b = outline_[i];
    if ((a.y > start->y) == (b.y > start->y)) continue;
    is_inside ^= start->x < a.x + ((b.x - a.x) * (start->y - a.y) / (b.y - a.y));
  }
  return is_inside;
}

}  // namespace lochan::engine::spatial
