#include "table/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "table/calendar.h"

namespace lochan {
namespace {

constexpr std::array<std::size_t, 4> kUuidDashes = {8, 13, 18, 23};
constexpr std::size_t kUuidBytes = 16;
constexpr int kMaxDecimalDigits = 38;

std::weak_ordering CompareDoubles(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  if (a == b) return std::weak_ordering::equivalent;
  return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
}

std::string NanosText(std::int64_t nanos) {
  constexpr std::int64_t kNanosPerSecond = kMicrosPerSecond * kNanosPerMicro;
  const std::int64_t micros = FloorDiv(nanos, kNanosPerSecond) * kMicrosPerSecond;
  const std::int64_t fraction = FloorMod(nanos, kNanosPerSecond);
  return fmt::format("{}T{}{}", DateText(FloorDiv(micros, kMicrosPerDay)),
                     TimeText(FloorMod(micros, kMicrosPerDay)),
                     fraction == 0 ? "" : fmt::format(".{:09}", fraction));
}

std::string IntegerText(std::int64_t value, TypeKind kind) {
  if (kind == TypeKind::kTimestampNs) return NanosText(value);
  if (kind == TypeKind::kTimestampTzNs) return NanosText(value) + "Z";
  if (kind == TypeKind::kDate) return DateText(value);
  if (kind == TypeKind::kTime) return TimeText(value);
  if (kind != TypeKind::kTimestamp && kind != TypeKind::kTimestampTz) return fmt::to_string(value);
  return fmt::format("{}T{}{}", DateText(FloorDiv(value, kMicrosPerDay)),
                     TimeText(FloorMod(value, kMicrosPerDay)), kind == TypeKind::kTimestampTz ? "Z" : "");
}

std::string FloatText(double value, TypeKind kind) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return kind == TypeKind::kFloat ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
}

std::string DecimalText(Int128 unscaled, int scale) {
  // The space stands where a minus would, so that the padding is the same for both signs.
  std::string text = fmt::format("{: 0{}}", unscaled, scale + 2);
  if (scale > 0) text.insert(text.size() - static_cast<std::size_t>(scale), 1, '.');
  return unscaled < 0 ? text : text.substr(1);
}

std::string BytesText(const std::string& bytes, TypeKind kind) {
  if (kind == TypeKind::kString) return bytes;
  std::string hex = ToHex(bytes);
  if (kind == TypeKind::kUuid && bytes.size() == kUuidBytes) {
    for (const std::size_t position : kUuidDashes) hex.insert(position, 1, '-');
  }
  return hex;
}

template <typename Number, typename... Options>
std::optional<Number> ParseNumber(std::string_view text, Options... options) {
  Number number{};
  const char* end = std::to_address(text.end());
  const auto [stop, failure] = std::from_chars(std::to_address(text.begin()), end, number, options...);
  if (failure != std::errc{} || stop != end) return std::nullopt;
  return number;
}

// A number that is read as `Narrow`, which checks its range, and held as `Wide`.
template <typename Narrow, typename Wide>
std::optional<Value> ParseAs(std::string_view text) {
  const std::optional<Narrow> number = ParseNumber<Narrow>(text);
  if (!number) return std::nullopt;
  return static_cast<Wide>(*number);
}

std::optional<Value> ParseBoolean(std::string_view text) {
  if (EqualsIgnoreCase(text, "true")) return true;
  if (EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::optional<Value> ParseDecimal(std::string_view text, const Type& type) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);

  // The unscaled value is `digits` times ten to the power of `shift`.
  std::int64_t shift = type.scale;
  const std::size_t mark = text.find_first_of("eE");
  if (mark != std::string_view::npos) {
    const std::size_t start = mark + (text.substr(mark + 1).starts_with('+') ? 2 : 1);
    const std::optional<std::int32_t> exponent = ParseNumber<std::int32_t>(text.substr(start));
    if (!exponent) return std::nullopt;
    shift += *exponent;
  }
  std::string digits(text.substr(0, mark));
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;

  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return Int128{0};
  for (; digits.back() == '0'; ++shift) digits.pop_back();
  if (shift < 0 || std::ssize(digits) + shift > std::min(type.precision, kMaxDecimalDigits))
    return std::nullopt;
  digits.append(static_cast<std::size_t>(shift), '0');

  Int128 unscaled = 0;
  for (const char digit : digits) unscaled = (unscaled * 10) + (digit - '0');
  return is_negative ? -unscaled : unscaled;
}

std::optional<Value> ParseHex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<unsigned char> byte = ParseNumber<unsigned char>(text.substr(0, 2), 16);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::optional<Value> ParseUuid(std::string_view text) {
  if (text.size() != (2 * kUuidBytes) + kUuidDashes.size()) return std::nullopt;
  if (!std::ranges::all_of(kUuidDashes, [&](std::size_t at) { return text[at] == '-'; })) return std::nullopt;
  std::string hex(text);
  if (std::erase(hex, '-') != kUuidDashes.size()) return std::nullopt;
  return ParseHex(hex);
}

}  // namespace

bool IsNan(const Value& value) {
  const double* number = std::get_if<double>(&value);
  return number != nullptr && std::isnan(*number);
}

bool IsOfType(const Value& value, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return std::holds_alternative<bool>(value);
    case TypeKind::kFloat:
    case TypeKind::kDouble: return std::holds_alternative<double>(value);
    case TypeKind::kDecimal: return std::holds_alternative<Int128>(value);
    case TypeKind::kString:
    case TypeKind::kUuid:
    case TypeKind::kFixed:
    case TypeKind::kBinary:
    case TypeKind::kGeometry:
    case TypeKind::kGeography: return std::holds_alternative<std::string>(value);
    default: return type.IsOrdered() && std::holds_alternative<std::int64_t>(value);
  }
}

std::weak_ordering Compare(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  return std::visit(
      Overloaded{[&](double left) { return CompareDoubles(left, std::get<double>(b)); },
                 [&]<typename T>(const T& left) -> std::weak_ordering { return left <=> std::get<T>(b); }},
      a);
}

std::string DecimalBytes(Int128 unscaled) {
  std::string bytes;
  for (bool is_whole = false; !is_whole; unscaled >>= 8) {
    bytes += static_cast<char>(unscaled);
    is_whole = unscaled >= -128 && unscaled <= 127;
  }
  std::ranges::reverse(bytes);
  return bytes;
}

std::string ToText(const Value& value, const Type& type) {
  return std::visit(Overloaded{[](std::monostate) { return std::string("null"); },
                               [](bool flag) { return fmt::to_string(flag); },
                               [&](std::int64_t number) { return IntegerText(number, type.kind); },
                               [&](double number) { return FloatText(number, type.kind); },
                               [&](Int128 unscaled) { return DecimalText(unscaled, type.scale); },
                               [&](const std::string& bytes) { return BytesText(bytes, type.kind); }},
                    value);
}

std::optional<Value> FromText(std::string_view text, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return ParseBoolean(text);
    case TypeKind::kByte: return ParseAs<std::int8_t, std::int64_t>(text);
    case TypeKind::kShort: return ParseAs<std::int16_t, std::int64_t>(text);
    case TypeKind::kInt: return ParseAs<std::int32_t, std::int64_t>(text);
    case TypeKind::kLong: return ParseAs<std::int64_t, std::int64_t>(text);
    case TypeKind::kFloat: return ParseAs<float, double>(text);
    case TypeKind::kDouble: return ParseAs<double, double>(text);
    case TypeKind::kDecimal: return ParseDecimal(text, type);
    case TypeKind::kDate: return ParseDate(text);
    case TypeKind::kTime: return ParseTime(text);
    case TypeKind::kTimestamp: return ParseTimestamp(text, Zone::kNone);
    case TypeKind::kTimestampTz: return ParseTimestamp(text, Zone::kUtc);
    case TypeKind::kTimestampNs: return ParseTimestampNanos(text, Zone::kNone);
    case TypeKind::kTimestampTzNs: return ParseTimestampNanos(text, Zone::kUtc);
    case TypeKind::kString: return std::string(text);
    case TypeKind::kUuid: return ParseUuid(text);
    case TypeKind::kFixed: return std::ssize(text) / 2 == type.length ? ParseHex(text) : std::nullopt;
    case TypeKind::kBinary: return ParseHex(text);
    default: return std::nullopt;
  }
}

void AppendKey(const Value& value, std::string& key) {
  const auto append_bytes = [&](const auto& fixed) {
    key.append(reinterpret_cast<const char*>(&fixed), sizeof(fixed));
  };
  key += static_cast<char>(value.index());
  if (IsNan(value)) return;
  std::visit(Overloaded{[](std::monostate) {},
                        [&](const std::string& text) {
                          append_bytes(text.size());
                          key += text;
                        },
                        append_bytes},
             value);
}

std::string InstantText(std::int64_t time_ms) {
  constexpr std::int64_t kMaxMs = std::numeric_limits<std::int64_t>::max() / 1000;
  return ToText(std::clamp(time_ms, -kMaxMs, kMaxMs) * 1000, {.kind = TypeKind::kTimestampTz});
}

}  // namespace lochan
