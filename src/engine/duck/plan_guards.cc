#include "engine/duck/plan_guards.h"

#include <fmt/format.h>

#include "duckdb/main/config.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_comparison_join.hpp"
#include "duckdb/planner/operator/logical_distinct.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/barriers.h"
#include "engine/duck/box_tests.h"
#include "engine/duck/errors.h"
#include "engine/duck/hash_joins.h"
#include "engine/duck/own_type_guards.h"
#include "engine/duck/try_function.h"
#include "engine/duck/zoned_nanos_casts.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::LogicalTypeId;

void RefuseIfRounded(duckdb::ClientContext& context, const duckdb::BoundCastExpression& cast) {
  const duckdb::LogicalType& type = cast.return_type;
  const duckdb::optional_idx position = cast.GetQueryLocation();
  // A cast that the user wrote has a place of its own in the text.
  if (cast.child->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT || !position.IsValid() ||
      !(position == cast.child->GetQueryLocation()) ||
      (!type.IsIntegral() && type.id() != LogicalTypeId::DECIMAL)) {
    return;
  }
  const duckdb::Value& text = cast.child->Cast<duckdb::BoundConstantExpression>().value;
  if (text.type().id() != LogicalTypeId::VARCHAR || text.IsNull()) return;
  duckdb::Value typed = text;
  duckdb::Value exact = text;
  if (!typed.TryCastAs(context, type) || !exact.TryCastAs(context, duckdb::LogicalType::DOUBLE)) return;
  if (duckdb::Value(typed.ToString()).DefaultCastAs(duckdb::LogicalType::DOUBLE) == exact) return;
  ThrowThroughDuckDb({ErrorCode::kBadValue,
                      {.what = fmt::format("{} is read as {} here, which would round it", text.ToSQLString(),
                                           type.ToString()),
                       .next = "give it a type of its own, as in CAST(... AS DOUBLE)"}},
                     position.GetIndex());
}

void GuardCasts(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::Expression>& expression) {
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
    auto& cast = expression->Cast<duckdb::BoundCastExpression>();
    RefuseIfRounded(context, cast);
    if (cast.return_type.id() == LogicalTypeId::TIMESTAMP_NS && KeepLiteralsNanoseconds(context, cast.child))
      expression =
          duckdb::BoundCastExpression::AddCastToType(context, std::move(cast.child), cast.return_type);
  }
  duckdb::ExpressionIterator::EnumerateChildren(
      *expression, [&](duckdb::unique_ptr<duckdb::Expression>& child) { GuardCasts(context, child); });
}

// Whether the rows that it keeps depend on which others it was given.
bool ChoosesRows(const LogicalOperator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_DISTINCT) {
    return op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON;
  }
  return op.type == LogicalOperatorType::LOGICAL_LIMIT || op.type == LogicalOperatorType::LOGICAL_TOP_N;
}

void Withdraw(duckdb::JoinFilterPushdownInfo& filter, const LogicalOperator& op, bool is_below_choice) {
  if (is_below_choice && op.type == LogicalOperatorType::LOGICAL_GET) {
    std::erase_if(filter.probe_info, [&](const duckdb::JoinFilterPushdownFilter& target) {
      return target.dynamic_filters == op.Cast<duckdb::LogicalGet>().dynamic_filters;
    });
  }
  for (const auto& child : op.children) Withdraw(filter, *child, is_below_choice || ChoosesRows(op));
}

// DuckDB pushes a join's filter down to a scan even through a LIMIT, which then keeps other rows.
void KeepJoinFiltersAboveLimits(LogicalOperator& op) {
  if (auto* join = dynamic_cast<duckdb::LogicalComparisonJoin*>(&op);
      join != nullptr && join->filter_pushdown) {
    Withdraw(*join->filter_pushdown, op, false);
  }
  for (const auto& child : op.children) KeepJoinFiltersAboveLimits(*child);
}

}  // namespace

void GuardPlans(duckdb::DBConfig& config) {
  // It can mix up the columns of two subplans that differ only in what they select.
  config.options.disabled_optimizers.insert(duckdb::OptimizerType::COMMON_SUBPLAN);
  duckdb::OptimizerExtension guards;
  guards.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                    duckdb::unique_ptr<LogicalOperator>& plan) {
    GuardLiterals(input.context, *plan);
    GuardOwnTypes(input.context, *plan);
    AddBoxTests(input.context, *plan);
    EncloseTries(*plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(guards));
  // After those, which need the plan as it was bound. A join's filter only compares, so it may pass a
  // barrier.
  OptimizeAroundBarriers(config);
  duckdb::OptimizerExtension last;
  last.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                              duckdb::unique_ptr<LogicalOperator>& plan) {
    KeepJoinFiltersAboveLimits(*plan);
    HashJoinsWithKeys(plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(last));
}

void ShieldNullSafeTests(duckdb::Expression& filter) {
  using duckdb::ExpressionType;
  if (filter.GetExpressionType() != ExpressionType::CONJUNCTION_OR) return;
  duckdb::ExpressionIterator::EnumerateChildren(filter, [](duckdb::unique_ptr<duckdb::Expression>& test) {
    const ExpressionType type = test->GetExpressionType();
    if (type != ExpressionType::COMPARE_DISTINCT_FROM && type != ExpressionType::COMPARE_NOT_DISTINCT_FROM)
      return;
    auto shield = duckdb::make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_COALESCE,
                                                                     LogicalTypeId::BOOLEAN);
    shield->children.push_back(std::move(test));
    shield->children.push_back(
        duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(false)));
    test = std::move(shield);
  });
}

void GuardLiterals(duckdb::ClientContext& context, LogicalOperator& plan) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<duckdb::Expression>* expression) { GuardCasts(context, *expression); });
  for (const auto& child : plan.children) GuardLiterals(context, *child);
}

}  // namespace lochan::engine
