#include "engine/duck/own_type_guards.h"

#include <utility>

#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_comparison_join.hpp"
#include "duckdb/planner/operator/logical_distinct.hpp"
#include "duckdb/planner/operator/logical_order.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/own_type_functions.h"
#include "engine/duck/own_types.h"

namespace lochan::engine {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalOperatorType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using Arguments = duckdb::vector<duckdb::unique_ptr<Expression>>;
using BindResult = duckdb::unique_ptr<duckdb::FunctionData>;

bool HasOwnType(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type,
                                       [](const LogicalType& part) { return OwnType(part).has_value(); });
}

// With JSON for variants, and text for the others.
LogicalType Portable(const LogicalType& type) {
  if (!HasOwnType(type) || type == VoidType()) return type;
  if (OwnType(type)) return type == VariantType() ? LogicalType::JSON() : LogicalType::VARCHAR;
  switch (type.id()) {
    case LogicalTypeId::LIST: return LogicalType::LIST(Portable(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::ARRAY: return LogicalType::LIST(Portable(duckdb::ArrayType::GetChildType(type)));
    case LogicalTypeId::MAP:
      return LogicalType::MAP(Portable(duckdb::MapType::KeyType(type)),
                              Portable(duckdb::MapType::ValueType(type)));
    case LogicalTypeId::STRUCT: {
      duckdb::child_list_t<LogicalType> fields = duckdb::StructType::GetChildTypes(type);
      for (auto& field : fields) field.second = Portable(field.second);
      return LogicalType::STRUCT(std::move(fields));
    }
    default: return LogicalType::VARCHAR;
  }
}

struct OriginalBind final : duckdb::ScalarFunctionInfo {
  explicit OriginalBind(duckdb::bind_scalar_function_t callback) : bind(callback) {}
  duckdb::bind_scalar_function_t bind;
};

BindResult BindPortably(duckdb::ClientContext& context, ScalarFunction& function, Arguments& arguments) {
  for (auto& argument : arguments) {
    const LogicalType portable = Portable(argument->return_type);
    argument = duckdb::BoundCastExpression::AddCastToType(context, std::move(argument), portable);
  }
  return function.GetExtraFunctionInfo().Cast<OriginalBind>().bind(context, function, arguments);
}

BindResult BindPortable(duckdb::ClientContext& /*context*/, ScalarFunction& function, Arguments& arguments) {
  function.arguments[0] = Portable(arguments[0]->return_type);
  function.SetReturnType(function.arguments[0]);
  return nullptr;
}

// lochan_cast(value, NULL::type) and lochan_try_cast.
ScalarFunction OpaqueCast(bool tries) {
  ScalarFunction cast(
      tries ? "lochan_try_cast" : "lochan_cast", {LogicalType::ANY, LogicalType::ANY}, LogicalType::ANY,
      [tries](duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
        std::string reason;
        duckdb::VectorOperations::TryCast(state.GetContext(), arguments.data[0], result, arguments.size(),
                                          tries ? &reason : nullptr);
      },
      [](duckdb::ClientContext& /*context*/, ScalarFunction& function, Arguments& arguments) -> BindResult {
        function.SetReturnType(arguments[1]->return_type);
        return nullptr;
      });
  cast.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  cast.SetFallible();
  return cast;
}

// DuckDB's cast to JSON would spell out the bytes behind an alias.
void MakeJsonPortable(duckdb::ClientContext& context, duckdb::unique_ptr<Expression>& expression) {
  auto& cast = expression->Cast<duckdb::BoundCastExpression>();
  const LogicalType source = cast.source_type();
  if (!cast.return_type.IsJSONType() || source == VariantType() || Portable(source) == source) return;
  Arguments value;
  value.push_back(std::move(cast.child));
  duckdb::ErrorData error;
  expression =
      duckdb::FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, "to_json", std::move(value), error);
  if (!expression) error.Throw();
}

void HideCast(duckdb::ClientContext& context, duckdb::unique_ptr<Expression>& expression) {
  auto& cast = expression->Cast<duckdb::BoundCastExpression>();
  if (cast.IsFoldable() || (!OwnType(cast.return_type) && !OwnType(cast.source_type()))) return;
  Arguments arguments;
  arguments.push_back(std::move(cast.child));
  arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(cast.return_type)));
  expression =
      duckdb::FunctionBinder(context).BindScalarFunction(OpaqueCast(cast.try_cast), std::move(arguments));
}

// One value has many encodings, so comparing bytes would give wrong answers.
void RefuseVariant(const Expression& compared) {
  if (!duckdb::TypeVisitor::Contains(compared.return_type,
                                     [](const LogicalType& type) { return type == VariantType(); }))
    return;
  ThrowThroughDuckDb(
      {ErrorCode::kInvalid,
       {.what = "VARIANT values cannot be compared, sorted or grouped",
        .next = "give them a type first, as in v.size::INT or variant_get(v, '$.size', 'int')"}});
}

// The planner joins on NOT DISTINCT FROM to match a value with its own copy, for which bytes will do.
bool ComparesMeaning(ExpressionType comparison) {
  return comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

void RefuseComparedVariants(const Expression& expression) {
  const ExpressionType type = expression.GetExpressionType();
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_AGGREGATE) {
    const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
    if (!call.IsDistinct() && call.function.name != "min" && call.function.name != "max") return;
  } else if (expression.GetExpressionClass() == ExpressionClass::BOUND_WINDOW) {
    const auto& window = expression.Cast<duckdb::BoundWindowExpression>();
    for (const auto& order : window.orders) RefuseVariant(*order.expression);
    for (const auto& key : window.partitions) {
      if (key->GetQueryLocation().IsValid()) RefuseVariant(*key);
    }
    return;
  } else if (expression.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON
                 ? !ComparesMeaning(type)
                 : type != ExpressionType::COMPARE_BETWEEN && type != ExpressionType::COMPARE_IN &&
                       type != ExpressionType::COMPARE_NOT_IN) {
    return;
  }
  duckdb::ExpressionIterator::EnumerateChildren(expression, RefuseVariant);
}

void RefuseVariantKeys(const duckdb::LogicalOperator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_ORDER_BY) {
    for (const auto& order : op.Cast<duckdb::LogicalOrder>().orders) RefuseVariant(*order.expression);
  } else if (op.type == LogicalOperatorType::LOGICAL_DISTINCT) {
    for (const auto& key : op.Cast<duckdb::LogicalDistinct>().distinct_targets) RefuseVariant(*key);
  } else if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    for (const auto& key : op.Cast<duckdb::LogicalAggregate>().groups) {
      if (key->GetQueryLocation().IsValid())
        RefuseVariant(*key);  // The planner's own have no place in the text.
    }
  } else if (const auto* join = dynamic_cast<const duckdb::LogicalComparisonJoin*>(&op)) {
    for (const duckdb::JoinCondition& condition : join->conditions) {
      if (ComparesMeaning(condition.comparison)) RefuseVariant(*condition.left);
    }
  }
}

// That is how unnest would give the bytes of a variant, which is a struct to DuckDB.
void RefuseUnpackedVariant(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  if (!call.function.name.starts_with("struct_extract") || call.children[0]->return_type != VariantType())
    return;
  ThrowThroughDuckDb({ErrorCode::kInvalid,
                      {.what = "a VARIANT cannot be exploded or unnested as it is",
                       .next = "cast it first, to ARRAY<VARIANT> or MAP<STRING, VARIANT>"}});
}

void Guard(duckdb::ClientContext& context, duckdb::unique_ptr<Expression>& expression) {
  RefuseComparedVariants(*expression);
  RefuseUnpackedVariant(*expression);
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_CAST) MakeJsonPortable(context, expression);
  duckdb::ExpressionIterator::EnumerateChildren(
      *expression, [&](duckdb::unique_ptr<Expression>& child) { Guard(context, child); });
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_CAST) HideCast(context, expression);
}

}  // namespace

void GuardOwnTypes(duckdb::ClientContext& context, duckdb::LogicalOperator& plan) {
  RefuseVariantKeys(plan);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<Expression>* expression) { Guard(context, *expression); });
  for (const auto& child : plan.children) GuardOwnTypes(context, *child);
}

void RegisterOwnTypeGuards(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(OpaqueCast(false));
  loader.RegisterFunction(OpaqueCast(true));
  ScalarFunction portable("lochan_portable", {LogicalType::ANY}, LogicalType::ANY,
                          ScalarFunction::NopFunction, BindPortable);
  portable.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  loader.RegisterFunction(std::move(portable));
  for (const char* name :
       {"to_json", "json_quote", "array_to_json", "row_to_json", "json_object", "json_array"}) {
    for (ScalarFunction& function : loader.GetFunction(name).functions.functions) {
      function.SetExtraFunctionInfo<OriginalBind>(function.GetBindCallback());
      function.SetBindCallback(BindPortably);
    }
  }
}

}  // namespace lochan::engine
