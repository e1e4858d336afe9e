#include "engine/duck/bloom_filters.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "codec/parquet_bloom.h"
#include "codec/parquet_pages.h"
#include "engine/duck/plain_values.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using parquet::BloomBuilder;
using Builders = std::map<FieldId, BloomBuilder>;

// Readers look for the bits of one zero and of one NaN, and SQL takes the others for equal to those.
template <typename Real>
void AddEqualNumbers(std::string_view value, BloomBuilder& builder) {
  Real number = 0;
  value.copy(reinterpret_cast<char*>(&number), sizeof number);
  if (number != 0 && !std::isnan(number)) return;
  const Real equal = number == 0 ? -number : std::numeric_limits<Real>::quiet_NaN();
  builder.Add({reinterpret_cast<const char*>(&equal), sizeof equal});
}

// Iceberg's Java reader looks for a wide decimal in as few bytes as its precision needs, whatever the file
// has.
void AddNarrowDecimal(std::string_view value, int precision, BloomBuilder& builder) {
  const auto needed = static_cast<std::size_t>(parquet::DecimalLength(precision));
  if (value.size() > sizeof(std::int64_t)) builder.Add(value.substr(value.size() - needed));
}

void AddValues(const Type& type, const duckdb::Vector& values, idx_t count, BloomBuilder& builder) {
  ForEachPlainValue(values, count, [&](std::string_view value) {
    builder.Add(value);
    if (type.kind == TypeKind::kFloat) AddEqualNumbers<float>(value, builder);
    if (type.kind == TypeKind::kDouble) AddEqualNumbers<double>(value, builder);
    if (type.kind == TypeKind::kDecimal) AddNarrowDecimal(value, type.precision, builder);
  });
}

void AddField(const Field& field, duckdb::Vector& values, idx_t count, Builders& builders);

void AddParts(const std::vector<Field>& fields, duckdb::Vector& structs, idx_t count, Builders& builders) {
  const auto& parts = duckdb::StructVector::GetEntries(structs);
  for (std::size_t i = 0; i < fields.size(); ++i) AddField(fields[i], *parts[i], count, builders);
}

void AddField(const Field& field, duckdb::Vector& values, idx_t count, Builders& builders) {
  using duckdb::ListVector;
  const Type& type = field.type;
  if (type.kind == TypeKind::kStruct) {
    AddParts(type.children, values, count, builders);
  } else if (type.kind == TypeKind::kMap) {
    AddParts(type.children, ListVector::GetEntry(values), ListVector::GetListSize(values), builders);
  } else if (type.kind == TypeKind::kList) {
    AddField(type.children[0], ListVector::GetEntry(values), ListVector::GetListSize(values), builders);
  } else if (type.kind != TypeKind::kBoolean && type.IsOrdered()) {
    if (const auto wanted = builders.find(field.id); wanted != builders.end())
      AddValues(type, values, count, wanted->second);
  }
}

}  // namespace

std::vector<PendingFilter> BuildBloomFilters(duckdb::ClientContext& context, const WriteLayout& layout,
                                             const duckdb::ColumnDataCollection& rows) {
  if (layout.bloom_filters.empty()) return {};
  Builders builders;
  for (const BloomFilter& filter : layout.bloom_filters) builders.try_emplace(filter.column);
  for (duckdb::DataChunk& chunk : rows.Chunks()) {
    for (std::size_t i = 0; i < layout.columns.size(); ++i)
      AddField(layout.columns[i], chunk.data[i], chunk.size(), builders);
  }
  std::vector<PendingFilter> filters;
  for (const auto& [column, rate, max_bytes] : layout.bloom_filters) {
    BloomBuilder& builder = builders[column];
    if (builder.IsEmpty()) continue;
    filters.emplace_back(column, SpillableBytes(duckdb::BufferManager::GetBufferManager(context),
                                                std::move(builder).Finish(rate, max_bytes)));
  }
  return filters;
}

}  // namespace lochan::engine
