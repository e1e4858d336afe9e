#include "engine/duck/store_function.h"

#include <fmt/format.h>

#include <algorithm>

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "engine/duck/defaults.h"
#include "engine/duck/errors.h"
#include "engine/duck/own_types.h"
#include "engine/duck/types.h"
#include "engine/duck/zoned_nanos_casts.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::StructType;

constexpr std::size_t kMaxShownBytes = 200;
constexpr std::size_t kYearDigits = 4;

std::optional<LogicalType> Reshape(const LogicalType& from, const LogicalType& to);

// Fields are matched by name if the column has all of the value's, and else by position, as in Spark, if none
// match.
std::optional<LogicalType> ReshapeStruct(const LogicalType& from, const LogicalType& to) {
  duckdb::child_list_t<LogicalType> fields = StructType::GetChildTypes(from);
  const auto& targets = StructType::GetChildTypes(to);
  const auto namesake = [&](const auto& field) {
    return std::ranges::find_if(
        targets, [&](const auto& t) { return duckdb::StringUtil::CIEquals(t.first, field.first); });
  };
  const auto named =
      std::ranges::count_if(fields, [&](const auto& field) { return namesake(field) != targets.end(); });
  const bool by_name = named == std::ssize(fields);
  if (!by_name && (named > 0 || fields.size() != targets.size())) return std::nullopt;

  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto type = Reshape(fields[i].second, by_name ? namesake(fields[i])->second : targets[i].second);
    if (!type) return std::nullopt;
    fields[i] = {by_name ? fields[i].first : "", *type};
  }
  return LogicalType::STRUCT(std::move(fields));
}

// `from`, with no names in the structs that are to be cast by position, and no nanoseconds that `to`
// would lose. Nullopt if it is the wrong type for `to`.
std::optional<LogicalType> Reshape(const LogicalType& from, const LogicalType& to) {
  using enum LogicalTypeId;
  if (from.id() == SQLNULL || from.id() == VARCHAR || from == VoidType()) return from;
  if (from == VariantType() || to == VariantType()) return from;
  // DuckDB's own, which a plain Parquet file gives, has a cast to ours only once it has no reference system.
  if (from.id() == GEOMETRY && ToField({}, from).type == OwnType(to)) return LogicalType::GEOMETRY();
  if (from.id() == TIMESTAMP_NS && IsMoment(to)) return from == ZonedNanosType() ? TIMESTAMP_TZ : TIMESTAMP;
  if (from.id() == STRUCT && to.id() == STRUCT) return ReshapeStruct(from, to);
  if (from.id() == MAP && to.id() == MAP) {
    const auto key = Reshape(duckdb::MapType::KeyType(from), duckdb::MapType::KeyType(to));
    const auto value = Reshape(duckdb::MapType::ValueType(from), duckdb::MapType::ValueType(to));
    return key && value ? std::optional(LogicalType::MAP(*key, *value)) : std::nullopt;
  }
  if ((from.id() == LIST || from.id() == ARRAY) && to.id() == LIST) {
    const auto element = Reshape(
        from.id() == LIST ? duckdb::ListType::GetChildType(from) : duckdb::ArrayType::GetChildType(from),
        duckdb::ListType::GetChildType(to));
    return element ? std::optional(LogicalType::LIST(*element)) : std::nullopt;
  }
  if (from.IsNested() || to.IsNested()) return std::nullopt;
  const bool loses_meaning = to.id() != VARCHAR && ((from.id() == BOOLEAN) != (to.id() == BOOLEAN) ||
                                                    (from.id() == TIME) != (to.id() == TIME));
  return loses_meaning ? std::nullopt : std::optional(from);
}

// DuckDB reads '03/02/26' as a day in the year 3, and ignores what follows a date.
bool AreIsoMoments(duckdb::ClientContext& context, duckdb::Vector& texts, duckdb::idx_t count) {
  duckdb::UnifiedVectorFormat format;
  texts.ToUnifiedFormat(count, format);
  for (duckdb::idx_t row = 0; row < count; ++row) {
    const duckdb::idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index)) continue;
    const duckdb::string_t& stored = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format)[index];
    std::string_view text(stored.GetData(), stored.GetSize());
    text.remove_prefix(std::min(text.find_first_not_of(" -"), text.size()));
    if (text.find_first_not_of("0123456789") < kYearDigits) return false;
  }
  duckdb::Vector instants(LogicalType::TIMESTAMP_TZ, count);
  std::string reason;
  return duckdb::VectorOperations::TryCast(context, texts, instants, count, &reason) && reason.empty();
}

struct StoreCast final : duckdb::FunctionData {
  StoreCast(std::string name, LogicalType value_type, LogicalType column_type,
            std::vector<InnerDefault> inner)
      : column(std::move(name)),
        from(std::move(value_type)),
        to(std::move(column_type)),
        shape(Reshape(from, to)),
        defaults(std::move(inner)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<StoreCast>(column, from, to, defaults);
  }
  bool Equals(const FunctionData& other) const override {
    const auto& that = other.Cast<StoreCast>();
    return column == that.column && from == that.from && to == that.to && defaults == that.defaults;
  }

  // False if any of the values does not fit.
  bool TryStore(duckdb::ClientContext& context, duckdb::Vector& values, duckdb::Vector& stored,
                duckdb::idx_t count) const {
    if (!shape) {
      stored.Reference(duckdb::Value(to));
      return !duckdb::VectorOperations::HasNotNull(values, count);
    }
    duckdb::Vector reshaped(*shape, count);
    std::string reason;
    // Only a strict cast refuses '1.5' as an integer.
    const bool strict =
        duckdb::TypeVisitor::Contains(from, LogicalTypeId::VARCHAR) &&
        duckdb::TypeVisitor::Contains(to, [](const LogicalType& type) { return type.IsIntegral(); });
    if (!duckdb::VectorOperations::TryCast(context, values, reshaped, count, &reason) ||
        !duckdb::VectorOperations::TryCast(context, reshaped, stored, count, &reason, strict) ||
        !reason.empty()) {
      return false;
    }
    for (const InnerDefault& inner : defaults) inner.Fill(*shape, stored, count);
    if (to.id() == LogicalTypeId::MAP &&
        duckdb::MapVector::CheckMapValidity(stored, count) != duckdb::MapInvalidReason::VALID) {
      return false;
    }
    if (from.id() == LogicalTypeId::VARCHAR && (IsMoment(to) || to.id() == LogicalTypeId::TIMESTAMP_NS))
      return AreIsoMoments(context, values, count);
    return !HasNanoseconds() || KeepsNanoseconds(context, values, reshaped, count);
  }

  bool HasNanoseconds() const { return duckdb::TypeVisitor::Contains(from, LogicalTypeId::TIMESTAMP_NS); }

  bool KeepsNanoseconds(duckdb::ClientContext& context, duckdb::Vector& values, duckdb::Vector& reshaped,
                        duckdb::idx_t count) const {
    duckdb::Vector restored(from, count);
    duckdb::VectorOperations::Cast(context, reshaped, restored, count);
    duckdb::SelectionVector changed(count);
    return duckdb::VectorOperations::DistinctFrom(values, restored, nullptr, count, &changed, nullptr) == 0;
  }

  Error Misfit(duckdb::ClientContext& context, const duckdb::Value& value) const {
    std::string shown = (OwnType(from) ? value.CastAs(context, LogicalType::VARCHAR) : value).ToString();
    if (shown.size() > kMaxShownBytes) {
      std::size_t end = kMaxShownBytes;
      while ((static_cast<unsigned char>(shown[end]) & 0xc0) == 0x80) --end;
      shown = shown.substr(0, end) + "...";
    }
    if (from.id() == LogicalTypeId::VARCHAR) shown = "'" + shown + "'";
    return {
        ErrorCode::kBadValue,
        {.what = fmt::format("column {} is {} and cannot hold {}", DisplayName(column),
                             TypeName(ToField(column, to).type), shown),
         .next = shape && !HasNanoseconds() && !OwnType(from)
                     ? "correct the value, or leave its row out"
                     : fmt::format("the value is {}: convert it, with CAST for example", from.ToString())}};
  }

  std::string column;
  LogicalType from;
  LogicalType to;
  std::optional<LogicalType> shape;
  std::vector<InnerDefault> defaults;
};

void Store(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& cast = state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<StoreCast>();
  duckdb::ClientContext& context = state.GetContext();
  if (cast.TryStore(context, arguments.data[0], result, arguments.size())) return;
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
    const duckdb::Value value = arguments.GetValue(0, row);
    duckdb::Vector one(value);
    duckdb::Vector stored(cast.to);
    if (!cast.TryStore(context, one, stored, 1)) ThrowThroughDuckDb(cast.Misfit(context, value));
  }
  throw duckdb::InternalException("a cast failed for a vector but for none of its values");
}

// The arguments after the third, as InnerDefaults writes them.
std::vector<InnerDefault> TakeInnerDefaults(
    duckdb::ClientContext& context, const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const auto constant = [&](std::size_t i) {
    if (!arguments[i]->IsFoldable()) throw duckdb::BinderException("a default must be a constant");
    return duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i]);
  };
  std::vector<InnerDefault> defaults;
  for (std::size_t i = 3; i + 1 < arguments.size(); i += 2) {
    InnerDefault& inner = defaults.emplace_back(InnerDefault{.value = constant(i + 1)});
    const duckdb::Value places = constant(i).DefaultCastAs(LogicalType::LIST(LogicalType::UBIGINT));
    if (places.IsNull()) throw duckdb::BinderException("a default must have a place");
    for (const duckdb::Value& place : duckdb::ListValue::GetChildren(places))
      inner.places.push_back(place.IsNull() ? 0 : place.GetValue<std::uint64_t>());
  }
  return defaults;
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(
    duckdb::ClientContext& context, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  if (!arguments[1]->IsFoldable()) throw duckdb::BinderException("the column's name must be a constant");
  function.SetReturnType(arguments[2]->return_type);
  if (arguments[2]->return_type.id() == LogicalTypeId::TIMESTAMP_NS)
    KeepLiteralsNanoseconds(context, arguments[0]);
  // As in Spark, an integer column takes the whole part of a number. DuckDB's casts round, and not all the
  // same way.
  if (const LogicalType& from = arguments[0]->return_type;
      arguments[2]->return_type.IsIntegral() && from.IsNumeric() && !from.IsIntegral()) {
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> number;
    number.push_back(std::move(arguments[0]));
    duckdb::ErrorData error;
    arguments[0] =
        duckdb::FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, "trunc", std::move(number), error);
    if (!arguments[0]) error.Throw();
  }
  return duckdb::make_uniq<StoreCast>(
      duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[1]).ToString(),
      arguments[0]->return_type, arguments[2]->return_type, TakeInnerDefaults(context, arguments));
}

// A value that has the column's type already costs nothing.
duckdb::unique_ptr<duckdb::Expression> SkipIfSameType(duckdb::FunctionBindExpressionInput& input) {
  const auto& cast = input.bind_data->Cast<StoreCast>();
  return cast.from == cast.to ? std::move(input.children[0]) : nullptr;
}

}  // namespace

void RegisterStoreFunction(duckdb::DatabaseInstance& database) {
  duckdb::ScalarFunction store("lochan_store", {LogicalType::ANY, LogicalType::VARCHAR, LogicalType::ANY},
                               LogicalType::ANY, Store, Bind);
  store.varargs = LogicalType::ANY;
  store.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  store.SetBindExpressionCallback(SkipIfSameType);
  store.SetFallible();
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(store));
}

}  // namespace lochan::engine
