#include "formats/iceberg/type_names.h"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/spelling.h"

namespace lochan::iceberg {
namespace {

constexpr int kMaxDecimalDigits = 38;

constexpr auto kPlainTypes = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"boolean", TypeKind::kBoolean},
    {"int", TypeKind::kInt},
    {"long", TypeKind::kLong},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"date", TypeKind::kDate},
    {"time", TypeKind::kTime},
    {"timestamp", TypeKind::kTimestamp},
    {"timestamptz", TypeKind::kTimestampTz},
    {"timestamp_ns", TypeKind::kTimestampNs},
    {"timestamptz_ns", TypeKind::kTimestampTzNs},
    {"string", TypeKind::kString},
    {"uuid", TypeKind::kUuid},
    {"binary", TypeKind::kBinary},
    {"variant", TypeKind::kVariant},
    {"geometry", TypeKind::kGeometry},
    {"geography", TypeKind::kGeography},
    {"unknown", TypeKind::kUnknown},
});

std::optional<Type> ParseDecimal(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::optional<std::int32_t> precision = NumberBetween("decimal(", text.substr(0, comma), "");
  const std::optional<std::int32_t> scale = NumberBetween(",", text.substr(comma), ")");
  if (!precision || !scale || *precision < 1 || *precision > kMaxDecimalDigits || *scale > *precision) {
    return std::nullopt;
  }
  return Type{.kind = TypeKind::kDecimal, .precision = *precision, .scale = *scale};
}

std::string_view WithoutSpaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// "geometry(srid:3857)" or "geography(srid:4269, karney)". Early writers put quotes around each parameter.
std::optional<Type> ParseSpatial(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return std::nullopt;
  const std::string name = ToLower(WithoutSpaces(text.substr(0, open)));
  if (name != "geometry" && name != "geography") return std::nullopt;
  const auto parameter = [](std::string_view written, std::string_view usual) {
    written = WithoutSpaces(written);
    if (written.size() > 1 && written.starts_with('\'') && written.ends_with('\''))
      written = written.substr(1, written.size() - 2);
    return EqualsIgnoreCase(written, usual) ? std::string() : std::string(written);
  };
  const std::string_view inside = text.substr(open + 1, text.size() - open - 2);
  if (name == "geometry") return Type{.kind = TypeKind::kGeometry, .crs = parameter(inside, kDefaultCrs)};
  const std::size_t comma = inside.find(',');
  Type type{.kind = TypeKind::kGeography, .crs = parameter(inside.substr(0, comma), kDefaultCrs)};
  if (comma != std::string_view::npos)
    type.edges = ToLower(parameter(inside.substr(comma + 1), kDefaultEdges));
  return type;
}

}  // namespace

Type ParsePrimitive(std::string_view text) {
  const std::string lower = ToLower(text);
  for (const auto& [name, kind] : kPlainTypes) {
    if (name == lower) return {.kind = kind};
  }
  if (const auto length = NumberBetween("fixed[", lower, "]"))
    return {.kind = TypeKind::kFixed, .length = *length};
  if (const std::optional<Type> decimal = ParseDecimal(lower)) return *decimal;
  if (const std::optional<Type> spatial = ParseSpatial(text)) return *spatial;
  throw Unsupported(fmt::format("the Iceberg type '{}'", text));
}

std::string PrimitiveName(const Type& type) {
  if (type.kind == TypeKind::kGeometry && !type.crs.empty()) return fmt::format("geometry({})", type.crs);
  if (type.kind == TypeKind::kGeography && !(type.crs.empty() && type.edges.empty())) {
    return fmt::format("geography({}, {})", type.crs.empty() ? kDefaultCrs : type.crs,
                       type.edges.empty() ? kDefaultEdges : type.edges);
  }
  for (const auto& [name, kind] : kPlainTypes) {
    if (kind == type.kind) return std::string(name);
  }
  if (type.kind == TypeKind::kFixed) return fmt::format("fixed[{}]", type.length);
  if (type.kind == TypeKind::kDecimal) return fmt::format("decimal({}, {})", type.precision, type.scale);
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("Iceberg has no type {}", TypeName(type))});
}

}  // namespace lochan::iceberg
