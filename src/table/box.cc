#include "table/box.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>

namespace lochan {
namespace {

static_assert(std::endian::native == std::endian::little, "coordinates are copied as they lie");

using Coordinates = std::array<double, 2>;

constexpr std::string_view kPointHeader("\x01\x01\0\0\0", 5);
constexpr double kPole = 90;
constexpr double kAntimeridian = 180;

std::optional<Coordinates> ReadCorner(const Value& corner) {
  const auto* bytes = std::get_if<std::string>(&corner);
  Coordinates point{};
  if (bytes == nullptr || bytes->size() != kPointHeader.size() + sizeof point) return std::nullopt;
  std::memcpy(point.data(), bytes->data() + kPointHeader.size(), sizeof point);
  return point;
}

// A NaN fails these tests too.
bool IsSound(const Box& box, const Type& type) {
  if (type.kind == TypeKind::kGeometry) return box.xmin <= box.xmax && box.ymin <= box.ymax;
  return std::abs(box.xmin) <= kAntimeridian && std::abs(box.xmax) <= kAntimeridian && -kPole <= box.ymin &&
         box.ymin <= box.ymax && box.ymax <= kPole;
}

bool SpansMeridian(const Box& box, double longitude) {
  const auto spans = [&](double x) {
    return box.xmin <= box.xmax ? box.xmin <= x && x <= box.xmax : box.xmin <= x || x <= box.xmax;
  };
  return spans(longitude) || (std::abs(longitude) == kAntimeridian && spans(-longitude));
}

}  // namespace

std::optional<Box> Box::Between(const Value& lower, const Value& upper) {
  const std::optional<Coordinates> low = ReadCorner(lower);
  const std::optional<Coordinates> high = ReadCorner(upper);
  if (!low || !high) return std::nullopt;
  return Box{.xmin = (*low)[0], .ymin = (*low)[1], .xmax = (*high)[0], .ymax = (*high)[1]};
}

bool Box::MayMeet(const Box& other, const Type& type) const {
  if (!IsSound(*this, type) || !IsSound(other, type)) return true;
  if (ymax < other.ymin || other.ymax < ymin) return false;
  if (type.kind == TypeKind::kGeometry) return xmin <= other.xmax && other.xmin <= xmax;
  const bool share_a_pole =
      (ymax == kPole && other.ymax == kPole) || (ymin == -kPole && other.ymin == -kPole);
  return share_a_pole || SpansMeridian(*this, other.xmin) || SpansMeridian(other, xmin);
}

Value Corner(double x, double y) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(Coordinates)>>(Coordinates{x, y});
  return std::string(kPointHeader).append(bytes.data(), bytes.size());
}

}  // namespace lochan
