// Geographies on a sphere of the Earth's mean radius.
#pragma once

#include <memory>

#include "engine/spatial/figure.h"

namespace lochan::engine::spatial {

// What it cannot answer for certain, it refuses with kUnsupported.
std::unique_ptr<Figure> MakeSphericalFigure();

}  // namespace lochan::engine::spatial
