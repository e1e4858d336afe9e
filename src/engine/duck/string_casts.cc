#include "engine/duck/string_casts.h"

#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_limit.hpp"
#include "engine/duck/types.h"

namespace lochan::engine {

void NoteCasts(duckdb::LogicalOperator& plan, std::map<std::string, Type>& casts) {
  const auto note = [&](const duckdb::BoundCastExpression& cast) {
    if (cast.child->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) return;
    const duckdb::Value& value = cast.child->Cast<duckdb::BoundConstantExpression>().value;
    if (!value.IsNull() && value.type() == duckdb::LogicalType::VARCHAR &&
        cast.return_type.id() != duckdb::LogicalTypeId::INTERVAL)
      casts.emplace(value.ToString(), ToField({}, cast.return_type).type);
  };
  const std::function<void(const duckdb::Expression&)> visit = [&](const duckdb::Expression& expression) {
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST)
      note(expression.Cast<duckdb::BoundCastExpression>());
    duckdb::ExpressionIterator::EnumerateChildren(expression, visit);
  };
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<duckdb::Expression>* one) { visit(**one); });
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_LIMIT) {
    const auto& limit = plan.Cast<duckdb::LogicalLimit>();
    for (const duckdb::BoundLimitNode* node : {&limit.limit_val, &limit.offset_val}) {
      if (node->Type() == duckdb::LimitNodeType::CONSTANT_VALUE)
        casts.emplace(std::to_string(node->GetConstantValue()), Type{TypeKind::kLong});
    }
  }
  for (const auto& child : plan.children) NoteCasts(*child, casts);
}

}  // namespace lochan::engine
