#include "engine/duck/variant_values.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "engine/duck/own_type_functions.h"
#include "engine/duck/own_types.h"
#include "engine/duck/types.h"
#include "engine/variant/json.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::StructType;

constexpr std::size_t kMaxShownBytes = 200;

std::string JsonOf(const variant::View& value) {
  std::string json;
  variant::AppendJson(value, json);
  return json;
}

Error Misfit(const variant::View& value, const LogicalType& type) {
  const std::string json = JsonOf(value);
  return {ErrorCode::kBadValue,
          {.what = fmt::format("a VARIANT that holds {} cannot be cast to {}",
                               json.size() > kMaxShownBytes ? "a long value" : json, type.ToString()),
           .next = "use try_variant_get or TRY_CAST to get NULL"}};
}

void AddParts(duckdb::ClientContext& context, const duckdb::Value& value, variant::Builder& builder) {
  const LogicalType& type = value.type();
  if (type.id() == LogicalTypeId::STRUCT) {
    builder.BeginObject();
    const auto& fields = duckdb::StructValue::GetChildren(value);
    for (idx_t i = 0; i < fields.size(); ++i) {
      builder.Field(StructType::IsUnnamed(type) ? fmt::format("col{}", i + 1)
                                                : StructType::GetChildName(type, i));
      AddToVariant(context, fields[i], builder);
    }
  } else if (type.id() == LogicalTypeId::MAP) {
    builder.BeginObject();
    for (const duckdb::Value& entry : duckdb::MapValue::GetChildren(value)) {
      const auto& pair = duckdb::StructValue::GetChildren(entry);
      builder.Field(duckdb::StringValue::Get(pair[0].CastAs(context, LogicalType::VARCHAR)));
      AddToVariant(context, pair[1], builder);
    }
  } else {
    builder.BeginArray();
    for (const duckdb::Value& element : type.id() == LogicalTypeId::LIST
                                            ? duckdb::ListValue::GetChildren(value)
                                            : duckdb::ArrayValue::GetChildren(value)) {
      builder.Element();
      AddToVariant(context, element, builder);
    }
  }
  builder.End();
}

void DropFraction(variant::Scalar& scalar) {
  if (auto* real = std::get_if<double>(&scalar.value)) *real = std::trunc(*real);
  for (; scalar.type.scale > 0; --scalar.type.scale) std::get<Int128>(scalar.value) /= 10;
}

duckdb::Value Convert(duckdb::ClientContext& context, const variant::View& value, const LogicalType& type);

duckdb::Value ConvertParts(duckdb::ClientContext& context, const variant::View& value,
                           const LogicalType& type) {
  duckdb::vector<duckdb::Value> parts;
  if (value.IsObject() && type.id() == LogicalTypeId::STRUCT) {
    for (const auto& [name, field_type] : StructType::GetChildTypes(type)) {
      const std::optional<variant::View> field = value.Field(name);
      parts.push_back(field ? Convert(context, *field, field_type) : duckdb::Value(field_type));
    }
    return duckdb::Value::STRUCT(type, std::move(parts));
  }
  if (value.IsArray() && type.id() == LogicalTypeId::LIST) {
    const LogicalType& element_type = duckdb::ListType::GetChildType(type);
    value.ForEachPart([&](std::string_view /*name*/, const variant::View& element) {
      parts.push_back(Convert(context, element, element_type));
    });
    return duckdb::Value::LIST(element_type, std::move(parts));
  }
  if (!value.IsObject() || type.id() != LogicalTypeId::MAP ||
      duckdb::MapType::KeyType(type) != LogicalType::VARCHAR) {
    throw Misfit(value, type);
  }
  duckdb::vector<duckdb::Value> names;
  value.ForEachPart([&](std::string_view name, const variant::View& field) {
    names.emplace_back(std::string(name));
    parts.push_back(Convert(context, field, duckdb::MapType::ValueType(type)));
  });
  return duckdb::Value::MAP(LogicalType::VARCHAR, duckdb::MapType::ValueType(type), std::move(names),
                            std::move(parts));
}

duckdb::Value Convert(duckdb::ClientContext& context, const variant::View& value, const LogicalType& type) {
  if (type == VariantType()) {
    variant::Builder copy;
    copy.AddCopy(value);
    return duckdb::Value::STRUCT(
        type, {duckdb::Value::BLOB_RAW(copy.Metadata()), duckdb::Value::BLOB_RAW(copy.Bytes())});
  }
  if (type.IsJSONType()) return {JsonOf(value)};
  if (value.IsNull()) return duckdb::Value(type);
  const bool has_parts = value.IsObject() || value.IsArray();
  if (has_parts && type.id() == LogicalTypeId::VARCHAR) return {JsonOf(value)};
  if (has_parts || type.IsNested()) return ConvertParts(context, value, type);

  variant::Scalar scalar = value.AsScalar();
  if (type.id() == LogicalTypeId::VARCHAR && scalar.type.kind == TypeKind::kDecimal) return {JsonOf(value)};
  if (type.IsIntegral()) DropFraction(scalar);
  duckdb::Value converted;
  std::string reason;
  const bool is_strict = type.IsIntegral();  // Or '1.5' would be an integer.
  if (!ToDuckValue(scalar.value, scalar.type).TryCastAs(context, type, converted, &reason, is_strict) ||
      converted.IsNull()) {
    throw Misfit(value, type);
  }
  return converted;
}

// The commonest casts, with no duckdb::Value in between.
bool SetDirectly(const variant::View& value, duckdb::Vector& result, idx_t row) {
  const LogicalType& type = result.GetType();
  if (value.IsObject() || value.IsArray() || type.HasAlias()) return false;
  if (const auto text = value.AsString()) {
    if (type.id() == LogicalTypeId::VARCHAR) SetBytes(result, row, *text);
    return type.id() == LogicalTypeId::VARCHAR;
  }
  const variant::Scalar scalar = value.AsScalar();
  if (scalar.type.kind != TypeKind::kLong) return false;
  const auto integer = std::get<std::int64_t>(scalar.value);
  if (type.id() == LogicalTypeId::BIGINT) {
    FlatVector::GetData<std::int64_t>(result)[row] = integer;
  } else if (type.id() == LogicalTypeId::INTEGER && std::in_range<std::int32_t>(integer)) {
    FlatVector::GetData<std::int32_t>(result)[row] = static_cast<std::int32_t>(integer);
  } else if (type.id() == LogicalTypeId::DOUBLE) {
    FlatVector::GetData<double>(result)[row] = static_cast<double>(integer);
  } else {
    return false;
  }
  return true;
}

}  // namespace

variant::View VariantAt(const duckdb::Vector& variants, idx_t row) {
  const auto& parts = duckdb::StructVector::GetEntries(variants);
  if (FlatVector::IsNull(*parts[0], row) || FlatVector::IsNull(*parts[1], row))
    throw variant::Damaged("a part is NULL");
  return {BytesAt(*parts[0], row), BytesAt(*parts[1], row)};
}

void SetVariant(duckdb::Vector& variants, idx_t row, const variant::Builder& built) {
  const auto& parts = duckdb::StructVector::GetEntries(variants);
  SetBytes(*parts[0], row, built.Metadata());
  SetBytes(*parts[1], row, built.Bytes());
}

void AddToVariant(duckdb::ClientContext& context, const duckdb::Value& value, variant::Builder& builder) {
  const LogicalType& type = value.type();
  if (value.IsNull()) {
    builder.AddNull();
  } else if (type == VariantType()) {
    const auto& parts = duckdb::StructValue::GetChildren(value);
    builder.AddCopy({duckdb::StringValue::Get(parts[0]), duckdb::StringValue::Get(parts[1])});
  } else if (type.IsJSONType() || type.id() == LogicalTypeId::VARIANT) {
    variant::AddJson(duckdb::StringValue::Get(value.CastAs(context, LogicalType::JSON())), builder);
  } else if (const Type nearest = ToField("a value", type).type; nearest.IsNested()) {
    AddParts(context, value, builder);
  } else {
    builder.AddScalar(FromDuckValue(value.CastAs(context, ToDuckType(nearest))), nearest);
  }
}

void SetFromVariant(duckdb::ClientContext& context, const variant::View& value, duckdb::Vector& result,
                    idx_t row) {
  if (SetDirectly(value, result, row)) return;
  if (result.GetType() == VariantType()) {
    variant::Builder copy;
    copy.AddCopy(value);
    SetVariant(result, row, copy);
  } else {
    result.SetValue(row, Convert(context, value, result.GetType()));
  }
}

}  // namespace lochan::engine
