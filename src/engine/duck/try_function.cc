#include "engine/duck/try_function.h"

#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/lambda_functions.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator.hpp"
#include "engine/duck/barriers.h"

namespace lochan::engine {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::FunctionData;
using duckdb::LogicalType;
using duckdb::unique_ptr;
using Expressions = duckdb::vector<unique_ptr<Expression>>;

constexpr duckdb::field_id_t kBodyField = 100;

struct Body final : FunctionData {
  explicit Body(unique_ptr<Expression> enclosed) : expression(std::move(enclosed)) {}

  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<Body>(expression->Copy()); }
  bool Equals(const FunctionData& other) const override {
    return expression->Equals(*other.Cast<Body>().expression);
  }

  unique_ptr<Expression> expression;  // Of the function's arguments.
};

struct Running final : duckdb::FunctionLocalState {
  Running(duckdb::ClientContext& context, const Expression& body) : executor(context, body) {}

  duckdb::ExpressionExecutor executor;
};

void Run(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<Running>().executor.ExecuteExpression(arguments,
                                                                                                    result);
}

duckdb::ScalarFunction TryFunction(LogicalType result) {
  duckdb::ScalarFunction function("lochan_try", {}, std::move(result), Run);
  function.varargs = LogicalType::ANY;
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetBindCallback(
      [](duckdb::ClientContext&, duckdb::ScalarFunction&, Expressions&) -> unique_ptr<FunctionData> {
        throw duckdb::BinderException("write TRY(...)");
      });
  function.SetInitStateCallback([](duckdb::ExpressionState& state, const duckdb::BoundFunctionExpression&,
                                   FunctionData* body) -> unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<Running>(state.GetContext(), *body->Cast<Body>().expression);
  });
  // DuckDB copies a plan by these.
  function.SetSerializeCallback([](duckdb::Serializer& out, const duckdb::optional_ptr<FunctionData> body,
                                   const duckdb::ScalarFunction&) {
    out.WriteProperty(kBodyField, "body", body->Cast<Body>().expression);
  });
  function.SetDeserializeCallback(
      [](duckdb::Deserializer& in, duckdb::ScalarFunction&) -> unique_ptr<FunctionData> {
        return duckdb::make_uniq<Body>(in.ReadProperty<unique_ptr<Expression>>(kBodyField, "body"));
      });
  return function;
}

bool IsInput(const Expression& expression) {
  const ExpressionClass kind = expression.GetExpressionClass();
  return kind == ExpressionClass::BOUND_COLUMN_REF || kind == ExpressionClass::BOUND_REF;
}

bool CannotFail(const Expression& expression) {
  bool is_plain = IsInput(expression) || OnlyCompares(expression);
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& operand) { is_plain = is_plain && CannotFail(operand); });
  return is_plain;
}

void TakeInputs(unique_ptr<Expression>& expression, Expressions& inputs) {
  if (!IsInput(*expression)) {
    return duckdb::ExpressionIterator::EnumerateChildren(
        *expression, [&](unique_ptr<Expression>& operand) { TakeInputs(operand, inputs); });
  }
  auto argument = duckdb::make_uniq<duckdb::BoundReferenceExpression>(expression->return_type, inputs.size());
  inputs.push_back(std::exchange(expression, std::move(argument)));
}

void Enclose(unique_ptr<Expression>& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(*expression, Enclose);
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    auto* lambda = dynamic_cast<duckdb::ListLambdaBindData*>(
        expression->Cast<duckdb::BoundFunctionExpression>().bind_info.get());
    if (lambda != nullptr && lambda->lambda_expr) Enclose(lambda->lambda_expr);
  }
  if (expression->GetExpressionType() != duckdb::ExpressionType::OPERATOR_TRY) return;
  if (auto& tried = expression->Cast<duckdb::BoundOperatorExpression>().children[0]; CannotFail(*tried)) {
    expression = std::move(tried);
    return;
  }
  const LogicalType type = expression->return_type;
  Expressions inputs;
  TakeInputs(expression, inputs);
  expression = duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      type, TryFunction(type), std::move(inputs), duckdb::make_uniq<Body>(std::move(expression)));
}

}  // namespace

void RegisterTryFunction(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(TryFunction(LogicalType::ANY));
}

void EncloseTries(duckdb::LogicalOperator& plan) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan,
                                                       [](unique_ptr<Expression>* one) { Enclose(*one); });
  for (const auto& child : plan.children) EncloseTries(*child);
}

}  // namespace lochan::engine
