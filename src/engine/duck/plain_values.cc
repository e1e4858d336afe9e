#include "engine/duck/plain_values.h"

#include <array>
#include <cstdint>

#include "duckdb/common/bswap.hpp"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using Visit = std::function<void(std::string_view)>;

template <typename Fixed>
std::string_view BytesOf(const Fixed& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename Stored, typename Use>
void ForEachValid(const duckdb::Vector& flat, idx_t count, const Use& use) {
  const auto* data = duckdb::FlatVector::GetData<Stored>(flat);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(flat);
  for (idx_t row = 0; row < count; ++row) {
    if (validity.RowIsValid(row)) use(data[row]);
  }
}

template <typename Stored, typename Encoded = Stored>
void VisitFixed(const duckdb::Vector& flat, idx_t count, const Visit& visit) {
  ForEachValid<Stored>(flat, count, [&](Encoded value) { visit(BytesOf(value)); });
}

// Decimals and UUIDs have their most significant byte first. DuckDB holds a UUID with its top bit flipped.
void VisitWide(const duckdb::Vector& flat, idx_t count, const Visit& visit) {
  const std::uint64_t flip = flat.GetType().id() == duckdb::LogicalTypeId::UUID ? std::uint64_t{1} << 63 : 0;
  ForEachValid<duckdb::hugeint_t>(flat, count, [&](const duckdb::hugeint_t& value) {
    const std::uint64_t upper = static_cast<std::uint64_t>(value.upper) ^ flip;
    visit(BytesOf(std::array{duckdb::BSwap(upper), duckdb::BSwap(value.lower)}));
  });
}

void VisitStrings(const duckdb::Vector& flat, idx_t count, const Visit& visit) {
  ForEachValid<duckdb::string_t>(
      flat, count, [&](const duckdb::string_t& text) { visit({text.GetData(), text.GetSize()}); });
}

}  // namespace

void ForEachPlainValue(const duckdb::Vector& flat, idx_t count, const Visit& visit) {
  using enum duckdb::PhysicalType;
  switch (flat.GetType().InternalType()) {
    case BOOL: VisitFixed<bool>(flat, count, visit); break;
    case INT8: VisitFixed<std::int8_t, std::int32_t>(flat, count, visit); break;
    case INT16: VisitFixed<std::int16_t, std::int32_t>(flat, count, visit); break;
    case INT32: VisitFixed<std::int32_t>(flat, count, visit); break;
    case INT64: VisitFixed<std::int64_t>(flat, count, visit); break;
    case FLOAT: VisitFixed<float>(flat, count, visit); break;
    case DOUBLE: VisitFixed<double>(flat, count, visit); break;
    case INT128: VisitWide(flat, count, visit); break;
    case VARCHAR: VisitStrings(flat, count, visit); break;
    default: throw duckdb::InternalException("a nested value has no plain encoding");
  }
}

}  // namespace lochan::engine
