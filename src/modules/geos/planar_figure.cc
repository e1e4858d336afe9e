// Geometries in the plane, by GEOS.
#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/spatial/figure.h"
#include "lochan/error.h"

namespace lochan::engine::spatial {
namespace {

class PlanarFigure final : public Figure {
 public:
  PlanarFigure() {
    GEOSContext_setErrorMessageHandler_r(
        context_.get(), [](const char* message, void* kept) { *static_cast<std::string*>(kept) = message; },
        &failure_);
  }

  void Become(std::string_view shape) override {
    prepared_.reset();
    shape_ = Read(shape);
    prepared_ = Own(GEOSPrepare_r(context_.get(), shape_.get()), GEOSPreparedGeom_destroy_r);
  }

  bool Intersects(std::string_view other) override { return Test(GEOSPreparedIntersects_r, other); }
  bool Contains(std::string_view other) override { return Test(GEOSPreparedContains_r, other); }
  bool IsWithin(std::string_view other) override { return Test(GEOSPreparedWithin_r, other); }

  std::optional<double> Distance(std::string_view other) override {
    const Owned<GEOSGeometry> shape = Read(other);
    if (GEOSisEmpty_r(context_.get(), shape_.get()) != 0 || GEOSisEmpty_r(context_.get(), shape.get()) != 0) {
      return std::nullopt;
    }
    double distance = 0;
    if (GEOSDistance_r(context_.get(), shape_.get(), shape.get(), &distance) == 0) throw Failure();
    return distance;
  }

 private:
  template <typename Object>
  using Owned = std::unique_ptr<Object, std::function<void(Object*)>>;

  template <typename Object>
  Owned<Object> Own(Object* object, void (*destroy)(GEOSContextHandle_t, Object*)) const {
    if (object == nullptr) throw Failure();
    return {object, std::bind_front(destroy, context_.get())};
  }

  Owned<GEOSGeometry> Read(std::string_view wkb) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(wkb.data());
    return Own(GEOSGeomFromWKB_buf_r(context_.get(), bytes, wkb.size()), GEOSGeom_destroy_r);
  }

  bool Test(decltype(GEOSPreparedIntersects_r) test, std::string_view other) const {
    const char answer = test(context_.get(), prepared_.get(), Read(other).get());
    if (answer != 0 && answer != 1) throw Failure();
    return answer == 1;
  }

  Error Failure() const { return {ErrorCode::kBadValue, {.what = "a GEOMETRY is not valid: " + failure_}}; }

  std::string failure_;
  Owned<GEOSContextHandle_HS> context_{GEOS_init_r(), GEOS_finish_r};
  Owned<GEOSGeometry> shape_;
  Owned<const GEOSPreparedGeometry> prepared_;
};

}  // namespace

extern "C" void LochanMakePlanarFigure(std::unique_ptr<Figure>& figure) {
  figure = std::make_unique<PlanarFigure>();
}

}  // namespace lochan::engine::spatial
