#include "engine/duck/transform_function.h"

#include <cstdint>
#include <utility>

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/types.h"
#include "table/partitioning.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;

struct BoundTransform final : duckdb::FunctionData {
  BoundTransform(Transform rule, Type type) : transform(rule), source(std::move(type)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundTransform>(transform, source);
  }
  bool Equals(const FunctionData& other) const override {
    const auto& that = other.Cast<BoundTransform>();
    return transform == that.transform && source == that.source;
  }

  Transform transform;
  Type source;
};

void Apply(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& bound = state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<BoundTransform>();
  const Type type = bound.transform.ResultType(bound.source);
  const bool is_constant = arguments.AllConstant();
  arguments.data[0].Flatten(arguments.size());
  CalledByDuckDb([&] {
    for (duckdb::idx_t row = 0; row < arguments.size(); ++row)
      result.SetValue(
          row, ToDuckValue(bound.transform.Apply(ReadValue(arguments.data[0], row), bound.source), type));
  });
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(
    duckdb::ClientContext& context, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const auto number = [&](std::size_t i) {
    const duckdb::Value given = arguments[i]->IsFoldable()
                                    ? duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i])
                                    : duckdb::Value();
    if (given.IsNull()) throw duckdb::BinderException("a transform's number must be a constant");
    return given.GetValue<std::int32_t>();
  };
  const Transform transform{static_cast<TransformKind>(number(1)), number(2)};
  Type source;
  CalledByDuckDb([&] { source = ToField("the value", arguments[0]->return_type).type; });
  if (!transform.Accepts(source)) {
    throw duckdb::BinderException("the transform does not take %s, or its number is not positive",
                                  TypeName(source));
  }
  function.arguments[0] = ToDuckType(source);
  function.SetReturnType(ToDuckType(transform.ResultType(source)));
  return duckdb::make_uniq<BoundTransform>(transform, std::move(source));
}

}  // namespace

void RegisterTransformFunction(duckdb::DatabaseInstance& database) {
  duckdb::ScalarFunction function("lochan_transform",
                                  {LogicalType::ANY, LogicalType::INTEGER, LogicalType::INTEGER},
                                  LogicalType::ANY, Apply, Bind);
  function.SetFallible();
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(function));
}

}  // namespace lochan::engine
