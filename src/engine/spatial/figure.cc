#include "engine/spatial/figure.h"

#include <fmt/format.h>

#include "base/module.h"
#include "engine/spatial/spherical_figure.h"
#include "lochan/error.h"

namespace lochan::engine::spatial {

std::unique_ptr<Figure> MakeFigure(const Type& type) {
  if (!type.edges.empty()) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("Lochan cannot compute with a GEOGRAPHY whose edges are '{}'", type.edges),
         .next = "if a sphere is near enough, use ST_GeogFromWKB(ST_AsBinary(...))"});
  }
  if (type.kind == TypeKind::kGeography) return MakeSphericalFigure();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast)
  static auto* const kMake =
      reinterpret_cast<PlanarFigureMaker*>(FindInModule("geos", "LochanMakePlanarFigure"));
  std::unique_ptr<Figure> figure;
  kMake(figure);
  return figure;
}

}  // namespace lochan::engine::spatial
