#include "base/amounts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <span>
#include <utility>

#include "base/text.h"

namespace lochan {
namespace {

using Unit = std::pair<std::string_view, std::int64_t>;

// Largest first.
constexpr std::array<Unit, 6> kTimeUnits = {{{"week", 7 * kDayMs},
                                             {"day", kDayMs},
                                             {"hour", kHourMs},
                                             {"minute", 60'000},
                                             {"second", 1000},
                                             {"millisecond", 1}}};
constexpr std::array<Unit, 5> kSizeUnits = {
    {{"t", kMebibyte * kMebibyte}, {"g", 1024 * kMebibyte}, {"m", kMebibyte}, {"k", 1024}, {"", 1}}};

// Adds up amounts such as "1 week 2 days". Any unit may be followed by `suffix`.
std::optional<std::int64_t> ParseAmount(std::string words, std::span<const Unit> units, char suffix) {
  constexpr std::string_view kDigits = "0123456789";
  std::erase(words, ' ');
  std::string_view text = words;
  std::int64_t total = 0;
  do {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
    text.remove_prefix(digits.size());
    std::string_view name = text.substr(0, text.find_first_of(kDigits));
    text.remove_prefix(name.size());
    if (name.ends_with(suffix)) name.remove_suffix(1);
    const auto count = ParseInteger(digits);
    const auto unit = std::ranges::find(units, name, &Unit::first);
    if (!count || unit == units.end()) return std::nullopt;
    if (*count > (std::numeric_limits<std::int64_t>::max() - total) / unit->second) return std::nullopt;
    total += *count * unit->second;
  } while (!text.empty());
  return total;
}

}  // namespace

std::optional<std::int64_t> ParseInteger(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<std::int64_t> ParseDurationMs(std::string_view text) {
  constexpr std::string_view kKeyword = "interval";
  const std::string words = ToLower(text);
  return ParseAmount(words.substr(words.starts_with(kKeyword) ? kKeyword.size() : 0), kTimeUnits, 's');
}

std::optional<std::int64_t> ParseBytes(std::string_view text) {
  return ParseAmount(ToLower(text), kSizeUnits, 'b');
}

std::string DurationText(std::int64_t duration_ms) {
  const auto* unit = std::find_if(kTimeUnits.begin() + 1, kTimeUnits.end(),
                                  [&](const Unit& larger) { return duration_ms % larger.second == 0; });
  return Counted(duration_ms / unit->second, unit->first);
}

std::string BytesText(std::int64_t bytes) {
  const auto* unit = std::find_if(kSizeUnits.begin(), kSizeUnits.end() - 1,
                                  [&](const Unit& larger) { return bytes >= larger.second; });
  if (unit->second == 1) return Counted(bytes, "byte");
  return fmt::format("{:.1f} {}B", static_cast<double>(bytes) / static_cast<double>(unit->second),
                     ToUpper(unit->first));
}

}  // namespace lochan
