#include "engine/duck/types.h"

#include <fmt/format.h>

#include "duckdb/common/types/geometry_crs.hpp"
#include "duckdb/common/types/uuid.hpp"
#include "engine/duck/own_types.h"
#include "lochan/error.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr int kMaxDecimalDigits = 38;
constexpr int kUnsignedLongDigits = 20;
constexpr std::size_t kUuidBytes = 16;

Int128 ToInt128(duckdb::hugeint_t value) { return (static_cast<Int128>(value.upper) << 64) | value.lower; }

duckdb::hugeint_t ToHugeint(Int128 value) {
  return {static_cast<std::int64_t>(value >> 64), static_cast<std::uint64_t>(value)};
}

duckdb::Value DecimalValue(Int128 unscaled, const Type& type) {
  const auto precision = static_cast<std::uint8_t>(type.precision);
  const auto scale = static_cast<std::uint8_t>(type.scale);
  if (ToDuckType(type).InternalType() == duckdb::PhysicalType::INT128) {
    return duckdb::Value::DECIMAL(ToHugeint(unscaled), precision, scale);
  }
  return duckdb::Value::DECIMAL(static_cast<std::int64_t>(unscaled), precision, scale);
}

duckdb::Value Relabel(duckdb::Value value, const LogicalType& alias) {
  value.Reinterpret(alias);
  return value;
}

Type StructOf(const LogicalType& type) {
  Type result{.kind = TypeKind::kStruct};
  for (const auto& [name, child] : duckdb::StructType::GetChildTypes(type)) {
    result.children.push_back(
        ToField(name.empty() ? fmt::format("col{}", result.children.size() + 1) : name, child));
  }
  return result;
}

Type MapOf(const LogicalType& type) {
  Field key = ToField("key", duckdb::MapType::KeyType(type));
  key.required = true;
  return {.kind = TypeKind::kMap, .children = {key, ToField("value", duckdb::MapType::ValueType(type))}};
}

Type ListOf(const LogicalType& element) {
  return {.kind = TypeKind::kList, .children = {ToField("element", element)}};
}

Type GeometryOf(const LogicalType& type) {
  const std::string crs = duckdb::GeoType::HasCRS(type) ? duckdb::GeoType::GetCRS(type).GetIdentifier() : "";
  return {.kind = TypeKind::kGeometry, .crs = crs == kDefaultCrs ? "" : crs};
}

std::optional<Type> NearestType(const LogicalType& type) {
  if (std::optional<Type> own = OwnType(type)) return own;
  using enum LogicalTypeId;
  switch (type.id()) {
    case BOOLEAN: return Type{TypeKind::kBoolean};
    case TINYINT: return Type{TypeKind::kByte};
    case UTINYINT:
    case SMALLINT: return Type{TypeKind::kShort};
    case SQLNULL:
    case USMALLINT:
    case INTEGER: return Type{TypeKind::kInt};
    case UINTEGER:
    case BIGINT: return Type{TypeKind::kLong};
    case UBIGINT: return Type{TypeKind::kDecimal, kUnsignedLongDigits};
    case HUGEINT:
    case UHUGEINT: return Type{TypeKind::kDecimal, kMaxDecimalDigits};
    case FLOAT: return Type{TypeKind::kFloat};
    case DOUBLE: return Type{TypeKind::kDouble};
    case DECIMAL:
      return Type{TypeKind::kDecimal, duckdb::DecimalType::GetWidth(type),
                  duckdb::DecimalType::GetScale(type)};
    case DATE: return Type{TypeKind::kDate};
    case TIME: return Type{TypeKind::kTime};
    case TIMESTAMP_SEC:
    case TIMESTAMP_MS:
    case TIMESTAMP: return Type{TypeKind::kTimestamp};
    case TIMESTAMP_TZ: return Type{TypeKind::kTimestampTz};
    case TIMESTAMP_NS: return Type{TypeKind::kTimestampNs};
    case VARIANT: return Type{TypeKind::kVariant};
    case GEOMETRY: return GeometryOf(type);
    case VARCHAR:
    case ENUM:
    case INTERVAL:
    case TIME_NS:
    case TIME_TZ:
    case BIT:
    case BIGNUM: return Type{TypeKind::kString};
    case UUID: return Type{TypeKind::kUuid};
    case BLOB: return Type{TypeKind::kBinary};
    case STRUCT: return StructOf(type);
    case LIST: return ListOf(duckdb::ListType::GetChildType(type));
    case ARRAY: return ListOf(duckdb::ArrayType::GetChildType(type));
    case MAP: return MapOf(type);
    default: return std::nullopt;
  }
}

template <typename Stored>
Stored At(const duckdb::Vector& flat, duckdb::idx_t row) {
  return duckdb::FlatVector::GetData<Stored>(flat)[row];
}

template <typename Stored>
Value IntegerAt(const duckdb::Vector& flat, duckdb::idx_t row) {
  if (flat.GetType().id() == LogicalTypeId::DECIMAL) return Int128{At<Stored>(flat, row)};
  return std::int64_t{At<Stored>(flat, row)};
}

}  // namespace

LogicalType ToDuckType(const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return LogicalType::BOOLEAN;
    case TypeKind::kByte: return LogicalType::TINYINT;
    case TypeKind::kShort: return LogicalType::SMALLINT;
    case TypeKind::kInt: return LogicalType::INTEGER;
    case TypeKind::kLong: return LogicalType::BIGINT;
    case TypeKind::kFloat: return LogicalType::FLOAT;
    case TypeKind::kDouble: return LogicalType::DOUBLE;
    case TypeKind::kDecimal: return LogicalType::DECIMAL(type.precision, type.scale);
    case TypeKind::kDate: return LogicalType::DATE;
    case TypeKind::kTime: return LogicalType::TIME;
    case TypeKind::kTimestamp: return LogicalType::TIMESTAMP;
    case TypeKind::kTimestampTz: return LogicalType::TIMESTAMP_TZ;
    case TypeKind::kTimestampNs: return LogicalType::TIMESTAMP_NS;
    case TypeKind::kTimestampTzNs: return ZonedNanosType();
    case TypeKind::kVariant: return VariantType();
    case TypeKind::kGeometry:
    case TypeKind::kGeography: return SpatialType(type);
    case TypeKind::kUnknown: return VoidType();
    case TypeKind::kString: return LogicalType::VARCHAR;
    case TypeKind::kUuid: return LogicalType::UUID;
    case TypeKind::kFixed:
    case TypeKind::kBinary: return LogicalType::BLOB;
    case TypeKind::kList: return LogicalType::LIST(ToDuckType(type.children[0].type));
    case TypeKind::kMap:
      return LogicalType::MAP(ToDuckType(type.children[0].type), ToDuckType(type.children[1].type));
    case TypeKind::kStruct: break;
  }
  duckdb::child_list_t<LogicalType> fields;
  for (const Field& field : type.children) fields.emplace_back(field.name, ToDuckType(field.type));
  return LogicalType::STRUCT(std::move(fields));
}

duckdb::vector<LogicalType> ToDuckTypes(const std::vector<Field>& fields) {
  duckdb::vector<LogicalType> types;
  for (const Field& field : fields) types.push_back(ToDuckType(field.type));
  return types;
}

Field ToField(const std::string& name, const LogicalType& type) {
  if (auto nearest = NearestType(type)) return {.name = name, .type = *std::move(nearest)};
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("{} has the type {}, which a table cannot hold",
                                                            DisplayName(name), type.ToString()),
                                        .next = "cast it to another type, such as STRING"});
}

bool IsMoment(const LogicalType& type) {
  return type.id() == LogicalTypeId::DATE || type.id() == LogicalTypeId::TIMESTAMP ||
         type.id() == LogicalTypeId::TIMESTAMP_TZ;
}

duckdb::Value ToDuckValue(const Value& value, const Type& type) {
  if (IsNull(value)) return duckdb::Value(ToDuckType(type));
  const auto bytes = [&] { return duckdb::const_data_ptr_cast(std::get<std::string>(value).data()); };
  switch (type.kind) {
    case TypeKind::kBoolean: return duckdb::Value::BOOLEAN(std::get<bool>(value));
    case TypeKind::kFloat: return duckdb::Value::FLOAT(static_cast<float>(std::get<double>(value)));
    case TypeKind::kDouble: return duckdb::Value::DOUBLE(std::get<double>(value));
    case TypeKind::kDecimal: return DecimalValue(std::get<Int128>(value), type);
    case TypeKind::kString: return {std::get<std::string>(value)};
    case TypeKind::kUuid: return duckdb::Value::UUID(duckdb::BaseUUID::FromBlob(bytes()));
    case TypeKind::kFixed:
    case TypeKind::kBinary: return duckdb::Value::BLOB(bytes(), std::get<std::string>(value).size());
    case TypeKind::kGeometry:
    case TypeKind::kGeography:
      return Relabel(ToDuckValue(value, {.kind = TypeKind::kBinary}), SpatialType(type));
    case TypeKind::kTimestampTzNs:
      return Relabel(ToDuckValue(value, {.kind = TypeKind::kTimestampNs}), ZonedNanosType());
    default: return duckdb::Value::Numeric(ToDuckType(type), std::get<std::int64_t>(value));
  }
}

Value ReadValue(const duckdb::Vector& flat, duckdb::idx_t row) {
  if (duckdb::FlatVector::IsNull(flat, row)) return {};
  using enum duckdb::PhysicalType;
  switch (flat.GetType().InternalType()) {
    case BOOL: return At<bool>(flat, row);
    case INT8: return IntegerAt<std::int8_t>(flat, row);
    case INT16: return IntegerAt<std::int16_t>(flat, row);
    case INT32: return IntegerAt<std::int32_t>(flat, row);
    case INT64: return IntegerAt<std::int64_t>(flat, row);
    case FLOAT: return double{At<float>(flat, row)};
    case DOUBLE: return At<double>(flat, row);
    case VARCHAR: return At<duckdb::string_t>(flat, row).GetString();
    default: break;
  }
  const auto wide = At<duckdb::hugeint_t>(flat, row);
  if (flat.GetType().id() == LogicalTypeId::DECIMAL) return ToInt128(wide);
  std::string uuid(kUuidBytes, '\0');
  duckdb::BaseUUID::ToBlob(wide, duckdb::data_ptr_cast(uuid.data()));
  return uuid;
}

Value FromDuckValue(const duckdb::Value& value) {
  duckdb::Vector vector(value.type(), 1);
  vector.SetValue(0, value);
  return ReadValue(vector, 0);
}

}  // namespace lochan::engine
