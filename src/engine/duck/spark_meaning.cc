#include "engine/duck/spark_meaning.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "duckdb/common/types/decimal.hpp"
#include "duckdb/common/types/hugeint.hpp"
#include "duckdb/common/vector_operations/binary_executor.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/scalar_function.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression.hpp"
#include "engine/duck/errors.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;
using Bound = duckdb::unique_ptr<duckdb::FunctionData>;

constexpr int kMeanExtraDigits = 4;

char KindOf(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::DECIMAL: return 'd';
    case LogicalTypeId::DOUBLE: return 'f';
    case LogicalTypeId::FLOAT: return 'w';
    case LogicalTypeId::STRING_LITERAL:
    case LogicalTypeId::VARCHAR: return 's';
    case LogicalTypeId::BOOLEAN: return 'b';
    case LogicalTypeId::DATE: return 'D';
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ: return 't';
    case LogicalTypeId::INTERVAL: return 'I';
    case LogicalTypeId::BLOB: return 'x';
    case LogicalTypeId::LIST: return 'L';
    default: return type.IsIntegral() ? 'i' : '?';
  }
}

void Require(const LogicalType& type, std::string_view kinds, std::string_view operation) {
  if (type.id() == LogicalTypeId::SQLNULL || kinds.find(KindOf(type)) != std::string_view::npos) return;
  ThrowThroughDuckDb(Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("an expression in Spark's SQL applies {} to a {}, and Lochan cannot give that the "
                           "meaning that it has in Spark",
                           operation, type.ToString()),
       .next =
           "SHOW CREATE TABLE shows a view's query, and CREATE OR REPLACE VIEW gives it Lochan's meaning"}));
}

Bound BindOperand(duckdb::ClientContext& context, duckdb::ScalarFunction& function, Arguments& arguments) {
  const auto constant = [&](std::size_t i) {
    if (!arguments[i]->IsFoldable()) throw duckdb::BinderException("spark_operand needs two constants");
    return duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i]).ToString();
  };
  const LogicalType& type = arguments[0]->return_type;
  const std::string kinds = constant(1);
  function.arguments[0] = KindOf(type) == 'w' ? LogicalType::DOUBLE : type;
  if (KindOf(type) == 'b' && kinds.find('B') != std::string::npos) {
    function.arguments[0] = LogicalType::INTEGER;
  } else {
    Require(type, kinds, constant(2));
  }
  function.SetReturnType(function.arguments[0]);
  return nullptr;
}

duckdb::unique_ptr<duckdb::Expression> FirstArgument(duckdb::FunctionBindExpressionInput& input) {
  return std::move(input.children[0]);
}

void Divide(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  duckdb::BinaryExecutor::Execute<double, double, double>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [](double dividend, double divisor) {
        if (divisor == 0) throw duckdb::OutOfRangeException("division by zero");
        return dividend / divisor;
      });
}

Bound BindQuotient(duckdb::ClientContext& /*context*/, duckdb::ScalarFunction& function,
                   Arguments& arguments) {
  const bool has_double =
      KindOf(arguments[0]->return_type) == 'f' || KindOf(arguments[1]->return_type) == 'f';
  for (const auto& argument : arguments) Require(argument->return_type, has_double ? "idfw" : "iw", "/");
  function.arguments = {LogicalType::DOUBLE, LogicalType::DOUBLE};
  return nullptr;
}

// The sum already has the result's scale. A half goes away from zero.
void DecimalMean(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  using duckdb::hugeint_t;
  duckdb::BinaryExecutor::Execute<hugeint_t, std::int64_t, hugeint_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [](hugeint_t sum, std::int64_t count) {
        if (count <= 0) throw duckdb::OutOfRangeException("division by zero");
        const hugeint_t half = count / 2;
        return (sum < 0 ? sum - half : sum + half) / count;
      });
}

Bound BindMean(duckdb::ClientContext& /*context*/, duckdb::ScalarFunction& function, Arguments& arguments) {
  const LogicalType& sum = arguments[0]->return_type;
  if (KindOf(sum) != 'd') {
    function.arguments = {LogicalType::DOUBLE, LogicalType::DOUBLE};
    return nullptr;
  }
  constexpr int kMaxDigits = duckdb::Decimal::MAX_WIDTH_DECIMAL;
  const int scale = std::min(duckdb::DecimalType::GetScale(sum) + kMeanExtraDigits, kMaxDigits);
  function.arguments = {LogicalType::DECIMAL(kMaxDigits, static_cast<std::uint8_t>(scale)),
                        LogicalType::BIGINT};
  function.SetReturnType(function.arguments[0]);
  function.SetFunctionCallback(DecimalMean);
  return nullptr;
}

}  // namespace

void RegisterSparkMeaning(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "lochan");
  duckdb::ScalarFunction operand("spark_operand",
                                 {LogicalType::ANY, LogicalType::VARCHAR, LogicalType::VARCHAR},
                                 LogicalType::ANY, duckdb::ScalarFunction::NopFunction, BindOperand);
  operand.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  operand.SetBindExpressionCallback(FirstArgument);
  loader.RegisterFunction(std::move(operand));
  for (const auto& [name, bind] :
       {std::pair("spark_quotient", BindQuotient), std::pair("spark_mean", BindMean)}) {
    duckdb::ScalarFunction function(name, {LogicalType::ANY, LogicalType::ANY}, LogicalType::DOUBLE, Divide,
                                    bind);
    function.SetFallible();
    loader.RegisterFunction(std::move(function));
  }
}

}  // namespace lochan::engine
