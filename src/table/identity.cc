#include "table/identity.h"

#include <fmt/format.h>

#include <limits>

#include "lochan/error.h"

namespace lochan {
namespace {

// The values are start + k * step. Gives the least k whose value is not before `value`.
Int128 StepsTo(const Identity& identity, Int128 value) {
  const int sign = identity.step < 0 ? -1 : 1;
  const Int128 distance = (value - identity.start) * sign;
  const Int128 stride = Int128{identity.step} * sign;
  return distance <= 0 ? 0 : (distance + stride - 1) / stride;
}

// Another writer may have left a mark that is before the start, or between two values.
Int128 NextStep(const Identity& identity) {
  return identity.last ? StepsTo(identity, Int128{*identity.last} + (identity.step < 0 ? -1 : 1)) : 0;
}

std::int64_t ValueAt(const std::string& column, const Identity& identity, Int128 steps) {
  using Limits = std::numeric_limits<std::int64_t>;
  const Int128 value = identity.start + steps * identity.step;
  if (value >= Limits::min() && value <= Limits::max()) return static_cast<std::int64_t>(value);
  throw Error(ErrorCode::kLimit,
              {.what = fmt::format("the identity column {} overflows BIGINT", DisplayName(column)),
               .next = "copy the rows to a table with another START WITH or INCREMENT BY"});
}

void RequireStep(const std::string& column, const Identity& identity) {
  if (identity.step != 0) return;
  throw Error(ErrorCode::kCorrupt,
              {.what = fmt::format("the identity column {} has a step of 0", DisplayName(column))});
}

}  // namespace

std::int64_t Counter::Take(std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  RequireStep(column_, identity_);
  const Int128 first = NextStep(identity_);
  identity_.last = ValueAt(column_, identity_, first + count - 1);
  return ValueAt(column_, identity_, first);
}

Identity Counter::Now() const {
  const std::scoped_lock lock(mutex_);
  return identity_;
}

void CountPast(Field& column, std::int64_t value) {
  Identity& identity = column.rules.identity.value();
  RequireStep(column.name, identity);
  if (identity.step < 0 ? value > identity.start : value < identity.start) return;
  const Int128 steps = StepsTo(identity, value);
  if (steps >= NextStep(identity)) identity.last = ValueAt(column.name, identity, steps);
}

void KeepCounters(const Schema& present, Schema& restored) {
  for (Field& column : restored.columns) {
    for (const Field& now : present.columns) {
      if (now.StoredName() == column.StoredName() && column.rules.identity && now.rules.identity &&
          now.rules.identity->last)
        CountPast(column, *now.rules.identity->last);
    }
  }
}

Schema WithoutCounts(Schema schema) {
  for (Field& column : schema.columns) {
    if (column.rules.identity) column.rules.identity->last.reset();
  }
  return schema;
}

}  // namespace lochan
