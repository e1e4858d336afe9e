// How people spell numbers and dates. Pure functions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::commands::load {

// A set of ways to read a text, a bit for each. 1.500 and 03/02/2026 have two values each.
using Readings = unsigned;
inline constexpr Readings kDecimalPoint = 1;
inline constexpr Readings kDecimalComma = 2;
inline constexpr Readings kDayFirst = 4;
inline constexpr Readings kMonthFirst = 8;
inline constexpr Readings kYearFirst = 16;
inline constexpr Readings kNumberReadings = kDecimalPoint | kDecimalComma;
inline constexpr Readings kDateReadings = kDayFirst | kMonthFirst | kYearFirst;
inline constexpr std::array kDecimalMarks = {kDecimalPoint, kDecimalComma};
inline constexpr std::array kDateOrders = {kDayFirst, kMonthFirst, kYearFirst};

// What the user said about spelling.
struct Spelling {
  Readings readings = kNumberReadings | kDateReadings;
  std::string thousands = {};                  // Empty for any of the usual marks.
  std::vector<std::string> date_formats = {};  // For strptime.
};

// Borrows the text that it was read from.
struct Number {
  bool negative = false;
  std::string_view whole = {};  // With its thousands marks.
  std::string_view fraction = {};
  std::string_view exponent = {};  // With its `e`. For NaN and infinity, that word.
  int whole_digits = 0;
  bool code = false;   // 08500, +34600111222 or 12E3, which lose something as numbers.
  bool plain = false;  // A cast in SQL reads the text the same way.

  bool Grouped() const { return whole.size() > static_cast<std::size_t>(whole_digits); }
  // Whether it is an integer that a DOUBLE cannot hold, such as 9007199254740993.
  bool PastDouble() const;
  // For a cast in SQL.
  std::string ToString() const;
};

// A date, perhaps with a time of day.
struct Moment {
  int year = 0;
  int month = 0;
  int day = 0;
  int second = 0;  // Of the day.
  int microsecond = 0;
  std::optional<int> offset_minutes = {};
  bool has_time = false;
  bool plain = false;  // ISO 8601, which has one reading and which a cast in SQL takes.

  // For a cast in SQL.
  std::string ToString() const;
  bool operator==(const Moment&) const = default;
};

// Without spaces, tabs and no-break spaces at either end.
std::string_view Trim(std::string_view text);

std::optional<bool> ParseBoolean(std::string_view text);
std::optional<Number> ParseNumber(std::string_view text, Readings decimal_mark, const Spelling& spelling);
// Nullopt also for a time finer than a microsecond, which no column holds.
std::optional<Moment> ParseMoment(std::string_view text, Readings order, const Spelling& spelling);

// Whether a person would take it for a number or a date: $5, 12 %, (7.10), 31/02/26.
bool LooksLikeValue(std::string_view text);

}  // namespace lochan::commands::load
