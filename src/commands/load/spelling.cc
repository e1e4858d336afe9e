#include "commands/load/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <limits>

#include "base/text.h"

namespace lochan::commands::load {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";

// Each Take function removes what it matches from the front of `text`.
bool Take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeWhile(std::string_view& text, auto matches) {
  const std::string_view run = text.substr(0, std::ranges::find_if_not(text, matches) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

std::string_view TakeDigits(std::string_view& text) {
  return TakeWhile(text, [](char c) { return IsDigit(c); });
}

int ToInt(std::string_view few_digits) {
  int value = 0;
  for (const char digit : few_digits) value = value * 10 + (digit - '0');
  return value;
}

std::string_view ThousandsMarkAt(std::string_view text, Readings decimal_mark, const Spelling& spelling) {
  if (!spelling.thousands.empty()) {
    return text.starts_with(spelling.thousands) ? spelling.thousands : std::string_view();
  }
  for (const std::string_view mark :
       {decimal_mark == kDecimalPoint ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark)) return mark;
  }
  return {};
}

// The groups after the first: three digits each, or two before the last, as in India.
bool TakeGroups(std::string_view& text, std::string_view mark, Number& number) {
  std::size_t size = 0;
  while (Take(text, mark)) {
    size = TakeDigits(text).size();
    if (size != 3 && (size != 2 || mark != ",")) return false;
    number.whole_digits += static_cast<int>(size);
  }
  return size == 3;
}

// (7.10) and 7.10-, as accounts have them. With no fraction, (1) is more likely a footnote.
bool TakeLedgerMinus(std::string_view& text, Readings decimal_mark) {
  const bool brackets = text.ends_with(')') && text.starts_with('(');
  if (!brackets && (!text.ends_with('-') || !IsDigit(text.front()))) return false;
  if (text.find(decimal_mark == kDecimalPoint ? '.' : ',') == std::string_view::npos) return false;
  if (brackets) text.remove_prefix(1);
  text.remove_suffix(1);
  return true;
}

bool IsExponent(std::string_view text) {
  if (!Take(text, "e") && !Take(text, "E")) return false;
  if (!Take(text, "-")) Take(text, "+");
  const std::string_view digits = TakeDigits(text);
  // A DOUBLE ends near 1e308. What goes further is some kind of code.
  return text.empty() && !digits.empty() && digits.size() <= 3 && ToInt(digits) <= 308;
}

bool IsNonFinite(std::string_view text) {
  return text == "NaN" || text == "nan" || text == "inf" || text == "Inf" || text == "Infinity";
}

// From 1, or 0 for a word that is no month in English.
int MonthNamed(std::string_view word) {
  static constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (word.size() < 3) return 0;
  for (int month = 1; const std::string_view name : kMonths) {
    if (EqualsIgnoreCase(word, name.substr(0, word.size()))) return month;
    ++month;
  }
  return 0;
}

struct DatePart {
  int value = 0;
  std::size_t digits = 0;  // None in a month's name.
};

std::optional<DatePart> TakeDatePart(std::string_view& text) {
  if (const std::string_view digits = TakeDigits(text); !digits.empty()) {
    if (digits.size() == 3 || digits.size() > 4) return std::nullopt;
    for (const char* ordinal : {"st", "nd", "rd", "th"}) Take(text, ordinal);
    return DatePart{ToInt(digits), digits.size()};
  }
  const int month = MonthNamed(TakeWhile(text, IsLetter));
  return month == 0 ? std::nullopt : std::optional(DatePart{month, 0});
}

std::string_view TakeDateMark(std::string_view& text) {
  return TakeWhile(text, [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; });
}

std::optional<Moment> TakeDate(std::string_view& text, Readings order) {
  const auto first = TakeDatePart(text);
  if (!first) return std::nullopt;
  const std::string_view mark = TakeDateMark(text);
  const auto second = TakeDatePart(text);
  const bool same_marks = TakeDateMark(text) == mark;
  const auto third = TakeDatePart(text);
  if (!second || !third) return std::nullopt;

  const bool named = first->digits == 0 || second->digits == 0;
  if (!named && (!same_marks || (mark != "-" && mark != "/" && mark != "."))) return std::nullopt;
  if (first->digits == 4) {
    order = kYearFirst;
  } else if (named) {
    order = first->digits == 0 ? kMonthFirst : kDayFirst;
  } else if (third->digits != 4 && mark != "/") {
    return std::nullopt;  // 1.2.10 is a version.
  }
  const DatePart year = order == kYearFirst ? *first : *third;
  const DatePart month = order == kMonthFirst ? *first : *second;
  const DatePart day = order == kDayFirst ? *first : order == kMonthFirst ? *second : *third;
  if (year.digits < 2 || month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
  const int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  return Moment{.year = century + year.value,
                .month = month.value,
                .day = day.value,
                .plain = first->digits == 4 && mark == "-" && month.digits == 2 && day.digits == 2};
}

bool TakeFraction(std::string_view& text, Moment& moment) {
  if (Take(text, ",")) {
    moment.plain = false;
  } else if (!Take(text, ".")) {
    return true;
  }
  std::string digits(TakeDigits(text));
  if (digits.empty() || digits.find_first_not_of('0', 6) != std::string::npos) return false;
  moment.plain &= digits.size() <= 6;
  digits.resize(6, '0');
  moment.microsecond = ToInt(digits);
  return true;
}

bool TakeTime(std::string_view& text, Moment& moment) {
  if (Take(text, ",")) moment.plain = false;
  if (!Take(text, " ") && !Take(text, "T")) return false;
  const std::string_view hours = TakeDigits(text);
  const std::string_view minutes = Take(text, ":") ? TakeDigits(text) : "";
  const bool has_seconds = Take(text, ":");
  const std::string_view seconds = has_seconds ? TakeDigits(text) : "00";
  if (hours.empty() || hours.size() > 2 || minutes.size() != 2 || seconds.size() != 2) return false;
  if (has_seconds && !TakeFraction(text, moment)) return false;
  moment.plain &= has_seconds && hours.size() == 2;

  int hour = ToInt(hours);
  const bool afternoon = EqualsIgnoreCase(Trim(text), "pm");
  if (afternoon || EqualsIgnoreCase(Trim(text), "am")) {
    if (hour > 12) return false;
    hour = hour % 12 + (afternoon ? 12 : 0);
    moment.plain = false;
    text = {};
  }
  moment.has_time = true;
  moment.second = (hour * 60 + ToInt(minutes)) * 60 + ToInt(seconds);
  return hour < 24 && ToInt(minutes) < 60 && ToInt(seconds) < 60;
}

bool TakeZone(std::string_view& text, Moment& moment) {
  if (Take(text, " ")) moment.plain = false;
  moment.offset_minutes = 0;
  if (Take(text, "Z")) return true;
  if (Take(text, "UTC") || Take(text, "GMT")) {
    moment.plain = false;
    return true;
  }
  const bool west = Take(text, "-");
  if (!west && !Take(text, "+")) return false;
  std::string digits(TakeDigits(text));
  if (Take(text, ":")) digits += TakeDigits(text);
  if (digits.size() != 2 && digits.size() != 4) return false;
  const int hours = ToInt(digits.substr(0, 2));
  const int minutes = ToInt(digits.substr(2));
  moment.offset_minutes = (west ? -1 : 1) * (hours * 60 + minutes);
  return hours < 24 && minutes < 60;
}

// Reads what may follow a date, or a time's whole seconds, and checks the result.
std::optional<Moment> Finish(std::optional<Moment> moment, std::string_view rest) {
  if (!moment) return std::nullopt;
  if (!rest.empty() && !(moment->has_time ? TakeFraction(rest, *moment) : TakeTime(rest, *moment))) {
    return std::nullopt;
  }
  if (!rest.empty() && !TakeZone(rest, *moment)) return std::nullopt;
  const bool exists = (std::chrono::year(moment->year) / moment->month / moment->day).ok();
  return rest.empty() && exists && moment->year > 0 ? moment : std::nullopt;
}

std::optional<Moment> ParseWithFormat(const std::string& text, const std::string& format) {
  std::tm parts = {.tm_hour = -1, .tm_mday = 1};
  const char* rest = strptime(text.c_str(), format.c_str(), &parts);
  const int year = parts.tm_year + 1900;
  if (rest == nullptr || year < 1000) return std::nullopt;  // %Y takes 26 for the year 26.
  Moment moment = {.year = year, .month = parts.tm_mon + 1, .day = parts.tm_mday};
  moment.has_time = parts.tm_hour >= 0;
  if (moment.has_time) moment.second = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec;
  return Finish(moment, rest);
}

}  // namespace

bool Number::PastDouble() const {
  if (whole_digits <= std::numeric_limits<double>::digits10 || !exponent.empty() ||
      fraction.find_first_not_of('0') != std::string_view::npos) {
    return false;
  }
  const std::string digits = Number{.whole = whole}.ToString();
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return fmt::format("{:0{}.0f}", value, digits.size()) != digits;
}

std::string Number::ToString() const {
  std::string text = negative ? "-" : "";
  std::ranges::copy_if(whole, std::back_inserter(text), IsDigit);
  if (!fraction.empty()) text.append(".").append(fraction);
  return text.append(exponent);
}

std::string Moment::ToString() const {
  std::string text = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  if (!has_time) return text;
  text += fmt::format(" {:02}:{:02}:{:02}.{:06}", second / 3600, second / 60 % 60, second % 60, microsecond);
  if (!offset_minutes) return text;
  const int minutes = std::abs(*offset_minutes);
  return text + fmt::format("{}{:02}:{:02}", *offset_minutes < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::string_view Trim(std::string_view text) {
  while (Take(text, " ") || Take(text, "\t") || Take(text, kNoBreakSpace)) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(kNoBreakSpace)) {
    text.remove_suffix(text.ends_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  }
  return text;
}

std::optional<bool> ParseBoolean(std::string_view text) {
  if (EqualsIgnoreCase(text, "true")) return true;
  if (EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::optional<Number> ParseNumber(std::string_view text, Readings decimal_mark, const Spelling& spelling) {
  Number number;
  const bool plus = Take(text, "+");
  const bool other_minus = !plus && (Take(text, "\u2212") || TakeLedgerMinus(text, decimal_mark));
  number.negative = other_minus || (!plus && Take(text, "-"));

  const std::string_view start = text;
  number.whole_digits = static_cast<int>(TakeDigits(text).size());
  if (!text.empty() && number.whole_digits > 0 && number.whole_digits <= 3 && start.front() != '0') {
    const std::string_view mark = ThousandsMarkAt(text, decimal_mark, spelling);
    if (!mark.empty() && !TakeGroups(text, mark, number)) return std::nullopt;
  }
  number.whole = start.substr(0, start.size() - text.size());
  if (Take(text, decimal_mark == kDecimalPoint ? "." : ",")) {
    number.fraction = TakeDigits(text);
    if (number.fraction.empty()) return std::nullopt;
  }
  number.exponent = text;
  const bool has_digits = !number.whole.empty() || !number.fraction.empty();
  if (has_digits ? !text.empty() && !IsExponent(text) : !IsNonFinite(text)) return std::nullopt;

  const bool bare_exponent = text.size() > 1 && IsDigit(text[1]);
  number.code = number.whole_digits > 1 &&
                (start.front() == '0' ||
                 (number.fraction.empty() && (bare_exponent || (plus && number.whole_digits >= 8))));
  number.plain = !plus && !other_minus && !number.code && !number.Grouped() &&
                 (number.fraction.empty() || (decimal_mark == kDecimalPoint && !number.whole.empty()));
  return number;
}

std::optional<Moment> ParseMoment(std::string_view text, Readings order, const Spelling& spelling) {
  for (const std::string& format : spelling.date_formats) {
    if (auto moment = ParseWithFormat(std::string(text), format)) return moment;
  }
  std::optional<Moment> date = TakeDate(text, order);
  // Once the user has given a format, only ISO 8601 may stand beside it.
  if (date && !date->plain && !spelling.date_formats.empty()) return std::nullopt;
  return Finish(date, text);
}

bool LooksLikeValue(std::string_view text) {
  bool has_digits = false;
  while (!text.empty()) {
    if (!TakeDigits(text).empty()) {
      has_digits = true;
      continue;
    }
    const auto signs = {".", ",", "/", "-", " ", "(", ")", "%", "$", "€", "£", "¥", "₹", "\u00A0"};
    if (std::ranges::none_of(signs, [&](const char* sign) { return Take(text, sign); })) return false;
  }
  return has_digits;
}

}  // namespace lochan::commands::load
