#include "formats/hudi/names.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/amounts.h"

namespace lochan::hudi {
namespace {

constexpr std::size_t kDigitsOfSeconds = 14;
constexpr std::size_t kDigits = 17;

// Takes what follows the last `separator` off `text`. Empty if there is none.
std::string CutLast(std::string_view& text, char separator) {
  const std::size_t place = text.rfind(separator);
  if (place == std::string_view::npos) return "";
  std::string last(text.substr(place + 1));
  text = text.substr(0, place);
  return last;
}

}  // namespace

std::string TimeText(std::int64_t time_ms, bool is_utc) {
  const std::time_t seconds = time_ms / 1000;
  std::tm parts{};
  (is_utc ? gmtime_r : localtime_r)(&seconds, &parts);
  return fmt::format("{:%Y%m%d%H%M%S}{:03}", parts, time_ms % 1000);
}

std::optional<std::int64_t> TimeMs(std::string_view time, bool is_utc) {
  if (!IsTime(time) || (time.size() != kDigits && time.size() != kDigitsOfSeconds)) return std::nullopt;
  std::tm parts{.tm_isdst = -1};
  const std::string seconds(time.substr(0, kDigitsOfSeconds));
  const char* end = strptime(seconds.c_str(), "%Y%m%d%H%M%S", &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  return ((is_utc ? timegm(&parts) : mktime(&parts)) * 1000) +
         ParseInteger(time.substr(kDigitsOfSeconds)).value_or(0);
}

bool IsTime(std::string_view text) {
  return !text.empty() && text.size() <= kDigits &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string GroupFileName::Text() const {
  if (IsLog()) return fmt::format(".{}_{}.log.{}_{}", group, time, log_version, token);
  return fmt::format("{}_{}_{}.{}", group, token, time, extension);
}

std::optional<GroupFileName> ParseFileName(std::string_view name) {
  GroupFileName parts;
  if (name.starts_with('.')) {
    const std::string last = CutLast(name, '.');
    std::string_view version = last;
    parts.token = CutLast(version, '_');
    parts.log_version = ParseInteger(version).value_or(-1);
    parts.extension = CutLast(name, '.');
    if (!parts.IsLog() || parts.log_version < 0 || name.empty()) return std::nullopt;
    name.remove_prefix(1);
    parts.time = CutLast(name, '_');
  } else {
    parts.extension = CutLast(name, '.');
    parts.time = CutLast(name, '_');
    parts.token = CutLast(name, '_');
    if (parts.token.empty() || parts.extension.empty() || parts.IsLog()) return std::nullopt;
  }
  parts.group = name;
  if (name.empty() || !IsTime(parts.time)) return std::nullopt;
  return parts;
}

}  // namespace lochan::hudi
