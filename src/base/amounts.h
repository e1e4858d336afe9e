// Durations and sizes as table properties spell them, in any letter case. Nullopt for other text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lochan {

inline constexpr std::int64_t kHourMs = 3'600'000;
inline constexpr std::int64_t kDayMs = 24 * kHourMs;
inline constexpr std::int64_t kMebibyte = 1 << 20;

std::optional<std::int64_t> ParseInteger(std::string_view text);
// "7 days", "interval 1 week 2 days".
std::optional<std::int64_t> ParseDurationMs(std::string_view text);
// "134217728", "128mb".
std::optional<std::int64_t> ParseBytes(std::string_view text);

// For people: "36 hours", "1.5 GB".
std::string DurationText(std::int64_t duration_ms);
std::string BytesText(std::int64_t bytes);

}  // namespace lochan
