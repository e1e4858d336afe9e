#include "table/column_domain.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "table/calendar.h"

namespace lochan {
namespace {

using Op = Predicate::Op;

std::int64_t Saturate(Int128 value) {
  using Limits = std::numeric_limits<std::int64_t>;
  return static_cast<std::int64_t>(std::clamp<Int128>(value, Limits::min(), Limits::max()));
}

// A NaN among the bounds shows a writer whose comparisons it upset, so neither bound can be trusted.
bool AreSound(const std::optional<Value>& lower, const std::optional<Value>& upper, const Type& type) {
  const auto is_sound = [&](const std::optional<Value>& bound) {
    return !bound || (IsOfType(*bound, type) && !IsNan(*bound));
  };
  return is_sound(lower) && is_sound(upper) && !(lower && upper && Compare(*lower, *upper) > 0);
}

// The first value of `source` in a year, month, day or hour.
Int128 StartOfPeriod(TransformKind unit, std::int64_t period, const Type& source) {
  if (source.HasNanoseconds())
    return StartOfPeriod(unit, period, {.kind = TypeKind::kTimestamp}) * kNanosPerMicro;
  if (unit == TransformKind::kHour) return Int128{period} * kMicrosPerHour;
  const std::int64_t months = unit == TransformKind::kYear ? period * 12 : period;
  const Int128 day = unit == TransformKind::kDay ? period : FirstDayOfMonth(months);
  return source.kind == TypeKind::kDate ? day : day * kMicrosPerDay;
}

// The lowest integers truncate to a large positive value. A BIGINT column may once have been an INT.
bool MayHaveWrapped(const Transform& truncate, std::int64_t first, std::int64_t last) {
  const auto holds_image_of = [&](std::int64_t lowest, TypeKind kind) {
    const auto image = std::get<std::int64_t>(truncate.Apply(lowest, {.kind = kind}));
    return image > 0 && first <= image && image <= last;
  };
  return holds_image_of(std::numeric_limits<std::int32_t>::min(), TypeKind::kInt) ||
         holds_image_of(std::numeric_limits<std::int64_t>::min(), TypeKind::kLong);
}

bool NanPasses(const Predicate& test) {
  const bool names_nan = std::ranges::any_of(test.values, IsNan);
  switch (test.op) {
    case Op::kIn:
    case Op::kLessOrEqual: return names_nan;
    case Op::kNotIn:
    case Op::kGreater: return !names_nan;
    case Op::kNotNull:
    case Op::kGreaterOrEqual: return true;
    default: return false;
  }
}

}  // namespace

void ColumnDomain::NarrowByPartitions(const Transform& transform, const PartitionRange& range) {
  if (transform.kind == TransformKind::kVoid || !transform.Accepts(type_)) return;
  if (!AreSound(range.lower, range.upper, transform.ResultType(type_))) return;
  may_have_null_ &= range.may_have_null;
  may_have_nan_ &= range.may_have_nan;
  may_have_ordinary_ &= range.lower || range.upper;
  if (!range.lower || !range.upper) return;

  if (transform.kind == TransformKind::kIdentity) {
    TightenLower(*range.lower);
    TightenUpper(*range.upper);
  } else if (transform.kind == TransformKind::kTruncate) {
    NarrowByTruncated(transform, *range.lower, *range.upper);
  } else {
    const auto first = std::get<std::int64_t>(*range.lower);
    const auto last = std::get<std::int64_t>(*range.upper);
    if (transform.kind != TransformKind::kBucket) {
      NarrowByPeriods(transform.kind, first, last);
    } else if (first >= 0 && last < transform.argument) {
      buckets_.push_back({.transform = transform, .first = first, .last = last});
    }
  }
}

void ColumnDomain::NarrowByTruncated(const Transform& transform, const Value& lower, const Value& upper) {
  const std::int32_t slack = transform.argument - 1;
  if (const auto* last = std::get_if<std::int64_t>(&upper)) {
    if (!MayHaveWrapped(transform, std::get<std::int64_t>(lower), *last)) TightenLower(lower);
    TightenUpper(Saturate(Int128{*last} + slack));
    return;
  }
  TightenLower(lower);
  if (const auto* unscaled = std::get_if<Int128>(&upper)) {
    Int128 bound = 0;
    if (!__builtin_add_overflow(*unscaled, slack, &bound)) TightenUpper(bound);
    return;
  }
  // What is shorter than the width was not cut, so nothing longer shares its partition.
  const Transform narrower{.kind = TransformKind::kTruncate, .argument = slack};
  TightenUpper(upper, /*is_prefix=*/narrower.Apply(upper, type_) != upper);
}

void ColumnDomain::NarrowByPeriods(TransformKind unit, std::int64_t first, std::int64_t last) {
  if (!std::in_range<std::int32_t>(first) || !std::in_range<std::int32_t>(last)) return;
  // Iceberg before 0.11 rounded towards 1970, and so filed earlier values one period late.
  const bool was_rounded = unit != TransformKind::kDay || type_.kind != TypeKind::kDate;
  if (first <= 0 && was_rounded) --first;
  TightenLower(Saturate(StartOfPeriod(unit, first, type_)));
  TightenUpper(Saturate(StartOfPeriod(unit, last + 1, type_) - 1));
}

void ColumnDomain::NarrowByStats(const ColumnStats& stats, std::optional<std::int64_t> record_count) {
  NarrowByCounts(stats, record_count);
  if (type_.IsSpatial() && stats.lower && stats.upper) box_ = Box::Between(*stats.lower, *stats.upper);
  if (!type_.IsOrdered() || !AreSound(stats.lower, stats.upper, type_)) return;
  if (stats.lower) TightenLower(*stats.lower);
  if (stats.upper) TightenUpper(*stats.upper);
}

void ColumnDomain::NarrowByCounts(const ColumnStats& stats, std::optional<std::int64_t> record_count) {
  // Some writers do not count the rows in which a struct above the field is NULL.
  if (stats.value_count && record_count && *stats.value_count != *record_count) return;
  const std::optional<std::int64_t> rows = stats.value_count ? stats.value_count : record_count;
  const std::int64_t nulls = stats.null_count.value_or(0);
  const std::int64_t nans = type_.IsFloatingPoint() ? stats.nan_count.value_or(0) : 0;
  if (nulls < 0 || nans < 0 || (rows && Int128{nulls} + nans > *rows)) return;

  if (stats.null_count == 0) may_have_null_ = false;
  if (stats.nan_count == 0) may_have_nan_ = false;
  // Bounds speak of a value, whatever the counts say.
  if (!rows || stats.lower || stats.upper) return;
  if (nulls + nans == *rows) may_have_ordinary_ = false;
  if (nulls == *rows) may_have_nan_ = false;
}

void ColumnDomain::TightenLower(const Value& bound) {
  if (!lower_ || Compare(bound, *lower_) > 0) lower_ = bound;
}

void ColumnDomain::TightenUpper(const Value& bound, bool is_prefix) {
  if (CompareToUpper(bound) >= 0) return;
  upper_ = bound;
  upper_is_prefix_ = is_prefix;
}

std::weak_ordering ColumnDomain::CompareToUpper(const Value& value) const {
  if (!upper_) return std::weak_ordering::less;
  if (upper_is_prefix_ && std::get<std::string>(value).starts_with(std::get<std::string>(*upper_))) {
    return std::weak_ordering::less;
  }
  return Compare(value, *upper_);
}

bool ColumnDomain::MayHold(const Value& value) const {
  if ((lower_ && Compare(value, *lower_) < 0) || CompareToUpper(value) > 0 || IsNan(value)) return false;
  return std::ranges::all_of(buckets_, [&](const Buckets& buckets) {
    const auto bucket = std::get<std::int64_t>(buckets.transform.Apply(value, type_));
    return buckets.first <= bucket && bucket <= buckets.last;
  });
}

Match ColumnDomain::Judge(const Predicate& test) const {
  const bool is_comparison = test.op >= Op::kLess && test.op <= Op::kGreaterOrEqual;
  if (is_comparison && test.values.size() != 1) return Match::kMaybe;
  // Sources that contradict each other prove nothing.
  if (lower_ && CompareToUpper(*lower_) > 0) return Match::kMaybe;

  Outcomes outcomes = may_have_ordinary_ ? JudgeOrdinary(test) : Outcomes{};
  if (may_have_null_) (test.op == Op::kIsNull ? outcomes.pass : outcomes.fail) = true;
  if (may_have_nan_) (NanPasses(test) ? outcomes.pass : outcomes.fail) = true;
  if (outcomes.pass == outcomes.fail) return Match::kMaybe;
  return outcomes.pass ? Match::kAll : Match::kNone;
}

ColumnDomain::Outcomes ColumnDomain::JudgeOrdinary(const Predicate& test) const {
  const auto negate = [](Outcomes outcomes) {
    return Outcomes{.pass = outcomes.fail, .fail = outcomes.pass};
  };
  switch (test.op) {
    case Op::kIsNull: return {.fail = true};
    case Op::kNotNull: return {.pass = true};
    case Op::kIn: return JudgeMembership(test.values);
    case Op::kNotIn: return negate(JudgeMembership(test.values));
    case Op::kLess: return JudgeLess(test.values.front());
    case Op::kGreaterOrEqual: return negate(JudgeLess(test.values.front()));
    case Op::kLessOrEqual: return JudgeLessOrEqual(test.values.front());
    case Op::kGreater: return negate(JudgeLessOrEqual(test.values.front()));
    case Op::kMeetsBox: return JudgeBox(test.values);
    default: return {.pass = true, .fail = true};
  }
}

ColumnDomain::Outcomes ColumnDomain::JudgeBox(const std::vector<Value>& edges) const {
  const auto edge = [&](std::size_t i) { return std::get<double>(edges.at(i)); };
  return {.pass = !box_ || box_->MayMeet({edge(0), edge(1), edge(2), edge(3)}, type_), .fail = true};
}

ColumnDomain::Outcomes ColumnDomain::JudgeMembership(const std::vector<Value>& values) const {
  for (const Value& value : values) {
    if (!IsOfType(value, type_)) return {.pass = true, .fail = true};
    if (MayHold(value)) return {.pass = true, .fail = !lower_ || CompareToUpper(*lower_) < 0};
  }
  return {.fail = true};
}

ColumnDomain::Outcomes ColumnDomain::JudgeLess(const Value& limit) const {
  if (!IsOfType(limit, type_)) return {.pass = true, .fail = true};
  return {.pass = !lower_ || Compare(*lower_, limit) < 0, .fail = CompareToUpper(limit) <= 0};
}

ColumnDomain::Outcomes ColumnDomain::JudgeLessOrEqual(const Value& limit) const {
  if (!IsOfType(limit, type_)) return {.pass = true, .fail = true};
  return {.pass = !lower_ || Compare(*lower_, limit) <= 0, .fail = CompareToUpper(limit) < 0};
}

}  // namespace lochan
