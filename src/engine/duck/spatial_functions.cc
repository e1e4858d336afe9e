// The ST_ functions, and the casts of GEOMETRY and GEOGRAPHY.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/text.h"
#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/common/error_data.hpp"
#include "duckdb/common/types/geometry.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/own_type_functions.h"
#include "engine/duck/own_types.h"
#include "engine/duck/types.h"
#include "engine/spatial/figure.h"
#include "engine/spatial/sphere.h"
#include "table/box.h"

namespace lochan::engine {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using duckdb::string_t;
using duckdb::Vector;
using spatial::Figure;
using spatial::Shape;
using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;
using BindResult = duckdb::unique_ptr<duckdb::FunctionData>;

Type TypeOf(const Vector& shapes) { return OwnType(shapes.GetType()).value(); }
string_t& At(Vector& flat, idx_t row) { return FlatVector::GetData<string_t>(flat)[row]; }

// DuckDB's parser stops at the end of a shape, whatever follows.
bool EndsWithShape(std::string_view wkt) {
  wkt = wkt.substr(0, wkt.find_last_not_of(" \t\r\n") + 1);
  const std::size_t empty = ToLower(wkt.substr(0, wkt.find('('))).find("empty");
  if (empty != std::string::npos) return empty + std::string_view("empty").size() == wkt.size();
  int depth = 0;
  for (std::size_t i = 0; i < wkt.size(); ++i) {
    if (wkt[i] == '(') ++depth;
    if (wkt[i] == ')' && --depth == 0) return i + 1 == wkt.size();
  }
  return false;
}

// From WKT, or from WKB in any byte order.
Shape SetShape(Vector& source, Vector& result, idx_t row) {
  const bool is_text = source.GetType().id() == LogicalTypeId::VARCHAR;
  try {
    if (!is_text) {
      duckdb::Geometry::FromBinary(At(source, row), At(result, row), result, true);
    } else if (duckdb::Geometry::FromString(At(source, row), At(result, row), result, true) &&
               !EndsWithShape(BytesAt(source, row))) {
      throw duckdb::InvalidInputException("text follows its end");
    }
  } catch (const duckdb::Exception& failure) {
    throw Error(ErrorCode::kBadValue, {.what = fmt::format("a value is not {}: {}", is_text ? "WKT" : "WKB",
                                                           duckdb::ErrorData(failure).RawMessage())});
  }
  return Shape::Read(BytesAt(result, row));
}

void SetValidShape(Vector& source, Vector& result, TypeKind kind, idx_t row) {
  const Shape shape = SetShape(source, result, row);
  shape.RequireWellFormed();
  if (kind == TypeKind::kGeography) spatial::RequireOnEarth(shape);
}

// Data files are read through this cast, so it takes whatever another engine may have stored.
void FromBytes(Casting& casting) {
  casting.ForEachRow([&](idx_t row) { SetShape(casting.source, casting.result, row); });
}

void FromOther(Casting& casting) {
  const Type type = TypeOf(casting.result);
  const std::optional<Type> from = OwnType(casting.source.GetType());
  // Between the two kinds only the edges change their meaning. Within one, nothing may.
  const bool differs = from && casting.source.GetType().HasExtensionInfo() &&
                       casting.result.GetType().HasExtensionInfo() &&
                       (from->crs != type.crs || from->kind == type.kind);
  casting.ForEachRow([&](idx_t row) {
    if (differs) {
      throw Error(ErrorCode::kBadValue,
                  {.what = fmt::format("{} cannot be cast to {}", TypeName(*from), TypeName(type)),
                   .next = "if its coordinates are right as they are, use ST_SetSRID"});
    }
    SetValidShape(casting.source, casting.result, type.kind, row);
  });
}

void ToWkt(Casting& casting) {
  casting.ForEachRow([&](idx_t row) {
    At(casting.result, row) = duckdb::Geometry::ToString(casting.result, At(casting.source, row));
  });
}

template <TypeKind kKind>
void Construct(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  ForEachRow(arguments, result, [&](idx_t row) { SetValidShape(arguments.data[0], result, kKind, row); });
}

void AsText(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  ForEachRow(arguments, result, [&](idx_t row) {
    At(result, row) = duckdb::Geometry::ToString(result, At(arguments.data[0], row));
  });
}

void SameBytes(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  result.Reinterpret(arguments.data[0]);
}

double NumberAt(const Vector& flat, idx_t row) { return FlatVector::GetData<double>(flat)[row]; }

void MakePoint(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  ForEachRow(arguments, result, [&](idx_t row) {
    SetBytes(
        result, row,
        std::get<std::string>(Corner(NumberAt(arguments.data[0], row), NumberAt(arguments.data[1], row))));
  });
}

template <double spatial::Point::* kCoordinate>
void Coordinate(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  ForEachRow(arguments, result, [&](idx_t row) {
    const Shape shape = Shape::Read(BytesAt(arguments.data[0], row));
    if (shape.IsEmpty()) {
      FlatVector::SetNull(result, row, true);
    } else if (shape.Vertices().size() == 1) {
      FlatVector::GetData<double>(result)[row] = shape.Vertices().front().*kCoordinate;
    } else {
      throw Error(ErrorCode::kBadValue, {.what = "ST_X and ST_Y take a point"});
    }
  });
}

void SetAnswer(Vector& result, idx_t row, bool answer) { FlatVector::GetData<bool>(result)[row] = answer; }

void SetAnswer(Vector& result, idx_t row, std::optional<double> answer) {
  FlatVector::GetData<double>(result)[row] = answer.value_or(0);
  if (!answer) FlatVector::SetNull(result, row, true);
}

// Prepares the shape that stays the same, and asks it `kOfFirst` or `kOfSecond` by which of the two that is.
template <auto kOfFirst, auto kOfSecond>
void Relate(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  const bool holds_second = arguments.data[1].GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  const Vector& held = arguments.data[holds_second ? 1 : 0];
  const Vector& others = arguments.data[holds_second ? 0 : 1];
  const Type type = TypeOf(held.GetType().HasExtensionInfo() ? held : others);
  std::unique_ptr<Figure> figure;
  std::string_view shape;
  ForEachRow(arguments, result, [&](idx_t row) {
    if (!figure) figure = spatial::MakeFigure(type);
    if (const std::string_view next = BytesAt(held, row); next.data() != shape.data() && next != shape) {
      figure->Become(next);
      shape = next;
    }
    SetAnswer(result, row, std::invoke(holds_second ? kOfSecond : kOfFirst, *figure, BytesAt(others, row)));
  });
}

// The parameters of type ANY are shapes, all of one type. WKT and NULL take that of the others.
BindResult BindShapes(duckdb::ClientContext& context, ScalarFunction& function, Arguments& arguments) {
  std::optional<LogicalType> common;
  for (idx_t i = 0; i < arguments.size() && function.arguments[i].id() == LogicalTypeId::ANY; ++i) {
    if (arguments[i]->return_type.id() ==
        LogicalTypeId::GEOMETRY) {  // DuckDB's own, from a plain Parquet file.
      const LogicalType ours = ToDuckType(ToField({}, arguments[i]->return_type).type);
      for (const LogicalType& step : {LogicalType::GEOMETRY(), ours}) {
        arguments[i] = duckdb::BoundCastExpression::AddCastToType(context, std::move(arguments[i]), step);
      }
    }
    const LogicalType& type = arguments[i]->return_type;
    if (type.id() == LogicalTypeId::VARCHAR || type.id() == LogicalTypeId::SQLNULL) continue;
    if (!OwnType(type).value_or(Type{}).IsSpatial()) {
      throw duckdb::BinderException("%s takes GEOMETRY or GEOGRAPHY, not %s", function.name, type.ToString());
    }
    if (common && *common != type) {
      throw duckdb::BinderException("%s cannot compare %s with %s", function.name,
                                    TypeName(ToField({}, *common).type), TypeName(ToField({}, type).type));
    }
    if (!common || type.HasExtensionInfo()) common = type;
  }
  std::ranges::replace(function.arguments, LogicalType(LogicalType::ANY),
                       common.value_or(AnySpatialType(TypeKind::kGeometry)));
  return nullptr;
}

// The second argument is the result's reference system.
BindResult BindCrs(duckdb::ClientContext& context, ScalarFunction& function, Arguments& arguments) {
  if (!arguments[1]->IsFoldable()) {
    throw duckdb::BinderException("%s takes its reference system as a constant", function.name);
  }
  const bool relabels = function.GetReturnType().id() == LogicalTypeId::ANY;
  if (relabels) {
    function.arguments[1] = arguments[1]->return_type;
    BindShapes(context, function, arguments);
  }
  Type type = OwnType(relabels ? function.arguments[0] : function.GetReturnType()).value();
  type.crs = ReadCrs(duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[1]));
  function.SetReturnType(SpatialType(type));
  return nullptr;
}

// In place of any function that DuckDB has by the name.
void Define(duckdb::ExtensionLoader& loader, const std::string& name,
            const duckdb::vector<ScalarFunction>& overloads) {
  duckdb::ScalarFunctionSet set(name);
  for (ScalarFunction overload : overloads) {
    overload.name = name;
    overload.SetFallible();
    set.AddFunction(std::move(overload));
  }
  if (loader.TryGetFunction(name)) {
    loader.GetFunction(name).functions = std::move(set);
  } else {
    loader.RegisterFunction(std::move(set));
  }
}

template <TypeKind kKind>
void DefineKind(duckdb::ExtensionLoader& loader, std::string_view prefix) {
  const LogicalType type = AnySpatialType(kKind);
  for (const auto& [source, suffix] :
       {std::pair(LogicalTypeId::VARCHAR, "fromtext"), std::pair(LogicalTypeId::BLOB, "fromwkb")}) {
    Define(loader, fmt::format("{}{}", prefix, suffix),
           {ScalarFunction({source}, type, Construct<kKind>),
            ScalarFunction({source, LogicalType::ANY}, type, Construct<kKind>, BindCrs)});
  }
  RegisterCast<FromBytes>(loader, LogicalType::BLOB, type);
  RegisterCast<FromBytes>(loader, LogicalType::GEOMETRY(), type);
  RegisterCast<FromOther>(loader, LogicalType::VARCHAR, type);
  for (const TypeKind from : {TypeKind::kGeometry, TypeKind::kGeography}) {
    RegisterCast<FromOther>(loader, AnySpatialType(from), type, from == kKind ? 0 : -1);
  }
  RegisterCast<ToWkt>(loader, type, LogicalType::VARCHAR);
  loader.RegisterCastFunction(type, LogicalType::BLOB,
                              duckdb::BoundCastInfo(duckdb::DefaultCasts::ReinterpretCast));
}

}  // namespace

std::string ReadCrs(const duckdb::Value& given) {
  const std::string text = given.ToString();
  // Iceberg's type names have no way to quote.
  if (given.IsNull() || text.empty() || text.find_first_of(",()'") != std::string::npos ||
      (given.type().IsIntegral() && (text.starts_with('-') || text == "0"))) {
    throw duckdb::BinderException("%s is not a reference system: write one like 3857 or 'EPSG:3857'",
                                  given.ToSQLString());
  }
  if (given.type().IsIntegral()) return text == "4326" ? "" : "EPSG:" + text;
  return EqualsIgnoreCase(text, kDefaultCrs) ? "" : text;
}

void RegisterSpatialFunctions(duckdb::ExtensionLoader& loader) {
  DefineKind<TypeKind::kGeometry>(loader, "st_geom");
  DefineKind<TypeKind::kGeography>(loader, "st_geog");
  const LogicalType shape = LogicalType::ANY;
  const LogicalType number = LogicalType::DOUBLE;
  const auto of_one = [&](const char* name, const LogicalType& result,
                          const duckdb::scalar_function_t& work) {
    Define(loader, name, {ScalarFunction({shape}, result, work, BindShapes)});
  };
  const auto of_two = [&](const char* name, const LogicalType& result,
                          const duckdb::scalar_function_t& work) {
    Define(loader, name, {ScalarFunction({shape, shape}, result, work, BindShapes)});
  };
  of_one("st_astext", LogicalType::VARCHAR, AsText);
  of_one("st_aswkt", LogicalType::VARCHAR, AsText);
  of_one("st_asbinary", LogicalType::BLOB, SameBytes);
  of_one("st_aswkb", LogicalType::BLOB, SameBytes);
  of_one("st_x", number, Coordinate<&spatial::Point::x>);
  of_one("st_y", number, Coordinate<&spatial::Point::y>);
  of_two("st_intersects", LogicalType::BOOLEAN, Relate<&Figure::Intersects, &Figure::Intersects>);
  of_two("st_contains", LogicalType::BOOLEAN, Relate<&Figure::Contains, &Figure::IsWithin>);
  of_two("st_within", LogicalType::BOOLEAN, Relate<&Figure::IsWithin, &Figure::Contains>);
  of_two("st_distance", number, Relate<&Figure::Distance, &Figure::Distance>);
  Define(loader, "st_point",
         {ScalarFunction({number, number}, AnySpatialType(TypeKind::kGeometry), MakePoint)});
  Define(loader, "st_setsrid", {ScalarFunction({shape, LogicalType::ANY}, shape, SameBytes, BindCrs)});
}

}  // namespace lochan::engine
