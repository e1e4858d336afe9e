// One shape, made ready to be compared with many others. For one thread.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "table/schema.h"

namespace lochan::engine::spatial {

// Shapes are WKB. Methods throw Error.
class Figure {
 public:
  virtual ~Figure() = default;

  // Comes before the questions, and again whenever they are about another shape.
  virtual void Become(std::string_view shape) = 0;

  virtual bool Intersects(std::string_view other) = 0;
  virtual bool Contains(std::string_view other) = 0;
  virtual bool IsWithin(std::string_view other) = 0;
  // Nullopt if either is empty. Metres for a geography, and else the unit of the coordinates.
  virtual std::optional<double> Distance(std::string_view other) = 0;
};

// Throws kUnsupported for a geography whose edges are not spherical.
std::unique_ptr<Figure> MakeFigure(const Type& type);

// What the module `geos` exports as LochanMakePlanarFigure.
using PlanarFigureMaker = void(std::unique_ptr<Figure>& figure);

}  // namespace lochan::engine::spatial
