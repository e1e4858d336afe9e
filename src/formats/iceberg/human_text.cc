#include "formats/iceberg/human_text.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace lochan::iceberg {
namespace {

// 1.0, 0.001, 1.0E-4, 1.25E7.
template <typename Float>
std::string FloatText(Float number) {
  const bool is_plain =
      number == 0 || (std::abs(number) >= Float{1} / 1000 && std::abs(number) < Float{10'000'000});
  std::array<char, 32> buffer{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  const std::size_t exponent = text.find('e');
  const std::string digits = text.substr(0, exponent) + (text.find('.') == std::string::npos ? ".0" : "");
  return is_plain ? digits : fmt::format("{}E{}", digits, std::stoi(text.substr(exponent + 1)));
}

// With no zeros at the end of the fraction, and with an offset in place of Z.
std::string TimestampText(std::string text) {
  const bool is_instant = text.ends_with('Z');
  if (is_instant) text.pop_back();
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  return is_instant ? text + "+00:00" : text;
}

}  // namespace

std::string HumanText(const Value& value, const PartitionField& field, const Schema& schema) {
  std::string text = PartitionValueText(value, field, schema);
  if (const auto* number = std::get_if<double>(&value); number != nullptr && !std::isfinite(*number))
    return text;
  switch (field.transform.ResultType(schema.FindField(field.source)->type).kind) {
    case TypeKind::kFloat: return FloatText(static_cast<float>(std::get<double>(value)));
    case TypeKind::kDouble: return FloatText(std::get<double>(value));
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampTz:
    case TypeKind::kTimestampNs:
    case TypeKind::kTimestampTzNs: return TimestampText(text);
    case TypeKind::kFixed:
    case TypeKind::kBinary: return ToBase64(std::get<std::string>(value));
    default: return text;
  }
}

}  // namespace lochan::iceberg
