#include "engine/spatial/shape.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "lochan/error.h"

namespace lochan::engine::spatial {
namespace {

constexpr int kMaxDepth = 16;  // Of collections. DuckDB's WKT has the same limit.

enum class WkbType : std::uint8_t { kPoint = 1, kLine, kPolygon, kPoints, kLines, kPolygons, kCollection };

Error NotWkb(std::string_view cause) {
  return {ErrorCode::kBadValue, {.what = fmt::format("a value is not WKB: {}", cause)}};
}

class WkbReader {
 public:
  explicit WkbReader(std::string_view bytes) : rest_(bytes) {}

  Shape ReadAll() && {
    ReadPart(1);
    if (!rest_.empty()) throw NotWkb("bytes follow its end");
    return std::move(shape_);
  }

 private:
  template <typename Number>
  Number Read() {
    Number number{};
    if (rest_.size() < sizeof number) throw NotWkb("it ends early");
    rest_.copy(reinterpret_cast<char*>(&number), sizeof number);
    rest_.remove_prefix(sizeof number);
    return number;
  }

  void ReadPart(int depth) {
    if (depth > kMaxDepth) throw NotWkb(fmt::format("it nests more than {} deep", kMaxDepth));
    if (Read<std::uint8_t>() != 1) throw NotWkb("its byte order is unknown");
    // The thousands say whether there is Z (1), M (2) or both (3).
    const auto code = Read<std::uint32_t>();
    if (code >= 4000 || code % 1000 == 0 || code % 1000 > static_cast<unsigned>(WkbType::kCollection)) {
      throw NotWkb(fmt::format("it has the unknown type {}", code));
    }
    extra_coordinates_ = ((code / 1000) + 1) / 2;
    switch (static_cast<WkbType>(code % 1000)) {
      case WkbType::kPoint:
        if (const Point point = ReadPoint(); !std::isnan(point.x) || !std::isnan(point.y))
          shape_.points.push_back(point);
        break;
      case WkbType::kLine: ReadLine(shape_.lines); break;
      case WkbType::kPolygon: ReadPolygon(); break;
      default:
        for (auto parts = Read<std::uint32_t>(); parts > 0; --parts) ReadPart(depth + 1);
    }
  }

  Point ReadPoint() {
    const Point point{Read<double>(), Read<double>()};
    for (std::uint32_t i = 0; i < extra_coordinates_; ++i) Read<double>();
    return point;
  }

  void ReadLine(std::vector<Line>& into) {
    Line line;
    for (auto points = Read<std::uint32_t>(); points > 0; --points) line.push_back(ReadPoint());
    if (!line.empty()) into.push_back(std::move(line));
  }

  void ReadPolygon() {
    Polygon polygon;
    for (auto rings = Read<std::uint32_t>(); rings > 0; --rings) ReadLine(polygon);
    if (!polygon.empty()) shape_.polygons.push_back(std::move(polygon));
  }

  std::string_view rest_;
  std::uint32_t extra_coordinates_ = 0;
  Shape shape_;
};

}  // namespace

Shape Shape::Read(std::string_view wkb) { return WkbReader(wkb).ReadAll(); }

std::vector<Point> Shape::Vertices() const {
  std::vector<Point> vertices = points;
  for (const Line& line : lines) vertices.insert(vertices.end(), line.begin(), line.end());
  for (const Polygon& polygon : polygons) {
    for (const Line& ring : polygon) vertices.insert(vertices.end(), ring.begin(), ring.end());
  }
  return vertices;
}

void Shape::RequireWellFormed() const {
  for (const Line& line : lines) {
    if (line.size() < 2) throw Error(ErrorCode::kBadValue, {.what = "a line needs two points or more"});
  }
  for (const Polygon& polygon : polygons) {
    for (const Line& ring : polygon) {
      if (ring.size() >= 4 && ring.front() == ring.back()) continue;
      throw Error(ErrorCode::kBadValue,
                  {.what = "a polygon's ring needs four points or more, and must end where it starts"});
    }
  }
}

}  // namespace lochan::engine::spatial
