#include "formats/delta/type_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "lochan/error.h"

namespace lochan::delta {
namespace {

using enum TypeKind;

constexpr int kMaxPrecision = 38;

constexpr auto kPrimitives = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"boolean", kBoolean},
    {"byte", kByte},
    {"short", kShort},
    {"integer", kInt},
    {"long", kLong},
    {"float", kFloat},
    {"double", kDouble},
    {"date", kDate},
    {"timestamp", kTimestampTz},
    {"timestamp_ntz", kTimestamp},
    {"string", kString},
    {"binary", kBinary},
    {"variant", kVariant},
    {"void", kUnknown},
    {"null", kUnknown},  // Before Spark 3.2.
});

// -1 if there is no number there.
int NumberAfter(std::string_view text, char mark) {
  const std::size_t start = std::min(text.find_first_not_of(' ', text.find(mark) + 1), text.size());
  int number = -1;
  std::from_chars(text.data() + start, text.data() + text.size(), number);
  return number;
}

}  // namespace

Type ParsePrimitive(std::string_view name) {
  for (const auto& [spelling, kind] : kPrimitives) {
    if (name == spelling) return {.kind = kind};
  }
  if (name == "decimal") return {.kind = kDecimal, .precision = 10};
  Type type{.kind = kDecimal, .precision = NumberAfter(name, '('), .scale = NumberAfter(name, ',')};
  if (name.starts_with("decimal(") && type.precision >= 1 && type.precision <= kMaxPrecision &&
      type.scale >= 0 && type.scale <= type.precision)
    return type;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("Lochan does not support the Delta type {}", name)});
}

std::string PrimitiveName(const Type& type) {
  if (type.kind == kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  for (const auto& [spelling, kind] : kPrimitives) {
    if (type.kind == kind) return std::string(spelling);
  }
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("Delta has no type {}", TypeName(type)),
                                        .next = "use an Iceberg table, or cast the column to STRING"});
}

bool IsWidening(const Type& from, const Type& to) {
  if (to.kind == kDecimal && from.IsInteger())
    return to.precision - to.scale >= (from.kind == kLong ? 20 : 10);
  if (to.kind == kDecimal && from.kind == kDecimal)
    return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
  if (to.kind == kDouble) return from.kind == kFloat || (from.IsInteger() && from.kind != kLong);
  if (to.kind == kTimestamp) return from.kind == kDate;
  return from.IsInteger() && to.IsInteger() && from.kind < to.kind;
}

}  // namespace lochan::delta
