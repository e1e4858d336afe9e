#include "engine/duck/decoded_columns.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "base/utf8.h"
#include "duckdb/common/types/uuid.hpp"
#include "engine/duck/types.h"
#include "table/calendar.h"

namespace lochan::engine {
namespace {

using datafile::ColumnValues;
using datafile::FileColumn;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::Vector;

constexpr std::size_t kUuidBytes = 16;

[[noreturn]] void RefuseValue(const FileColumn& column) {
  throw std::range_error(DisplayName(column.name) + " holds a value that its type does not have");
}

// Sets each row that is not NULL to `make(i)`, where `i` counts those rows.
template <typename Stored, typename Make>
void Spread(const ColumnValues& values, Vector& vector, const Make& make) {
  auto* data = duckdb::FlatVector::GetData<Stored>(vector);
  std::size_t next = 0;
  for (idx_t row = 0; row < values.is_present.size(); ++row)
    data[row] = values.is_present[row] != 0 ? make(next++) : Stored{};
}

template <typename Stored, typename Wide>
void SpreadNumbers(const FileColumn& column, const ColumnValues& values, const std::vector<Wide>& numbers,
                   Vector& vector) {
  Spread<Stored>(values, vector, [&](std::size_t i) {
    const auto number = static_cast<Stored>(numbers[i]);
    if (std::is_integral_v<Stored> && static_cast<Wide>(number) != numbers[i]) RefuseValue(column);
    return number;
  });
}

template <typename Wide>
void SpreadIntegers(const FileColumn& column, const ColumnValues& values, const std::vector<Wide>& numbers,
                    Vector& vector) {
  using enum duckdb::PhysicalType;
  switch (vector.GetType().InternalType()) {
    case BOOL: return SpreadNumbers<bool>(column, values, numbers, vector);
    case INT8: return SpreadNumbers<std::int8_t>(column, values, numbers, vector);
    case INT16: return SpreadNumbers<std::int16_t>(column, values, numbers, vector);
    case INT32: return SpreadNumbers<std::int32_t>(column, values, numbers, vector);
    case INT64: return SpreadNumbers<std::int64_t>(column, values, numbers, vector);
    default:
      return Spread<duckdb::hugeint_t>(values, vector, [&](std::size_t i) {
        return duckdb::hugeint_t(static_cast<std::int64_t>(Int128{numbers[i]} >> 64),
                                 static_cast<std::uint64_t>(numbers[i]));
      });
  }
}

template <typename Wide>
void CheckRange(const FileColumn& column, const std::vector<Wide>& numbers, Wide lowest, Wide highest) {
  if (std::ranges::any_of(numbers, [&](Wide number) { return number < lowest || number > highest; }))
    RefuseValue(column);
}

void FillDecimals(const FileColumn& column, const ColumnValues& values, Vector& vector) {
  Int128 limit = 1;
  for (int digit = 0; digit < column.type.precision; ++digit) limit *= 10;
  CheckRange(column, values.decimals, 1 - limit, limit - 1);
  SpreadIntegers(column, values, values.decimals, vector);
}

std::size_t StartOf(const ColumnValues& values, std::size_t i) { return i == 0 ? 0 : values.ends[i - 1]; }

std::string_view BytesAt(const ColumnValues& values, std::size_t i) {
  return {values.bytes.data() + StartOf(values, i), values.ends[i] - StartOf(values, i)};
}

void FillBytes(const ColumnValues& values, Vector& vector) {
  Spread<duckdb::string_t>(values, vector, [&](std::size_t i) {
    const std::string_view bytes = BytesAt(values, i);
    return duckdb::StringVector::AddStringOrBlob(vector, bytes.data(), bytes.size());
  });
}

// All of the text is checked at once, so no value may end inside a character.
void CheckText(const FileColumn& column, const ColumnValues& values) {
  const auto splits_character = [&](std::size_t end) { return (values.bytes[end] & 0xc0) == 0x80; };
  if (!IsUtf8(values.bytes) || std::ranges::any_of(values.ends, splits_character))
    throw std::range_error(DisplayName(column.name) + " holds text that is not UTF-8");
}

void FillUuids(const FileColumn& column, const ColumnValues& values, Vector& vector) {
  Spread<duckdb::hugeint_t>(values, vector, [&](std::size_t i) {
    const std::string_view bytes = BytesAt(values, i);
    if (bytes.size() != kUuidBytes) RefuseValue(column);
    return duckdb::BaseUUID::FromBlob(duckdb::const_data_ptr_cast(&bytes.front()));
  });
}

void FillFields(const FileColumn& column, const ColumnValues& values, Vector& vector) {
  const auto& fields = duckdb::StructVector::GetEntries(vector);
  for (std::size_t i = 0; i < fields.size(); ++i)
    FillVector(column.children[i], values.children[i], *fields[i]);
}

void FillLists(const FileColumn& column, const ColumnValues& values, Vector& vector) {
  Spread<duckdb::list_entry_t>(values, vector, [&](std::size_t i) {
    return duckdb::list_entry_t(StartOf(values, i), values.ends[i] - StartOf(values, i));
  });
  const ColumnValues& first = values.children.front();
  duckdb::ListVector::Reserve(vector, first.is_present.size());
  duckdb::ListVector::SetListSize(vector, first.is_present.size());
  Vector& items = duckdb::ListVector::GetEntry(vector);
  if (column.type.kind == TypeKind::kList) return FillVector(column.children.front(), first, items);
  if (std::ranges::find(first.is_present, 0) != first.is_present.end()) RefuseValue(column);
  FillFields(column, values, items);
}

}  // namespace

duckdb::MultiFileColumnDefinition ToDuckColumn(const FileColumn& column) {
  duckdb::MultiFileColumnDefinition result(column.name, LogicalType::INTEGER);
  if (column.id) result.identifier = duckdb::Value::INTEGER(static_cast<std::int32_t>(*column.id));
  if (!column.type.IsNested()) {
    if (column.type.kind != TypeKind::kUnknown) result.type = ToDuckType(column.type);
    return result;
  }

  duckdb::child_list_t<LogicalType> fields;
  for (const FileColumn& child : column.children) {
    result.children.push_back(ToDuckColumn(child));
    if (column.type.kind == TypeKind::kMap) result.children.back().name = fields.empty() ? "key" : "value";
    fields.emplace_back(result.children.back().name, result.children.back().type);
  }
  if (column.type.kind == TypeKind::kStruct) {
    result.type = LogicalType::STRUCT(std::move(fields));
  } else if (column.type.kind == TypeKind::kList) {
    result.type = LogicalType::LIST(fields[0].second);
  } else {
    result.type = LogicalType::MAP(fields[0].second, fields[1].second);
    duckdb::MultiFileColumnDefinition entry("key_value", LogicalType::STRUCT(std::move(fields)));
    entry.children = std::exchange(result.children, {});
    result.children.push_back(entry);
  }
  return result;
}

void FillVector(const FileColumn& column, const ColumnValues& values, Vector& vector) {
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(vector);
  for (idx_t row = 0; row < values.is_present.size(); ++row) {
    if (values.is_present[row] == 0) validity.SetInvalid(row);
  }
  switch (column.type.kind) {
    case TypeKind::kFloat: return SpreadNumbers<float>(column, values, values.reals, vector);
    case TypeKind::kDouble: return SpreadNumbers<double>(column, values, values.reals, vector);
    case TypeKind::kDecimal: return FillDecimals(column, values, vector);
    case TypeKind::kString: CheckText(column, values); [[fallthrough]];
    case TypeKind::kFixed:
    case TypeKind::kBinary: return FillBytes(values, vector);
    case TypeKind::kUuid: return FillUuids(column, values, vector);
    case TypeKind::kStruct: return FillFields(column, values, vector);
    case TypeKind::kList:
    case TypeKind::kMap: return FillLists(column, values, vector);
    case TypeKind::kTime:
      CheckRange<std::int64_t>(column, values.integers, 0, kMicrosPerDay);
      [[fallthrough]];
    default: return SpreadIntegers(column, values, values.integers, vector);
  }
}

}  // namespace lochan::engine
