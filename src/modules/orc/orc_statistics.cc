#include "orc_statistics.h"

#include <limits>
#include <orc/Statistics.hh>

#include "orc_columns.h"

namespace lochan::datafile {
namespace {

template <typename Statistics, typename Convert>
void SetBounds(const orc::ColumnStatistics& any, ColumnStats& stats, const Convert& convert) {
  const auto* typed = dynamic_cast<const Statistics*>(&any);
  if (typed == nullptr || !typed->hasMinimum() || !typed->hasMaximum()) return;
  stats.lower = convert(typed->getMinimum());
  stats.upper = convert(typed->getMaximum());
}

// A bound has no trailing zeros.
std::optional<Value> Unscaled(const orc::Decimal& decimal, const Type& type) {
  if (decimal.scale < 0 || decimal.scale > type.scale) return std::nullopt;
  Int128 unscaled = ToInt128(decimal.value);
  for (int scale = decimal.scale; scale < type.scale; ++scale) {
    if (__builtin_mul_overflow(unscaled, 10, &unscaled)) return std::nullopt;
  }
  return unscaled;
}

// Writers round the milliseconds of a time before 1970 in different ways.
void SetTimestampBounds(const orc::ColumnStatistics& any, ColumnStats& stats) {
  constexpr std::int64_t kMaxMillis = std::numeric_limits<std::int64_t>::max() / 2000;
  const auto* times = dynamic_cast<const orc::TimestampColumnStatistics*>(&any);
  if (times == nullptr || !times->hasMinimum() || !times->hasMaximum()) return;
  const std::int64_t first = times->getMinimum();
  const std::int64_t last = times->getMaximum();
  if (first <= 0 || first > last || last > kMaxMillis) return;
  stats.lower = (first * 1000) + (times->getMinimumNanos() / 1000);
  stats.upper = (last * 1000) + (times->getMaximumNanos() / 1000);
}

void AddBounds(const orc::ColumnStatistics& any, const Type& type, ColumnStats& stats) {
  const auto integer = [](std::int64_t value) { return Value(value); };
  const auto same = [](const auto& value) { return Value(value); };
  switch (type.kind) {
    case TypeKind::kDate: return SetBounds<orc::DateColumnStatistics>(any, stats, integer);
    case TypeKind::kFloat:
    case TypeKind::kDouble: return SetBounds<orc::DoubleColumnStatistics>(any, stats, same);
    case TypeKind::kString: return SetBounds<orc::StringColumnStatistics>(any, stats, same);
    case TypeKind::kDecimal:
      return SetBounds<orc::DecimalColumnStatistics>(
          any, stats, [&](const orc::Decimal& bound) { return Unscaled(bound, type); });
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampTz: return SetTimestampBounds(any, stats);
    default: return SetBounds<orc::IntegerColumnStatistics>(any, stats, integer);
  }
}

}  // namespace

void AddOrcStatistics(const orc::Reader& reader, const orc::Type& parent, std::vector<FileColumn>& columns) {
  const std::uint64_t rows = reader.getNumberOfRows();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    FileColumn& column = columns[i];
    const orc::Type& type = *parent.getSubtype(i);
    if (column.type.kind == TypeKind::kStruct) AddOrcStatistics(reader, type, column.children);
    const auto found = reader.getColumnStatistics(static_cast<std::uint32_t>(type.getColumnId()));
    if (!found || found->getNumberOfValues() > rows) continue;
    column.stats.value_count = rows;
    column.stats.null_count = rows - found->getNumberOfValues();
    if (found->getNumberOfValues() > 0) AddBounds(*found, column.type, column.stats);
  }
}

}  // namespace lochan::datafile
