#include "engine/duck/box_tests.h"

#include <utility>

#include "duckdb/function/function_binder.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;

constexpr const char* kCompanion = "lochan_look_for";

duckdb::ScalarFunction Companion() {
  return {kCompanion,
          {LogicalType::ANY, LogicalType::ANY},
          LogicalType::BOOLEAN,
          [](duckdb::DataChunk& /*arguments*/, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
            result.Reference(duckdb::Value::BOOLEAN(true));
          }};
}

// Only a constant and a stored shape can. One that is computed would just be computed twice.
bool MaySkipFiles(const duckdb::BoundFunctionExpression& call) {
  const bool is_first = call.children[1]->IsFoldable();
  return call.children[is_first ? 1 : 0]->IsFoldable() && !call.children[is_first ? 0 : 1]->CanThrow();
}

}  // namespace

bool IsBoxTest(const duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  return name == "st_intersects" || name == "st_contains" || name == "st_within" || name == kCompanion;
}

void AddBoxTests(duckdb::ClientContext& context, duckdb::LogicalOperator& plan) {
  for (const auto& child : plan.children) AddBoxTests(context, *child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_FILTER) return;
  duckdb::LogicalFilter::SplitPredicates(plan.expressions);
  for (std::size_t i = 0, count = plan.expressions.size(); i < count; ++i) {
    if (plan.expressions[i]->GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) continue;
    const auto& call = plan.expressions[i]->Cast<duckdb::BoundFunctionExpression>();
    if (!IsBoxTest(call) || !MaySkipFiles(call)) continue;
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> shapes;
    for (const auto& shape : call.children) shapes.push_back(shape->Copy());
    plan.expressions.push_back(
        duckdb::FunctionBinder(context).BindScalarFunction(Companion(), std::move(shapes)));
  }
}

void RegisterBoxTest(duckdb::ExtensionLoader& loader) { loader.RegisterFunction(Companion()); }

}  // namespace lochan::engine
