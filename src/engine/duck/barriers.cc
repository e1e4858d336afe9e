#include "engine/duck/barriers.h"

#include <algorithm>

#include "duckdb/main/config.hpp"
#include "duckdb/optimizer/filter_pushdown.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_between_expression.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_limit.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "engine/duck/confinement.h"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"

namespace lochan::engine {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

bool IsBarrier(const LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_LIMIT) return false;
  const auto& limit = op.Cast<duckdb::LogicalLimit>();
  return limit.limit_val.Type() == duckdb::LimitNodeType::UNSET &&
         limit.offset_val.Type() == duckdb::LimitNodeType::CONSTANT_VALUE &&
         limit.offset_val.GetConstantValue() == 0;
}

// Whether the column is a table's own, which nothing on the way computes.
bool IsStored(const duckdb::ColumnBinding& column, const LogicalOperator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_GET)
    return op.Cast<duckdb::LogicalGet>().table_index == column.table_index;
  if (op.type != LogicalOperatorType::LOGICAL_PROJECTION)
    return std::ranges::any_of(op.children, [&](const Plan& child) { return IsStored(column, *child); });
  if (op.Cast<duckdb::LogicalProjection>().table_index != column.table_index) return false;
  const Expression& source = *op.expressions.at(column.column_index);
  return source.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF &&
         IsStored(source.Cast<duckdb::BoundColumnRefExpression>().binding, *op.children[0]);
}

bool CannotFail(const Expression& test, const LogicalOperator& rows) {
  if (test.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF)
    return IsStored(test.Cast<duckdb::BoundColumnRefExpression>().binding, rows);
  bool is_plain = OnlyCompares(test);
  duckdb::ExpressionIterator::EnumerateChildren(
      test, [&](const Expression& operand) { is_plain = is_plain && CannotFail(operand, rows); });
  return is_plain;
}

// Gives `plan` with each filter as far down as it may go.
Plan Sink(duckdb::Optimizer& optimizer, Plan plan);

void PassBarriers(duckdb::Optimizer& optimizer, LogicalOperator& op) {
  if (op.type != LogicalOperatorType::LOGICAL_FILTER || !IsBarrier(*op.children[0])) {
    for (const Plan& child : op.children) PassBarriers(optimizer, *child);
    return;
  }
  Plan& rows = op.children[0]->children[0];
  auto passed = duckdb::make_uniq<duckdb::LogicalFilter>();
  for (const auto& test : op.expressions) {
    if (CannotFail(*test, *rows)) passed->expressions.push_back(test->Copy());
  }
  if (passed->expressions.empty()) return PassBarriers(optimizer, *rows);
  passed->children.push_back(std::move(rows));
  rows = Sink(optimizer, std::move(passed));
}

Plan Sink(duckdb::Optimizer& optimizer, Plan plan) {
  plan = duckdb::FilterPushdown(optimizer, false).Rewrite(std::move(plan));
  PassBarriers(optimizer, *plan);
  return plan;
}

void RefuseDenied(const Expression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    const auto text = [&](std::size_t i) {
      return call.children[i]->Cast<duckdb::BoundConstantExpression>().value.ToString();
    };
    const auto is_constant = [](const auto& child) {
      return child->GetExpressionClass() == ExpressionClass::BOUND_CONSTANT;
    };
    if (call.function.name == kDeniedFunction && std::ranges::all_of(call.children, is_constant))
      ThrowThroughDuckDb({ErrorCode::kDenied, {.what = text(0), .next = text(1)}});
  }
  duckdb::ExpressionIterator::EnumerateChildren(expression, RefuseDenied);
}

// One thread would have to count the rows that pass a barrier.
void Settle(Plan& plan) {
  while (IsBarrier(*plan)) plan = std::move(plan->children[0]);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      *plan, [](duckdb::unique_ptr<Expression>* expression) { RefuseDenied(**expression); });
  for (Plan& child : plan->children) Settle(child);
}

bool HasBarriers(duckdb::ClientContext& context) {
  auto scope = StatementScope::Of(context);
  return scope && scope->HasBarriers();
}

}  // namespace

bool OnlyCompares(const Expression& test) {
  const ExpressionClass kind = test.GetExpressionClass();
  const ExpressionType type = test.GetExpressionType();
  return kind == ExpressionClass::BOUND_CONSTANT || kind == ExpressionClass::BOUND_COMPARISON ||
         kind == ExpressionClass::BOUND_BETWEEN || kind == ExpressionClass::BOUND_CONJUNCTION ||
         type == ExpressionType::COMPARE_IN || type == ExpressionType::OPERATOR_IS_NULL ||
         type == ExpressionType::OPERATOR_IS_NOT_NULL;
}

void OptimizeAroundBarriers(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension steps;
  steps.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    if (!HasBarriers(input.context)) return;
    input.optimizer.rewriter.VisitOperator(*plan);
    plan = Sink(input.optimizer, std::move(plan));
  };
  steps.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    if (HasBarriers(input.context)) Settle(plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(steps));
}

}  // namespace lochan::engine
