#include "engine/spatial/spherical_figure.h"

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "engine/spatial/sphere.h"
#include "lochan/error.h"

namespace lochan::engine::spatial {
namespace {

Error Refusal(const std::string& what, const std::string& next) {
  return {ErrorCode::kUnsupported, {.what = "Lochan cannot " + what, .next = next}};
}

// A shape as arcs, and the rings that say where its inside is.
class Outline {
 public:
  Outline() = default;

  explicit Outline(std::string_view wkb) {
    const Shape shape = Shape::Read(wkb);
    shape.RequireWellFormed();
    RequireOnEarth(shape);
    for (const Point point : shape.points) AddLine({point, point});
    for (const Line& line : shape.lines) AddLine(line);
    for (const Polygon& polygon : shape.polygons) AddPolygon(polygon);
    is_only_points_ = shape.lines.empty() && shape.polygons.empty();
    is_only_polygons_ = shape.points.empty() && shape.lines.empty();
  }

  bool IsEmpty() const { return arcs_.empty(); }

  // Zero if they meet.
  double AngleTo(const Outline& other) const {
    if (HoldsAPartOf(other) || other.HoldsAPartOf(*this)) return 0;
    return AngleBetweenArcs(other);
  }

  bool Contains(const Outline& other) const {
    if (IsEmpty() || other.IsEmpty()) return false;
    const auto places = [&](Place place) {
      return std::ranges::any_of(other.arcs_, [&](const Arc& arc) { return PlaceOf(arc.From()) == place; });
    };
    if (places(Place::kOutside)) return false;
    if (is_only_points_) return other.is_only_points_;
    if (!is_only_polygons_) throw Undecided("a line or a mixed collection contains a shape");
    if (other.is_only_points_) return places(Place::kInside);
    if (Crosses(other)) return false;
    if (AngleBetweenArcs(other) == 0) throw Undecided("a polygon contains a shape that touches its edge");
    return !other.HoldsAPartOf(*this);  // As it does if it covers a hole.
  }

 private:
  enum class Place : std::uint8_t { kOutside, kOnArc, kInside };

  static Error Undecided(const std::string& question) {
    return Refusal("tell for a GEOGRAPHY whether " + question, "use ST_Intersects, or cast both to GEOMETRY");
  }

  void AddLine(const Line& line) {
    starts_.push_back(Direction::Of(line.front()));
    for (std::size_t i = 1; i < line.size(); ++i) {
      const std::optional<Arc> arc = Arc::Between(Direction::Of(line[i - 1]), Direction::Of(line[i]));
      if (!arc)
        throw Refusal("follow an edge between opposite points of the Earth", "add a point between them");
      arcs_.push_back(*arc);
    }
  }

  void AddPolygon(const Polygon& polygon) {
    std::vector<Ring>& rings = polygons_.emplace_back();
    for (const Line& line : polygon) {
      AddLine(line);
      std::optional<Ring> ring = Ring::Inside(line);
      if (!ring)
        throw Refusal("compute with a GEOGRAPHY polygon that spans a hemisphere", "cut it into parts");
      rings.push_back(*std::move(ring));
    }
  }

  bool Holds(Direction point) const {
    const auto holds = [&](const Ring& ring) { return ring.Holds(point); };
    return std::ranges::any_of(polygons_, [&](const std::vector<Ring>& rings) {
      return holds(rings.front()) && std::none_of(rings.begin() + 1, rings.end(), holds);
    });
  }

  bool HoldsAPartOf(const Outline& other) const {
    return std::ranges::any_of(other.starts_, [&](Direction start) { return Holds(start); });
  }

  Place PlaceOf(Direction point) const {
    if (std::ranges::any_of(arcs_, [&](const Arc& arc) { return arc.AngleTo(point) <= kTolerance; })) {
      return Place::kOnArc;
    }
    return Holds(point) ? Place::kInside : Place::kOutside;
  }

  bool Crosses(const Outline& other) const {
    return std::ranges::any_of(arcs_, [&](const Arc& arc) {
      return std::ranges::any_of(other.arcs_, [&](const Arc& theirs) { return arc.Crosses(theirs); });
    });
  }

  double AngleBetweenArcs(const Outline& other) const {
    double least = std::numbers::pi;
    for (const Arc& arc : arcs_) {
      for (const Arc& theirs : other.arcs_) least = std::min(least, arc.AngleTo(theirs));
      if (least <= kTolerance) return 0;
    }
    return least;
  }

  std::vector<Arc> arcs_;
  std::vector<Direction> starts_;  // One point of each point, line and ring.
  std::vector<std::vector<Ring>> polygons_;
  bool is_only_points_ = true;
  bool is_only_polygons_ = true;
};

class SphericalFigure final : public Figure {
 public:
  void Become(std::string_view shape) override { outline_ = Outline(shape); }

  bool Intersects(std::string_view other) override { return Distance(other) == 0.0; }
  bool Contains(std::string_view other) override { return outline_.Contains(Outline(other)); }
  bool IsWithin(std::string_view other) override { return Outline(other).Contains(outline_); }

  std::optional<double> Distance(std::string_view other) override {
    const Outline outline(other);
    if (outline_.IsEmpty() || outline.IsEmpty()) return std::nullopt;
    return outline_.AngleTo(outline) * kEarthRadiusMetres;
  }

 private:
  Outline outline_;
};

}  // namespace

std::unique_ptr<Figure> MakeSphericalFigure() { return std::make_unique<SphericalFigure>(); }

}  // namespace lochan::engine::spatial
