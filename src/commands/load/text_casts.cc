#include "commands/load/text_casts.h"

#include <fmt/format.h>

#include "engine/row_writer.h"

namespace lochan::commands::load {
namespace {

// With room for the places and the times of day that a cast to `type` drops.
Type Finer(Type type) {
  using enum TypeKind;
  for (Field& child : type.children) child.type = Finer(child.type);
  switch (type.kind) {
    case kByte:
    case kShort:
    case kInt:
    case kLong: return {.kind = kDecimal, .precision = 38, .scale = 19};
    case kDecimal: return {.kind = kDecimal, .precision = 38, .scale = 38 - type.precision + type.scale};
    case kDate: return {.kind = kTimestamp};
    default: return type;
  }
}

}  // namespace

std::string ExactnessTest(const Type& type, const std::string& text, const std::string& value) {
  using enum TypeKind;
  const auto matches = [&](std::string_view zone) {
    return fmt::format(
        R"(regexp_full_match({}, '\d{{4}}-\d\d-\d\d(?:[ T][012]\d:\d\d:\d\d(?:\.\d{{1,6}})?{})?'))", text,
        zone);
  };
  switch (type.kind) {
    case kBoolean: return fmt::format("strlen({}) >= 4", text);
    case kByte:
    case kShort:
    case kInt:
    case kLong: return fmt::format("{}::VARCHAR = {}", value, text);
    case kDecimal: return fmt::format("starts_with({}::VARCHAR, {})", value, text);
    case kFloat:
    case kDouble:
      return fmt::format(
          "(NOT starts_with({0}, '0') OR {1} < 1) AND "
          "(abs({1}) < 9e15 OR strlen({0}) < 16 OR {0} ILIKE '%e%')",
          text, value);
    case kDate: return fmt::format("{} LIKE '____-__-__'", text);
    case kTimestamp: return matches("");
    case kTimestampTz: return matches(R"((?:Z|[+-]\d\d(?::?\d\d)?)?)");
    default: return "false";
  }
}

std::string Cast(const std::string& text, const Type& type) {
  std::string cast = fmt::format("{}::{}", text, engine::EngineTypeName(type));
  if (type.kind == TypeKind::kVariant) return fmt::format("coalesce(try_parse_json({}), {})", text, cast);
  if (type.kind != TypeKind::kDecimal || type.precision <= 18 || type.scale >= 18) return cast;
  // The engine is a hundred times slower to read a wide decimal than to widen a narrow one.
  return fmt::format("CASE WHEN strlen({0}) <= {1} THEN {0}::DECIMAL(18, {2})::{3} ELSE {4} END", text,
                     18 - type.scale, type.scale, engine::EngineTypeName(type), cast);
}

std::string CheckedNested(const std::string& text, const Field& column) {
  const std::string why =
      fmt::format("' does not fit column {}, which is {}", DisplayName(column.name), TypeName(column.type));
  return fmt::format(
      "CASE WHEN TRY_CAST(TRY_CAST({0} AS {1}) AS {2}) IS NOT DISTINCT FROM TRY_CAST({0} AS {2}) "
      "THEN {0} ELSE error('''' || left({0}, 80) || {3}) END",
      text, engine::EngineTypeName(column.type), engine::EngineTypeName(Finer(column.type)),
      sql::QuoteString(why));
}

}  // namespace lochan::commands::load
