#include "commands/load/profile.h"

#include <fmt/format.h>

#include <algorithm>

namespace lochan::commands::load {
namespace {

constexpr std::string_view kMaxLong = "9223372036854775807";
// The engine computes on decimals of up to 18 digits much faster than on wider ones.
constexpr int kNarrowPrecision = 18;
constexpr int kWidePrecision = 38;
constexpr int kSpareDigits = 3;
// Programs print a DOUBLE with up to 17 digits. Prices and rates have fewer than 10 places.
constexpr int kDoubleDigits = 17;
constexpr int kMaxMoneyScale = 9;

int SignificantDigits(const Number& number) {
  const std::size_t zeros = number.whole == "0" ? number.fraction.find_first_not_of('0') + 1 : 0;
  return number.whole_digits + static_cast<int>(number.fraction.size() - zeros);
}

}  // namespace

void Profile::Digits::Cover(const Digits& other) {
  whole = std::max(whole, other.whole);
  scale = std::max(scale, other.scale);
  significant = std::max(significant, other.significant);
}

void Profile::Add(std::string_view text, const Spelling& spelling, const SourceFile& file,
                  std::int64_t line) {
  const std::string_view value = Trim(text);
  plain_ &= value.size() == text.size();
  if (value.empty()) return;
  ++values_;
  const bool number = AddNumber(value, spelling.readings, spelling);
  // With a format such as %Y%m%d, a value can be both.
  const bool moment = (!number || !spelling.date_formats.empty()) && AddMoment(value, spelling);
  if (number || moment) return;
  if (ParseBoolean(value)) {
    ++booleans_;
  } else if (!LooksLikeValue(value)) {
    AddWord(text, file, line);
  } else if (lookalikes_++ == 0) {
    first_lookalike_ = Quoted(text) + " at " + file.At(line);
  }
}

void Profile::AddReal(std::string_view text) {
  // Only the very least doubles do not parse.
  const Number number = ParseNumber(text, kDecimalPoint, {}).value_or(Number{.exponent = text});
  ++values_;
  ++numbers_;
  floating_ |= !number.exponent.empty();
  for (Digits& digits : digits_) {
    digits.Cover({number.whole_digits, static_cast<int>(number.fraction.size()),
                  std::min(SignificantDigits(number), kDoubleDigits)});
  }
}

void Profile::AddString(std::string_view text, const Spelling& spelling, const SourceFile& file,
                        std::int64_t line) {
  ++values_;
  if (!AddMoment(text, spelling)) AddWord(text, file, line);
}

bool Profile::AddLiteral(std::string_view token) {
  static const Spelling kJson = {.thousands = ","};  // Which no token holds.
  ++values_;
  if (token != "true" && token != "false") return AddNumber(token, kDecimalPoint, kJson);
  ++booleans_;
  return true;
}

void Profile::AddWord(std::string_view text, const SourceFile& file, std::int64_t line) {
  if (others_++ == 0) first_other_ = Quoted(text) + " at " + file.At(line);
}

bool Profile::AddNumber(std::string_view text, Readings readings, const Spelling& spelling) {
  Readings possible = 0;
  std::optional<Number> first;
  for (std::size_t i = 0; i < kDecimalMarks.size(); ++i) {
    if ((readings & kDecimalMarks[i]) == 0) continue;
    const std::optional<Number> number = ParseNumber(text, kDecimalMarks[i], spelling);
    if (!number) continue;
    possible |= kDecimalMarks[i];
    digits_[i].Cover(
        {number->whole_digits, static_cast<int>(number->fraction.size()), SignificantDigits(*number)});
    two_ways_ |= first && first->fraction != number->fraction;
    if (!first) first = number;
  }
  if (!first) return false;
  ++numbers_;
  readings_ &= possible | kDateReadings;
  plain_ &= first->plain;
  codes_ |= first->code;
  floating_ |= !first->exponent.empty();
  past_double_ |= first->PastDouble();
  past_long_ |= first->whole.size() >= kMaxLong.size() &&
                (first->whole.size() > kMaxLong.size() || first->whole > kMaxLong);
  // 612 345 678 and 192.168.100.200.
  if (first->Grouped() && first->whole_digits >= 9 && first->fraction.empty() &&
      text.find(',') == std::string::npos) {
    ++phone_shaped_;
  }
  return true;
}

bool Profile::AddMoment(std::string_view text, const Spelling& spelling) {
  Readings possible = 0;
  std::optional<Moment> moment;
  for (const Readings order : kDateOrders) {
    if (const std::optional<Moment> reading = ParseMoment(text, order, spelling)) {
      moment = reading;
      possible |= moment->plain ? kDateReadings : order;
    }
    if (possible == kDateReadings) break;
  }
  if (!moment) return false;
  ++moments_;
  readings_ &= possible | kNumberReadings;
  plain_ &= moment->plain;
  times_ |= moment->has_time;
  if (moment->offset_minutes) ++zoned_;
  return true;
}

void Profile::Merge(const Profile& other) {
  values_ += other.values_;
  booleans_ += other.booleans_;
  numbers_ += other.numbers_;
  moments_ += other.moments_;
  lookalikes_ += other.lookalikes_;
  others_ += other.others_;
  phone_shaped_ += other.phone_shaped_;
  zoned_ += other.zoned_;
  if (first_lookalike_.empty()) first_lookalike_ = other.first_lookalike_;
  if (first_other_.empty()) first_other_ = other.first_other_;
  // Files may differ in their readings, but each must have one.
  for (const Readings kind : {kNumberReadings, kDateReadings}) {
    if ((other.readings_ & kind) == 0) readings_ &= ~kind;
  }
  for (Digits& digits : digits_) digits.Cover(other.LikelyDigits());
  codes_ |= other.codes_;
  floating_ |= other.floating_;
  past_long_ |= other.past_long_;
  past_double_ |= other.past_double_;
  times_ |= other.times_;
}

const Profile::Digits& Profile::LikelyDigits() const {
  return digits_[(readings_ & kDecimalPoint) != 0 ? 0 : 1];
}

Type Profile::InferType() const {
  if (Empty()) return {};
  if (booleans_ == values_) return {.kind = TypeKind::kBoolean};
  if (moments_ == values_ && (readings_ & kDateReadings) != 0) {
    if (zoned_ == values_) return {.kind = TypeKind::kTimestampTz};
    if (zoned_ == 0) return {.kind = times_ ? TypeKind::kTimestamp : TypeKind::kDate};
  }
  const bool numbers = numbers_ == values_ && (readings_ & kNumberReadings) != 0;
  return numbers && !codes_ && phone_shaped_ < values_ ? NumberType() : Type{};
}

Type Profile::NumberType() const {
  const Digits& digits = LikelyDigits();
  if (floating_ || digits.scale > kMaxMoneyScale) {
    if (digits.significant <= kDoubleDigits && !past_double_) return {.kind = TypeKind::kDouble};
    if (floating_) return past_long_ || past_double_ ? Type{} : Type{.kind = TypeKind::kDouble};
  }
  if (digits.scale == 0) return past_long_ ? Type{} : Type{.kind = TypeKind::kLong};
  const int scale = std::max(digits.scale, 2);
  if (digits.whole + scale > kWidePrecision) return {};
  const bool narrow = digits.whole + scale + kSpareDigits <= kNarrowPrecision;
  return {
      .kind = TypeKind::kDecimal, .precision = narrow ? kNarrowPrecision : kWidePrecision, .scale = scale};
}

std::optional<std::string> Profile::Doubt() const {
  const std::int64_t words = others_ + booleans_;
  if (Empty() || codes_ || InferType().kind != TypeKind::kString) return std::nullopt;
  if (words * 2 > values_ || (words > 2 && words * 5 > values_)) return std::nullopt;
  if (others_ > 0) return "because of " + first_other_;
  if (lookalikes_ > 0) return "because of " + first_lookalike_;
  if (floating_ && past_double_) return "because a DOUBLE would round one of its integers";
  if (past_long_ || phone_shaped_ == values_) return std::nullopt;
  return "because they are not all written the same way";
}

Readings Profile::OpenReadings() const {
  Readings open = readings_;
  for (const Readings kind : {kNumberReadings, kDateReadings}) {
    // Values that contradict each other, or that are strays among text, prove nothing.
    const std::int64_t witnesses = kind == kNumberReadings ? numbers_ : moments_;
    if ((open & kind) == 0 || witnesses * 2 < values_) open |= kind;
  }
  return open;
}

void Profile::Prefer(Readings likely) {
  for (const Readings kind : {kNumberReadings, kDateReadings}) {
    if ((readings_ & likely & kind) != 0) readings_ &= likely | ~kind;
  }
}

bool Profile::CastsTo(const Type& type, Readings readings) const {
  using enum TypeKind;
  if (type.kind == kString) return true;
  if (!plain_) return false;
  const bool numbers = numbers_ == values_ && (!two_ways_ || (readings & kNumberReadings) == kDecimalPoint);
  switch (type.kind) {
    case kBoolean: return booleans_ == values_;
    case kByte:
    case kShort:
    case kInt:
    case kLong:
    case kDecimal: return numbers && !floating_ && digits_[0].scale <= type.scale;
    case kFloat:
    case kDouble: return numbers && !past_double_;
    case kDate: return moments_ == values_ && !times_;
    case kTimestamp: return moments_ == values_ && zoned_ == 0;
    case kTimestampTz: return moments_ == values_;
    default: return Empty();
  }
}

std::string Quoted(std::string_view value) {
  std::size_t size = std::min<std::size_t>(value.size(), 80);
  while (size > 0 && size < value.size() && (value[size] & 0xC0) == 0x80) --size;
  std::string text(value.substr(0, size));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", text, size < value.size() ? "..." : "");
}

}  // namespace lochan::commands::load
