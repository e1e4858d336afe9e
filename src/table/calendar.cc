#include "table/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "table/value.h"

namespace lochan {
namespace {

// The calendar repeats every 400 years, so <chrono> need only see the cycle that starts in 1970.
constexpr std::int64_t kDaysPerCycle = 146'097;
constexpr std::int64_t kMonthsPerCycle = 4800;

// Reads from the front of a text. After a mismatch it yields zeros, and Finished is false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Finished() const { return !failed_ && rest_.empty(); }

  std::int64_t Date() {
    const bool is_negative = Take('-');
    if (!is_negative) Take('+');
    const std::int64_t year = Number(4, 7) * (is_negative ? -1 : 1);
    Require(Take('-'));
    const std::int64_t month_of_year = TwoDigits(1, 12);
    Require(Take('-'));
    const std::int64_t month = ((year - kEpochYear) * 12) + month_of_year - 1;
    const std::int64_t first_day = FirstDayOfMonth(month);
    return first_day + TwoDigits(1, FirstDayOfMonth(month + 1) - first_day) - 1;
  }

  std::int64_t TimeNanos() {
    std::int64_t seconds = TwoDigits(0, 23);
    for (int part = 0; part < 2; ++part) {
      Require(Take(':'));
      seconds = (seconds * 60) + TwoDigits(0, 59);
    }
    return (seconds * kMicrosPerSecond * kNanosPerMicro) + (Take('.') ? FractionNanos() : 0);
  }

  // Nothing, Z, +01, +0130, +01:30 or +01:30:15.
  std::int64_t OffsetMicros() {
    if (rest_.empty() || Take('Z')) return 0;
    const bool is_west = Take('-');
    Require(is_west || Take('+'));
    std::int64_t seconds = TwoDigits(0, 18);
    for (int part = 0; part < 2; ++part) {
      seconds = (seconds * 60) + (Take(':') || !rest_.empty() ? TwoDigits(0, 59) : 0);
    }
    return seconds * (is_west ? -kMicrosPerSecond : kMicrosPerSecond);
  }

  bool Take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Require(bool condition) { failed_ |= !condition; }

 private:
  std::int64_t Number(std::size_t min_digits, std::size_t max_digits) {
    std::int64_t number = 0;
    std::size_t digits = 0;
    for (; digits < std::min(max_digits, rest_.size()) && rest_[digits] >= '0' && rest_[digits] <= '9';
         ++digits) {
      number = (number * 10) + (rest_[digits] - '0');
    }
    Require(digits >= min_digits);
    rest_.remove_prefix(digits);
    return failed_ ? 0 : number;
  }

  std::int64_t TwoDigits(std::int64_t min, std::int64_t max) {
    const std::int64_t number = Number(2, 2);
    Require(number >= min && number <= max);
    return number;
  }

  std::int64_t FractionNanos() {
    const std::size_t before = rest_.size();
    std::int64_t nanos = Number(1, 9);
    for (std::size_t digits = before - rest_.size(); digits < 9; ++digits) nanos *= 10;
    return nanos;
  }

  std::string_view rest_;
  bool failed_ = false;
};

// In units of `unit_nanos`, rounded down.
std::optional<std::int64_t> ParseTicks(std::string_view text, Zone zone, std::int64_t unit_nanos) {
  Scanner scanner(text);
  const Int128 day = scanner.Date();
  scanner.Require(scanner.Take('T') || scanner.Take(' '));
  const std::int64_t time = scanner.TimeNanos() / unit_nanos;
  const std::int64_t offset = scanner.OffsetMicros();
  scanner.Require(zone == Zone::kUtc || offset == 0);
  const Int128 ticks = (((day * kMicrosPerDay) - offset) * (kNanosPerMicro / unit_nanos)) + time;
  using Limits = std::numeric_limits<std::int64_t>;
  if (!scanner.Finished() || ticks < Limits::min() || ticks > Limits::max()) return std::nullopt;
  return static_cast<std::int64_t>(ticks);
}

}  // namespace

std::int64_t MonthOfDay(std::int64_t day) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{FloorMod(day, kDaysPerCycle)}}};
  return (FloorDiv(day, kDaysPerCycle) * kMonthsPerCycle) +
         ((static_cast<int>(date.year()) - kEpochYear) * 12) + static_cast<unsigned>(date.month()) - 1;
}

std::int64_t FirstDayOfMonth(std::int64_t month) {
  constexpr std::chrono::year_month kFirstMonth = std::chrono::year{kEpochYear} / std::chrono::January;
  const std::chrono::sys_days day{(kFirstMonth + std::chrono::months{FloorMod(month, kMonthsPerCycle)}) / 1};
  return (FloorDiv(month, kMonthsPerCycle) * kDaysPerCycle) + day.time_since_epoch().count();
}

std::string YearText(std::int64_t years_since_epoch) {
  const std::int64_t year = kEpochYear + years_since_epoch;
  return year >= 0 && year <= 9999 ? fmt::format("{:04}", year) : fmt::format("{:+05}", year);
}

std::string MonthText(std::int64_t month) {
  return fmt::format("{}-{:02}", YearText(FloorDiv(month, 12)), FloorMod(month, 12) + 1);
}

std::string DateText(std::int64_t day) {
  const std::int64_t month = MonthOfDay(day);
  return fmt::format("{}-{:02}", MonthText(month), day - FirstDayOfMonth(month) + 1);
}

std::string TimeText(std::int64_t micros) {
  const std::int64_t seconds = micros / kMicrosPerSecond;
  const std::int64_t fraction = micros % kMicrosPerSecond;
  std::string text = fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (fraction != 0) text += fmt::format(".{:06}", fraction);
  return text;
}

std::optional<std::int64_t> ParseDate(std::string_view text) {
  Scanner scanner(text);
  const std::int64_t day = scanner.Date();
  if (!scanner.Finished() || !std::in_range<std::int32_t>(day)) return std::nullopt;
  return day;
}

std::optional<std::int64_t> ParseTime(std::string_view text) {
  Scanner scanner(text);
  const std::int64_t micros = scanner.TimeNanos() / kNanosPerMicro;
  if (!scanner.Finished()) return std::nullopt;
  return micros;
}

std::optional<std::int64_t> ParseTimestamp(std::string_view text, Zone zone) {
  return ParseTicks(text, zone, kNanosPerMicro);
}

std::optional<std::int64_t> ParseTimestampNanos(std::string_view text, Zone zone) {
  return ParseTicks(text, zone, 1);
}

}  // namespace lochan
