// The proleptic Gregorian calendar in UTC, over a far wider range of years than <chrono> takes. Pure
// functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lochan {

inline constexpr std::int64_t kEpochYear = 1970;
inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
inline constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr std::int64_t kNanosPerMicro = 1000;

// These round towards minus infinity. `divisor` is positive.
constexpr std::int64_t FloorDiv(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t FloorMod(std::int64_t value, std::int64_t divisor) {
  return (value % divisor) + (value % divisor < 0 ? divisor : 0);
}

// Days and months count from the start of 1970.
std::int64_t MonthOfDay(std::int64_t day);
std::int64_t FirstDayOfMonth(std::int64_t month);

// ISO 8601: 2026, 2026-02, 2026-02-01, 13:05:00.250000. A year outside 0000 to 9999 has a sign.
std::string YearText(std::int64_t years_since_epoch);
std::string MonthText(std::int64_t month);
std::string DateText(std::int64_t day);
std::string TimeText(std::int64_t micros);

enum class Zone : std::uint8_t { kNone, kUtc };

// Nullopt unless the whole text is a real date or time.
std::optional<std::int64_t> ParseDate(std::string_view text);
std::optional<std::int64_t> ParseTime(std::string_view text);
// With Zone::kNone the only offset taken is zero, which some writers put after every timestamp.
std::optional<std::int64_t> ParseTimestamp(std::string_view text, Zone zone);
std::optional<std::int64_t> ParseTimestampNanos(std::string_view text, Zone zone);

}  // namespace lochan
