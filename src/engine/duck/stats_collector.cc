#include "engine/duck/stats_collector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

#include "duckdb/common/operator/comparison_operators.hpp"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

void Merge(ColumnStats& into, const ColumnStats& more) {
  if (more.lower && (!into.lower || Compare(*more.lower, *into.lower) < 0)) into.lower = more.lower;
  if (more.upper && (!into.upper || Compare(*more.upper, *into.upper) > 0)) into.upper = more.upper;
  into.value_count = into.value_count.value_or(0) + more.value_count.value_or(0);
  into.null_count = into.null_count.value_or(0) + more.null_count.value_or(0);
  if (into.nan_count) *into.nan_count += more.nan_count.value_or(0);
}

// A value's first eight bytes as a number, filled with zeros. If two of these differ, so do the values, and
// in the same way.
std::uint64_t LeadOf(const duckdb::string_t& value) {
  std::uint64_t lead = 0;
  std::memcpy(&lead, value.GetData(), sizeof lead);
  return __builtin_bswap64(lead);
}

// For values of which none is NULL or NaN. These loops have no branch that is hard to foresee.
template <typename Stored>
std::pair<Stored, Stored> RangeOf(std::span<const Stored> values) {
  std::pair range(values.front(), values.front());
  for (const Stored value : values) range = {std::min(range.first, value), std::max(range.second, value)};
  return range;
}

// Only the strings with the least or the greatest lead need all their bytes compared.
template <>
std::pair<duckdb::string_t, duckdb::string_t> RangeOf(std::span<const duckdb::string_t> values) {
  std::array<std::uint64_t, STANDARD_VECTOR_SIZE> leads;
  std::ranges::transform(values, leads.begin(), LeadOf);
  const auto best_with = [&](std::uint64_t lead, const auto& is_better) {
    std::array<std::uint16_t, STANDARD_VECTOR_SIZE> rows;
    std::size_t count = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      rows[count] = row;
      count += leads[row] == lead ? 1 : 0;
    }
    duckdb::string_t best = values[rows[0]];
    for (const std::uint16_t row : std::span(rows).first(count)) {
      if (values[row] != best && is_better(values[row], best)) best = values[row];
    }
    return best;
  };
  const auto [least, greatest] = RangeOf<std::uint64_t>(std::span(leads).first(values.size()));
  return {best_with(least, std::less()), best_with(greatest, std::greater())};
}

template <typename Stored>
ColumnStats Measure(const duckdb::Vector& values, idx_t count) {
  std::span<const Stored> ordinary(duckdb::FlatVector::GetData<Stored>(values), count);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(values);
  const idx_t present = validity.CountValid(count);
  std::array<Stored, STANDARD_VECTOR_SIZE> sifted;
  if (present < count || std::is_floating_point_v<Stored>) {
    std::size_t size = 0;
    for (idx_t row = 0; row < count; ++row) {
      bool is_ordinary = validity.RowIsValid(row);
      if constexpr (std::is_floating_point_v<Stored>) is_ordinary &= !std::isnan(ordinary[row]);
      if (is_ordinary) sifted[size++] = ordinary[row];
    }
    ordinary = std::span(sifted).first(size);
  }

  ColumnStats stats{
      .value_count = count, .null_count = count - present, .nan_count = present - ordinary.size()};
  if (!ordinary.empty()) {
    const auto [least, greatest] = RangeOf(ordinary);
    std::array<Stored, 2> ends = {least, greatest};
    const duckdb::Vector bounds(values.GetType(), duckdb::data_ptr_cast(ends.data()));
    stats.lower = ReadValue(bounds, 0);
    stats.upper = ReadValue(bounds, 1);
  }
  return stats;
}

ColumnStats MeasureAny(const duckdb::Vector& values, idx_t count) {
  using enum duckdb::PhysicalType;
  switch (values.GetType().InternalType()) {
    case BOOL: return Measure<bool>(values, count);
    case INT8: return Measure<std::int8_t>(values, count);
    case INT16: return Measure<std::int16_t>(values, count);
    case INT32: return Measure<std::int32_t>(values, count);
    case INT64: return Measure<std::int64_t>(values, count);
    case INT128: return Measure<duckdb::hugeint_t>(values, count);
    case FLOAT: return Measure<float>(values, count);
    case DOUBLE: return Measure<double>(values, count);
    default: return Measure<duckdb::string_t>(values, count);
  }
}

ColumnStats Count(const duckdb::Vector& values, idx_t count) {
  return {.value_count = count, .null_count = count - duckdb::FlatVector::Validity(values).CountValid(count)};
}

void Extend(spatial::Extent& extent, const duckdb::Vector& shapes, idx_t count) {
  for (idx_t row = 0; row < count; ++row) {
    if (duckdb::FlatVector::IsNull(shapes, row)) continue;
    const duckdb::string_t& wkb = duckdb::FlatVector::GetData<duckdb::string_t>(shapes)[row];
    extent.Add({wkb.GetData(), wkb.GetSize()});
  }
}

// Iceberg sorts -0.0 before 0.0, and SQL cannot tell us which of them we saw.
void WidenZero(std::optional<Value>& bound, double zero) {
  if (bound == Value(0.0)) bound = zero;
}

}  // namespace

StatsCollector::StatsCollector(const std::vector<Field>& columns) : columns_(columns) {
  ForEachLeaf(columns, [&](const Field& leaf) {
    leaves_.push_back({.field = leaf.id});
    if (leaf.type.IsFloatingPoint()) leaves_.back().nan_count = 0;
    if (leaf.type.IsSpatial()) extents_.emplace(leaf.id, leaf.type);
  });
}

void StatsCollector::Add(duckdb::DataChunk& chunk) {
  std::size_t leaf = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) AddField(columns_[i], chunk.data[i], chunk.size(), leaf);
}

// In DuckDB the fields of a NULL struct are NULL too.
void StatsCollector::AddField(const Field& field, duckdb::Vector& values, idx_t count, std::size_t& leaf) {
  if (!field.type.IsNested())
    Merge(leaves_[leaf++], field.type.IsOrdered() ? MeasureAny(values, count) : Count(values, count));
  if (field.type.IsSpatial()) Extend(extents_.at(field.id), values, count);
  if (field.type.kind != TypeKind::kStruct) return;
  const auto& parts = duckdb::StructVector::GetEntries(values);
  for (std::size_t i = 0; i < parts.size(); ++i) AddField(field.type.children[i], *parts[i], count, leaf);
}

void StatsCollector::Add(const StatsCollector& other) {
  for (std::size_t i = 0; i < leaves_.size(); ++i) Merge(leaves_[i], other.leaves_[i]);
  for (auto& [field, extent] : extents_) extent.Add(other.extents_.at(field));
}

std::vector<ColumnStats> StatsCollector::Finish() const {
  std::vector<ColumnStats> leaves = leaves_;
  for (ColumnStats& leaf : leaves) {
    WidenZero(leaf.lower, -0.0);
    WidenZero(leaf.upper, 0.0);
    const auto extent = extents_.find(leaf.field);
    if (const auto box = extent == extents_.end() ? std::nullopt : extent->second.ToBox()) {
      leaf.lower = Corner(box->xmin, box->ymin);
      leaf.upper = Corner(box->xmax, box->ymax);
    }
  }
  return leaves;
}

}  // namespace lochan::engine
