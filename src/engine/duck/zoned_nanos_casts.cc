// Casts TIMESTAMPTZ_NS by way of TIMESTAMPTZ, which knows the session's zone, and carries the nanoseconds
// past.
#include "engine/duck/zoned_nanos_casts.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "engine/duck/own_type_functions.h"
#include "engine/duck/own_types.h"
#include "lochan/error.h"
#include "table/calendar.h"
#include "table/value.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kNanosPerSecond = kMicrosPerSecond * kNanosPerMicro;
constexpr std::size_t kWholeSecondsLength = std::string_view("2026-01-01 00:00:00").size();

bool IsFinite(std::int64_t ticks) { return ticks != kInfinity && ticks != -kInfinity; }
std::int64_t* Ticks(duckdb::Vector& flat) { return FlatVector::GetData<std::int64_t>(flat); }

// Rounds the source down to a multiple of `unit` nanoseconds. Returns what that took off.
std::vector<std::int64_t> Split(Casting& casting, std::int64_t unit, duckdb::Vector& micros) {
  std::vector<std::int64_t> rests(casting.count);
  for (idx_t row = 0; row < casting.count; ++row) {
    if (FlatVector::IsNull(casting.source, row)) {
      FlatVector::SetNull(micros, row, true);
      continue;
    }
    const std::int64_t nanos = Ticks(casting.source)[row];
    Ticks(micros)[row] = IsFinite(nanos) ? FloorDiv(nanos, unit) * (unit / kNanosPerMicro) : nanos;
    rests[row] = IsFinite(nanos) ? FloorMod(nanos, unit) : 0;
  }
  return rests;
}

void Join(Casting& casting, duckdb::Vector& micros, const std::vector<std::int64_t>& rests) {
  casting.ForEachRow([&](idx_t row) {
    if (FlatVector::IsNull(micros, row)) {
      FlatVector::SetNull(casting.result, row, true);
      return;
    }
    const std::int64_t whole = Ticks(micros)[row];
    const Int128 nanos = (Int128{whole} * kNanosPerMicro) + rests[row];
    if (IsFinite(whole) && (nanos >= kInfinity || nanos <= -kInfinity)) {
      throw Error(ErrorCode::kBadValue,
                  {.what = fmt::format("{} cannot be held in nanoseconds, which reach from 1677 to 2262",
                                       ToText(whole, {.kind = TypeKind::kTimestamp})),
                   .next = "cast the other value to TIMESTAMPTZ"});
    }
    Ticks(casting.result)[row] = IsFinite(whole) ? static_cast<std::int64_t>(nanos) : whole;
  });
}

// The seventh to ninth digits after the point.
std::int64_t NanosOfText(std::string_view text) {
  text.remove_prefix(std::min(text.find('.'), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789", 1));
  std::int64_t nanos = 0;
  for (std::size_t place = 7; place <= 9; ++place)
    nanos = (nanos * 10) + (place < text.size() ? text[place] - '0' : 0);
  return nanos;
}

void FromOther(Casting& casting) {
  const bool is_zoned = casting.result.GetType() == ZonedNanosType();
  duckdb::Vector micros(is_zoned ? LogicalTypeId::TIMESTAMP_TZ : LogicalTypeId::TIMESTAMP, casting.count);
  casting.Step(casting.source, micros);
  std::vector<std::int64_t> rests(casting.count);
  const bool is_text = casting.source.GetType().id() == LogicalTypeId::VARCHAR;
  for (idx_t row = 0; is_text && row < casting.count; ++row) {
    if (!FlatVector::IsNull(casting.source, row)) rests[row] = NanosOfText(BytesAt(casting.source, row));
  }
  Join(casting, micros, rests);
}

template <LogicalTypeId kFrom, LogicalTypeId kTo>
void ChangeZone(Casting& casting) {
  duckdb::Vector from(kFrom, casting.count);
  duckdb::Vector to(kTo, casting.count);
  const std::vector<std::int64_t> rests = Split(casting, kNanosPerMicro, from);
  casting.Step(from, to);
  Join(casting, to, rests);
}

void ToCoarser(Casting& casting) {
  duckdb::Vector micros(LogicalType::TIMESTAMP_TZ, casting.count);
  Split(casting, kNanosPerMicro, micros);
  casting.Step(micros, casting.result);
}

void ToWords(Casting& casting) {
  duckdb::Vector seconds(LogicalType::TIMESTAMP_TZ, casting.count);
  duckdb::Vector texts(LogicalType::VARCHAR, casting.count);
  const std::vector<std::int64_t> rests = Split(casting, kNanosPerSecond, seconds);
  casting.Step(seconds, texts);
  casting.ForEachRow([&](idx_t row) {
    std::string text(BytesAt(texts, row));
    const std::string fraction = fmt::format(".{:09}", rests[row]);
    if (rests[row] != 0) text.insert(kWholeSecondsLength, fraction, 0, fraction.find_last_not_of('0') + 1);
    SetBytes(casting.result, row, text);
  });
}

}  // namespace

bool KeepLiteralsNanoseconds(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::Expression>& value) {
  const bool is_zoned = value->return_type == LogicalType::TIMESTAMP_TZ;
  if (value->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST ||
      (!is_zoned && value->return_type != LogicalType::TIMESTAMP)) {
    return false;
  }
  auto& text = value->Cast<duckdb::BoundCastExpression>().child;
  if (value->Cast<duckdb::BoundCastExpression>().try_cast ||
      text->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT ||
      text->return_type != LogicalType::VARCHAR ||
      NanosOfText(text->Cast<duckdb::BoundConstantExpression>().value.ToString()) == 0) {
    return false;
  }
  value = duckdb::BoundCastExpression::AddCastToType(
      context, std::move(text), is_zoned ? ZonedNanosType() : LogicalType(LogicalType::TIMESTAMP_NS));
  return true;
}

void RegisterZonedNanosCasts(duckdb::ExtensionLoader& loader) {
  using enum LogicalTypeId;
  const LogicalType& zoned = ZonedNanosType();
  for (const LogicalTypeId other : {DATE, TIMESTAMP, TIMESTAMP_SEC, TIMESTAMP_MS, TIMESTAMP_TZ}) {
    RegisterCast<FromOther>(loader, other, zoned);
    // Functions that take an instant take this one too.
    RegisterCast<ToCoarser>(loader, zoned, other, other == TIMESTAMP_TZ ? 1 : -1);
  }
  RegisterCast<ToCoarser>(loader, zoned, TIME);
  RegisterCast<FromOther>(loader, TIMESTAMP_TZ, TIMESTAMP_NS);
  RegisterCast<FromOther>(loader, VARCHAR, zoned);
  RegisterCast<ToWords>(loader, zoned, VARCHAR);
  RegisterCast<ChangeZone<TIMESTAMP, TIMESTAMP_TZ>>(loader, TIMESTAMP_NS, zoned);
  RegisterCast<ChangeZone<TIMESTAMP_TZ, TIMESTAMP>>(loader, zoned, TIMESTAMP_NS);
  loader.AddFunctionOverload(
      duckdb::ScalarFunction("epoch_ns", {zoned}, LogicalType::BIGINT,
                             [](duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/,
                                duckdb::Vector& result) { result.Reinterpret(arguments.data[0]); }));
}

}  // namespace lochan::engine
