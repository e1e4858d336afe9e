#include "engine/duck/spark_operators.h"

#include <algorithm>
#include <cstdint>

#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/common/types/decimal.hpp"
#include "duckdb/common/types/hugeint.hpp"
#include "duckdb/common/vector_operations/binary_executor.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression.hpp"

namespace lochan::engine {
namespace {

using duckdb::hugeint_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

constexpr const char* kDivName = "spark_div";

LogicalType Divisor(const LogicalType& number) { return LogicalType::STRUCT({{"divisor", number}}); }

// Both operands have one scale, so their digits can be divided as they are.
void Div(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  const bool is_constant = arguments.AllConstant();
  arguments.Flatten();
  duckdb::BinaryExecutor::Execute<hugeint_t, hugeint_t, std::int64_t>(
      arguments.data[0], *duckdb::StructVector::GetEntries(arguments.data[1]).front(), result,
      arguments.size(), [](hugeint_t dividend, hugeint_t divisor) {
        if (divisor == 0) throw duckdb::OutOfRangeException("division by zero");
        std::int64_t quotient = 0;
        if (duckdb::Hugeint::TryCast(dividend / divisor, quotient)) return quotient;
        throw duckdb::OutOfRangeException("the result of DIV does not fit a BIGINT");
      });
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

std::uint8_t ScaleOf(const LogicalType& operand) {
  if (operand.id() == LogicalTypeId::DECIMAL) return duckdb::DecimalType::GetScale(operand);
  if (operand.IsIntegral() || operand.id() == LogicalTypeId::SQLNULL) return 0;
  throw duckdb::BinderException("DIV takes integers and decimals, not %s: write trunc(a / b)",
                                operand.ToString());
}

duckdb::unique_ptr<duckdb::FunctionData> BindDiv(duckdb::ClientContext& /*context*/,
                                                 duckdb::ScalarFunction& function, Arguments& arguments) {
  const LogicalType number =
      LogicalType::DECIMAL(duckdb::Decimal::MAX_WIDTH_DECIMAL,
                           std::max(ScaleOf(arguments[0]->return_type),
                                    ScaleOf(duckdb::StructType::GetChildType(arguments[1]->return_type, 0))));
  function.arguments = {number, Divisor(number)};
  function.name = kDivName;  // The optimizer would take it for DuckDB's own.
  return nullptr;
}

duckdb::unique_ptr<duckdb::FunctionData> BindLength(duckdb::ClientContext& /*context*/,
                                                    duckdb::ScalarFunction& /*function*/,
                                                    Arguments& arguments) {
  const LogicalType& type = arguments[0]->return_type;
  if (type == LogicalType::BLOB) return nullptr;
  throw duckdb::BinderException("length takes a string, bytes or an array, not %s: cast it", type.ToString());
}

}  // namespace

void RegisterSparkOperators(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "lochan");
  duckdb::ScalarFunction div(kDivName, {LogicalType::ANY, Divisor(LogicalType::ANY)}, LogicalType::BIGINT,
                             Div, BindDiv);
  div.SetFallible();
  loader.RegisterFunction(div);
  div.name = "//";
  loader.AddFunctionOverload(div);

  duckdb::ScalarFunction length = loader.GetFunction("octet_length").functions.GetFunctionByOffset(0);
  length.name = "length";
  // A parameter of type BLOB would make length(NULL) ambiguous. This one costs more than any other.
  length.arguments = {LogicalType::ANY_PARAMS(LogicalType::BLOB, 1000)};
  length.SetBindCallback(BindLength);
  loader.AddFunctionOverload(length);
}

}  // namespace lochan::engine
