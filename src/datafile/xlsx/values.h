// How a workbook stores text, numbers and dates. Pure.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lochan::xlsx {

// Excel's limits.
inline constexpr std::int64_t kMaxRows = 1'048'576;
inline constexpr std::size_t kMaxSheetColumns = 16'384;
inline constexpr std::size_t kMaxCellCharacters = 32'767;
inline constexpr std::size_t kMaxDigits = 15;

// `A` for 0.
std::string ColumnLetters(std::size_t column);

// As XML, with _x0001_ for what XML cannot hold.
void AppendEscaped(std::string_view text, std::string& xml);
// Undoes the _x0001_ in text that an XML parser gave.
std::string Unescaped(std::string_view text);

// Those from the first to the last that is not a zero, in 0.0120 or 1.2e-2.
std::size_t SignificantDigits(std::string_view number);

inline constexpr std::size_t kTextFormat = 49;

// A cell's format is all that tells a date from a number.
struct NumberFormat {
  enum class Kind : std::uint8_t { kNumber, kDate, kTimestamp, kTime, kDuration };

  Kind kind = Kind::kNumber;
  std::size_t places = 0;  // That it always shows: 2 for 0.00.
  std::size_t width = 0;   // To which it pads with zeros: 5 for 00000.
  bool is_text = false;    // What is typed into the cell is kept as it is, digits too.
};

NumberFormat ParseFormat(std::string_view code);
NumberFormat BuiltInFormat(std::size_t id);

// With a point and no other marks, and with all the zeros that `format` shows, but not rounded to its places.
// What is a short number to Excel's 15 digits, such as 0.1 + 0.2, is that number.
std::string NumberText(double value, const NumberFormat& format);

enum class DateSystem : std::uint8_t { k1900, k1904 };

// A date, a time or both in ISO 8601, to the millisecond. Nullopt if Excel's calendar has no such day.
std::optional<std::string> MomentText(double serial, NumberFormat::Kind kind, DateSystem system);
// In the 1900 system. Nullopt if that has no such day.
std::optional<double> SerialOf(std::chrono::sys_days day, std::chrono::microseconds time);

}  // namespace lochan::xlsx
