#include "engine/duck/flat_encoder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "codec/parquet_fields.h"
#include "codec/parquet_pages.h"
#include "engine/duck/text_copy.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::PhysicalType;
using parquet::PlainColumn;

constexpr int kDefaultZstdLevel = 3;
constexpr int kMaxLongDigits = 18;
constexpr std::size_t kMaxBoundBytes = 256;

// DuckDB holds a value of these as Parquet stores it, or as a shorter integer.
bool IsPlain(const Field& column) {
  using enum TypeKind;
  constexpr std::array kPlain = {kBoolean, kByte, kShort,     kInt,         kLong,   kFloat, kDouble,
                                 kDate,    kTime, kTimestamp, kTimestampTz, kString, kBinary};
  return column.type.kind == kDecimal ? column.type.precision <= kMaxLongDigits
                                      : std::ranges::count(kPlain, column.type.kind) > 0;
}

std::size_t WidthOf(PhysicalType type) {
  if (type == PhysicalType::VARCHAR || type == PhysicalType::BOOL) return type == PhysicalType::BOOL ? 1 : 0;
  return std::max<std::size_t>(duckdb::GetTypeIdSize(type), sizeof(std::int32_t));
}

template <typename Held, typename Stored = Held>
void AppendFixed(const duckdb::Vector& values, idx_t count, std::string& out) {
  const auto* held = duckdb::FlatVector::GetDataUnsafe<Held>(values);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(values);
  if (std::is_same_v<Held, Stored> && validity.AllValid()) {
    out.append(reinterpret_cast<const char*>(held), count * sizeof(Held));
    return;
  }
  std::array<Stored, STANDARD_VECTOR_SIZE> stored;
  std::size_t size = 0;
  for (idx_t row = 0; row < count; ++row) {
    if (validity.RowIsValid(row)) stored[size++] = held[row];  // NOLINT(bugprone-signed-char-misuse)
  }
  out.append(reinterpret_cast<const char*>(stored.data()), size * sizeof(Stored));
}

void AppendBytes(duckdb::Vector& values, idx_t count, std::string& out) {
  duckdb::UnifiedVectorFormat texts;
  values.ToUnifiedFormat(count, texts);
  const std::size_t start = out.size();
  out.resize(start + (count * sizeof(std::uint32_t)) + TextBytes(texts, count) + kCopySlack);
  char* next = &out[start];
  for (idx_t row = 0; row < count; ++row) {
    if (!texts.validity.RowIsValid(row)) continue;
    const duckdb::string_t& text = duckdb::FlatVector::GetData<duckdb::string_t>(values)[row];
    const std::uint32_t size = text.GetSize();
    std::memcpy(next, &size, sizeof size);
    next = CopyText(text, next + sizeof size);
  }
  out.resize(next - out.data());
}

void Append(duckdb::Vector& values, idx_t count, PlainColumn& column) {
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(values);
  const std::size_t start = column.defined.size();
  column.defined.resize(start + count, 1);
  for (idx_t row = 0; row < count && !validity.AllValid(); ++row)
    column.defined[start + row] = validity.RowIsValid(row);
  switch (values.GetType().InternalType()) {
    case PhysicalType::VARCHAR: return AppendBytes(values, count, column.values);
    case PhysicalType::BOOL: return AppendFixed<std::uint8_t>(values, count, column.values);
    case PhysicalType::INT8: return AppendFixed<std::int8_t, std::int32_t>(values, count, column.values);
    case PhysicalType::INT16: return AppendFixed<std::int16_t, std::int32_t>(values, count, column.values);
    case PhysicalType::INT32: return AppendFixed<std::int32_t>(values, count, column.values);
    case PhysicalType::FLOAT: return AppendFixed<float>(values, count, column.values);
    case PhysicalType::DOUBLE: return AppendFixed<double>(values, count, column.values);
    default: return AppendFixed<std::int64_t>(values, count, column.values);
  }
}

// In the plain encoding, with no length before it.
std::string BoundOf(const Value& value, std::size_t width) {
  const auto first_bytes = [&](auto number) {
    return std::string(reinterpret_cast<const char*>(&number), width);
  };
  if (const auto* real = std::get_if<double>(&value))
    return width == sizeof(float) ? first_bytes(static_cast<float>(*real)) : first_bytes(*real);
  if (const auto* unscaled = std::get_if<Int128>(&value)) return first_bytes(*unscaled);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return first_bytes(*integer);
  if (const auto* flag = std::get_if<bool>(&value)) return first_bytes(std::int64_t{*flag});
  return std::get<std::string>(value);
}

// A reader would skip a NaN that lies outside the bounds, so there are none beside one.
thrift::Struct StatisticsOf(const ColumnStats& stats, const PlainColumn& column) {
  thrift::Struct statistics;
  statistics.SetI64(parquet::kStatisticsNullCount, stats.null_count.value_or(0));
  if (!stats.lower || !stats.upper || stats.nan_count.value_or(0) > 0) return statistics;
  const auto stored = [&](const Value& value) {
    const std::string bound = BoundOf(value, column.width);
    return column.decimal_length ? parquet::ShortenDecimals(bound, column.width, *column.decimal_length)
                                 : bound;
  };
  const std::string lower = stored(*stats.lower);
  const std::string upper = stored(*stats.upper);
  if (std::max(lower.size(), upper.size()) > kMaxBoundBytes) return statistics;
  return statistics.SetString(parquet::kStatisticsMin, lower)
      .SetString(parquet::kStatisticsMax, upper)
      .SetBool(parquet::kStatisticsMinIsExact, true)
      .SetBool(parquet::kStatisticsMaxIsExact, true);
}

}  // namespace

std::optional<FlatEncoder> FlatEncoder::For(const WriteLayout& layout, StoredForm::Decimals decimals) {
  if (!std::ranges::all_of(layout.columns, IsPlain)) return std::nullopt;
  if (layout.compression == "uncompressed") return FlatEncoder({}, decimals);
  if (layout.compression == "snappy") return FlatEncoder({Compression::kSnappy}, decimals);
  if (layout.compression != "zstd") return std::nullopt;
  return FlatEncoder({Compression::kZstd, layout.compression_level.value_or(kDefaultZstdLevel)}, decimals);
}

void FlatEncoder::Encode(const duckdb::ColumnDataCollection& rows, std::span<const ColumnStats> stats,
                         std::vector<parquet::EncodedChunk>& chunks) const {
  PlainColumn column;
  // Room for any one column, so that it is neither moved nor given back between them.
  column.values.reserve(rows.SizeInBytes());
  for (duckdb::column_t i = 0; i < stats.size(); ++i) {
    const duckdb::LogicalType& type = rows.Types()[i];
    column.width = WidthOf(type.InternalType());
    column.decimal_length.reset();
    if (decimals_ == StoredForm::Decimals::kPacked && type.id() == duckdb::LogicalTypeId::DECIMAL)
      column.decimal_length = parquet::DecimalLength(duckdb::DecimalType::GetWidth(type));
    column.values.clear();
    column.defined.clear();
    for (duckdb::DataChunk& chunk : rows.Chunks({i})) Append(chunk.data[0], chunk.size(), column);
    chunks.push_back(parquet::EncodeChunk(column, codec_));
    chunks.back().metadata.SetChild(parquet::kColumnStatistics, StatisticsOf(stats[i], column));
  }
}

parquet::EncodedChunk FlatEncoder::EncodeConstant(const std::string& text, std::size_t rows) const {
  parquet::EncodedChunk chunk = parquet::EncodeConstant(text, rows, codec_);
  chunk.metadata.SetChild(parquet::kColumnStatistics, StatisticsOf({.lower = text, .upper = text}, {}));
  return chunk;
}

}  // namespace lochan::engine
