#include "engine/spatial/extent.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/spatial/sphere.h"

namespace lochan::engine::spatial {
namespace {

constexpr double kPole = 90;
constexpr double kHalfTurn = 180;
constexpr double kSlackDegrees = 1e-9;  // More than rounding can move a latitude that was computed.

// By a little more than `distance`, for rounding.
Box Widened(const Box& box, double distance) {
  const double size =
      std::max({distance, std::abs(box.xmin), std::abs(box.xmax), std::abs(box.ymin), std::abs(box.ymax)});
  const double margin = distance + (size * 1e-9);
  return {box.xmin - margin, box.ymin - margin, box.xmax + margin, box.ymax + margin};
}

}  // namespace

void Extent::Range::Add(double value) {
  low = std::min(low, value);  // In this order, NaN changes nothing.
  high = std::max(high, value);
}

void Extent::Range::Add(const Range& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

void Extent::Add(std::string_view wkb) {
  const Shape shape = Shape::Read(wkb);
  for (const Point point : shape.Vertices()) AddPoint(point);
  if (!is_on_earth_) return;
  is_known_ &= knows_edges_ || (shape.lines.empty() && shape.polygons.empty());
  for (const Line& line : shape.lines) AddArcs(line);
  for (const Polygon& polygon : shape.polygons) {
    for (const Line& ring : polygon) AddArcs(ring);
    AddPoles(polygon.front());
  }
}

void Extent::AddPoint(Point point) {
  is_known_ &= !is_on_earth_ || IsOnEarth(point);
  x_.Add(point.x);
  y_.Add(point.y);
  (point.x < 0 ? west_ : east_).Add(point.x);
}

void Extent::AddArcs(const Line& line) {
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Point from = line[i - 1];
    const Point to = line[i];
    const std::optional<Arc> arc = Arc::Between(Direction::Of(from), Direction::Of(to));
    is_known_ &= arc.has_value();
    if (const std::optional<Direction> bulge = arc ? arc->Bulge() : std::nullopt) {
      y_.Add(std::min(bulge->LatitudeDegrees() + kSlackDegrees, kPole));
      y_.Add(std::max(bulge->LatitudeDegrees() - kSlackDegrees, -kPole));
    }
    const double span = std::abs(from.x - to.x);
    if (std::abs(span - kHalfTurn) < kSlackDegrees) {
      AddAllLongitudes();  // It passes over a pole.
    } else if (span > kHalfTurn) {
      x_ = {-kHalfTurn, kHalfTurn};
    } else if ((from.x < 0) != (to.x < 0)) {
      east_.Add(0.0);
      west_.Add(0.0);
    }
  }
}

void Extent::AddPoles(const Line& outline) {
  const std::optional<Ring> ring = Ring::Inside(outline);
  is_known_ &= ring.has_value();
  for (const double pole : {-kPole, kPole}) {
    if (!ring || !ring->Holds(Direction::Of({0, pole}))) continue;
    y_.Add(pole);
    AddAllLongitudes();
  }
}

void Extent::AddAllLongitudes() {
  x_ = {-kHalfTurn, kHalfTurn};
  east_ = {0, kHalfTurn};
  west_ = {-kHalfTurn, 0};
}

void Extent::Add(const Extent& other) {
  is_known_ &= other.is_known_;
  x_.Add(other.x_);
  y_.Add(other.y_);
  east_.Add(other.east_);
  west_.Add(other.west_);
}

std::optional<Box> Extent::ToBox() const {
  if (!is_known_ || x_.low > x_.high || y_.low > y_.high) return std::nullopt;
  // Of the two ways round the Earth, the box takes the shorter. With one side empty, `gap` is infinite.
  const double gap = east_.low - west_.high;
  const bool wraps = is_on_earth_ && std::isfinite(gap) && (2 * kHalfTurn) - gap < x_.high - x_.low;
  return Box{.xmin = wraps ? east_.low : x_.low,
             .ymin = y_.low,
             .xmax = wraps ? west_.high : x_.high,
             .ymax = y_.high};
}

std::optional<Box> Extent::ToSearchBox(double distance) const {
  const std::optional<Box> box = ToBox();
  if (!box || !std::isfinite(distance)) return std::nullopt;
  if (!is_on_earth_) return distance > 0 ? Widened(*box, distance) : box;
  constexpr double kMarginDegrees = 1e-5;
  if (distance > 0) {
    // Only the latitudes count, since meridians draw together.
    const double degrees = (distance / kEarthRadiusMetres * kHalfTurn / std::numbers::pi) + kMarginDegrees;
    return Box{-kHalfTurn, std::max(box->ymin - degrees, -kPole), kHalfTurn,
               std::min(box->ymax + degrees, kPole)};
  }
  Box wider{.xmin = std::max(box->xmin - kMarginDegrees, -kHalfTurn),
            .ymin = std::max(box->ymin - kMarginDegrees, -kPole),
            .xmax = std::min(box->xmax + kMarginDegrees, kHalfTurn),
            .ymax = std::min(box->ymax + kMarginDegrees, kPole)};
  const bool has_closed_gap = box->xmin > box->xmax && wider.xmin <= wider.xmax;
  if (has_closed_gap) wider = {-kHalfTurn, wider.ymin, kHalfTurn, wider.ymax};
  return wider;
}

}  // namespace lochan::engine::spatial
