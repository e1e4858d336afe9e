// Finds the box around geometries or geographies. Plain values.
#pragma once

#include <limits>
#include <optional>
#include <string_view>

#include "engine/spatial/shape.h"
#include "table/box.h"

namespace lochan::engine::spatial {

class Extent {
 public:
  explicit Extent(const Type& type)
      : is_on_earth_(type.kind == TypeKind::kGeography), knows_edges_(type.edges.empty()) {}

  void Add(std::string_view wkb);
  void Add(const Extent& other);

  // Nullopt if there was no point, or a shape whose reach is not known.
  std::optional<Box> ToBox() const;
  // The same, and whatever is within `distance` of it, or near enough to count as touching.
  std::optional<Box> ToSearchBox(double distance) const;

 private:
  struct Range {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    // Ignores NaN.
    void Add(double value);
    void Add(const Range& other);
  };

  void AddPoint(Point point);
  void AddArcs(const Line& line);
  void AddPoles(const Line& outline);
  void AddAllLongitudes();

  bool is_on_earth_;
  bool knows_edges_;
  bool is_known_ = true;
  Range x_;
  Range y_;
  // Longitudes on each side of the prime meridian, for a box that crosses the antimeridian instead.
  Range east_;
  Range west_;
};

}  // namespace lochan::engine::spatial
