#include "engine/duck/rule_functions.h"

#include <utility>

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/scalar_function.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;

void Require(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  result.Reference(arguments.data[0]);
  if (!duckdb::VectorOperations::HasNotNull(arguments.data[1], arguments.size())) return;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const duckdb::Value problem = arguments.GetValue(1, row);
    if (problem.IsNull()) continue;
    ThrowThroughDuckDb(Error(ErrorCode::kViolation,
                             {.what = problem.ToString(), .next = "correct the row, or leave it out"}));
  }
}

duckdb::unique_ptr<duckdb::FunctionData> BindRequire(
    duckdb::ClientContext& /*context*/, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  function.arguments[0] = arguments[0]->return_type;
  function.SetReturnType(arguments[0]->return_type);
  return nullptr;
}

void Count(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  if (arguments.size() == 0) return;
  auto scope = StatementScope::Of(state.GetContext());
  const duckdb::Value number = arguments.GetValue(0, 0);
  Counter* counter =
      scope && !number.IsNull() ? scope->FindCounter(number.GetValue<std::uint64_t>()) : nullptr;
  if (counter == nullptr) throw duckdb::InvalidInputException("there is no such counter");
  CalledByDuckDb([&] {
    std::int64_t value = counter->Take(static_cast<std::int64_t>(arguments.size()));
    const std::int64_t step = counter->Now().step;
    result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
    auto* values = duckdb::FlatVector::GetData<std::int64_t>(result);
    values[0] = value;
    for (idx_t row = 1; row < arguments.size(); ++row) values[row] = value += step;
  });
}

}  // namespace

void RegisterRuleFunctions(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "lochan");
  for (duckdb::ScalarFunction function :
       {duckdb::ScalarFunction("lochan_require", {LogicalType::ANY, LogicalType::VARCHAR}, LogicalType::ANY,
                               Require, BindRequire),
        duckdb::ScalarFunction("lochan_count", {LogicalType::UBIGINT}, LogicalType::BIGINT, Count)}) {
    function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
    function.SetStability(duckdb::FunctionStability::VOLATILE);
    function.SetFallible();
    loader.RegisterFunction(std::move(function));
  }
}

}  // namespace lochan::engine
