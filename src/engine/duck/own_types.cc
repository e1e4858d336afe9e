#include "engine/duck/own_types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/common/extension_type_info.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/planner/extension_callback.hpp"
#include "engine/duck/box_tests.h"
#include "engine/duck/own_type_functions.h"
#include "engine/duck/zoned_nanos_casts.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;

constexpr std::array<std::string_view, 5> kEdges = {"spherical", "vincenty", "thomas", "andoyer", "karney"};

constexpr std::array kOwnKinds = {TypeKind::kVariant, TypeKind::kTimestampTzNs, TypeKind::kGeometry,
                                  TypeKind::kGeography, TypeKind::kUnknown};

LogicalType Aliased(LogicalType type, TypeKind kind) {
  // When it copies a plan, DuckDB takes a BLOB that is called GEOMETRY, in capitals, for its own type.
  type.SetAlias(kind == TypeKind::kGeometry ? "Geometry" : TypeName({.kind = kind}));
  return type;
}

template <TypeKind kKind>
LogicalType BindSpatialType(duckdb::BindLogicalTypeInput& input) {
  if (input.modifiers.empty()) return AnySpatialType(kKind);
  if (input.modifiers.size() > (kKind == TypeKind::kGeography ? 2 : 1)) {
    throw duckdb::BinderException("write GEOMETRY('EPSG:3857'), or GEOGRAPHY('OGC:CRS84', 'spherical')");
  }
  Type type{.kind = kKind, .crs = ReadCrs(input.modifiers[0].GetValue())};
  if (input.modifiers.size() > 1) type.edges = ToLower(input.modifiers[1].GetValue().ToString());
  if (input.modifiers.size() > 1 && std::ranges::find(kEdges, type.edges) == kEdges.end()) {
    throw duckdb::BinderException("the edges of a GEOGRAPHY are one of %s",
                                  fmt::to_string(fmt::join(kEdges, ", ")));
  }
  return SpatialType(type);
}

// A type is looked up first in the session's temporary catalog, which makes DuckDB's own only if it has none
// by the name.
class TypeNames final : public duckdb::ExtensionCallback {
 public:
  void OnConnectionOpened(duckdb::ClientContext& context) override {
    const auto define = [&](const LogicalType& type, duckdb::bind_logical_type_function_t bind = nullptr) {
      duckdb::CreateTypeInfo info(type.GetAlias(), type, bind);
      info.temporary = true;
      duckdb::ClientData::Get(context).temporary_objects->GetCatalog().CreateType(
          duckdb::CatalogTransaction::GetSystemTransaction(*context.db), info);
    };
    define(VariantType());
    define(ZonedNanosType());
    define(VoidType());
    define(AnySpatialType(TypeKind::kGeometry), BindSpatialType<TypeKind::kGeometry>);
    define(AnySpatialType(TypeKind::kGeography), BindSpatialType<TypeKind::kGeography>);
  }
};

}  // namespace

const LogicalType& VariantType() {
  static const LogicalType kType =
      Aliased(LogicalType::STRUCT({{"metadata", LogicalType::BLOB}, {"value", LogicalType::BLOB}}),
              TypeKind::kVariant);
  return kType;
}

const LogicalType& ZonedNanosType() {
  static const LogicalType kType = Aliased(LogicalType::TIMESTAMP_NS, TypeKind::kTimestampTzNs);
  return kType;
}

const LogicalType& VoidType() {
  static const LogicalType kType = Aliased(LogicalType::INTEGER, TypeKind::kUnknown);
  return kType;
}

LogicalType AnySpatialType(TypeKind kind) { return Aliased(LogicalType::BLOB, kind); }

LogicalType SpatialType(const Type& type) {
  auto info = duckdb::make_uniq<duckdb::ExtensionTypeInfo>();
  const auto add = [&](std::string_view given, std::string_view usual) {
    auto& modifier = info->modifiers.emplace_back(duckdb::Value(std::string(given.empty() ? usual : given)));
    modifier.label = modifier.value.ToSQLString();
  };
  add(type.crs, kDefaultCrs);
  if (type.kind == TypeKind::kGeography) add(type.edges, kDefaultEdges);
  LogicalType spatial = AnySpatialType(type.kind);
  spatial.SetExtensionInfo(std::move(info));
  return spatial;
}

std::optional<Type> OwnType(const LogicalType& type) {
  if (!type.HasAlias()) return std::nullopt;
  const auto modifier = [&](std::size_t i, std::string_view usual) {
    if (!type.HasExtensionInfo() || i >= type.GetExtensionInfo()->modifiers.size()) return std::string();
    const std::string text = type.GetExtensionInfo()->modifiers[i].value.ToString();
    return text == usual ? std::string() : text;
  };
  const std::string alias = type.GetAlias();
  for (const TypeKind kind : kOwnKinds) {
    if (!EqualsIgnoreCase(alias, TypeName({.kind = kind}))) continue;
    return Type{.kind = kind, .crs = modifier(0, kDefaultCrs), .edges = modifier(1, kDefaultEdges)};
  }
  return std::nullopt;
}

bool HasOwnTypes(const std::vector<Field>& fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return std::ranges::find(kOwnKinds, field.type.kind) != kOwnKinds.end() ||
           HasOwnTypes(field.type.children);
  });
}

void RegisterOwnTypes(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "lochan");
  duckdb::ExtensionCallback::Register(duckdb::DBConfig::GetConfig(database),
                                      duckdb::make_shared_ptr<TypeNames>());
  loader.RegisterCastFunction(VoidType(), LogicalType::INTEGER,
                              duckdb::BoundCastInfo(duckdb::DefaultCasts::ReinterpretCast), 1);
  RegisterZonedNanosCasts(loader);
  RegisterVariantFunctions(loader);
  RegisterSpatialFunctions(loader);
  RegisterBoxTest(loader);
  RegisterOwnTypeGuards(loader);
}

}  // namespace lochan::engine
