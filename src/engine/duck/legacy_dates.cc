#include "engine/duck/legacy_dates.h"

#include <algorithm>

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "engine/duck/errors.h"

namespace lochan::engine {
namespace {

using datafile::LegacyCalendar;
using duckdb::Expression;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::unique_ptr;

// Zero at most.
template <typename Stored>
Stored Least(duckdb::Vector& vector, idx_t rows) {
  duckdb::UnifiedVectorFormat values;
  vector.ToUnifiedFormat(rows, values);
  Stored least = 0;
  for (idx_t row = 0; row < rows; ++row) {
    const idx_t i = values.sel->get_index(row);
    if (values.validity.RowIsValid(i))
      least = std::min(least, reinterpret_cast<const Stored*>(values.data)[i]);
  }
  return least;
}

bool IsLegacy(const LogicalType& type, LegacyCalendar calendar) {
  return duckdb::TypeVisitor::Contains(type, [&](const LogicalType& part) {
    if (part.id() == LogicalTypeId::DATE) return calendar.dates;
    return calendar.timestamps &&
           (part.id() == LogicalTypeId::TIMESTAMP || part.id() == LogicalTypeId::TIMESTAMP_TZ);
  });
}

unique_ptr<Expression> Guarded(unique_ptr<Expression> column, LegacyCalendar calendar) {
  const LogicalType type = column->return_type;
  const auto pass_on = [calendar](duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/,
                                  duckdb::Vector& result) {
    CalledByDuckDb([&] { RefuseLegacyDates(input.data[0], input.size(), calendar); });
    result.Reference(input.data[0]);
  };
  duckdb::vector<unique_ptr<Expression>> arguments;
  arguments.push_back(std::move(column));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      type, duckdb::ScalarFunction("lochan_guard_dates", {type}, type, pass_on), std::move(arguments),
      nullptr);
}

}  // namespace

void RefuseLegacyDates(duckdb::Vector& vector, idx_t rows, LegacyCalendar calendar) {
  if (!IsLegacy(vector.GetType(), calendar)) return;
  switch (vector.GetType().InternalType()) {
    case duckdb::PhysicalType::STRUCT:
      for (const auto& field : duckdb::StructVector::GetEntries(vector))
        RefuseLegacyDates(*field, rows, calendar);
      return;
    case duckdb::PhysicalType::LIST:
      return RefuseLegacyDates(duckdb::ListVector::GetEntry(vector), duckdb::ListVector::GetListSize(vector),
                               calendar);
    case duckdb::PhysicalType::INT32: return calendar.CheckDate(Least<std::int32_t>(vector, rows));
    default: return calendar.CheckTimestamp(Least<std::int64_t>(vector, rows));
  }
}

void GuardLegacyDates(duckdb::BaseFileReader& reader, LegacyCalendar calendar) {
  for (const duckdb::ColumnIndex& index : reader.column_indexes) {
    const LogicalType& type = reader.columns[index.GetPrimaryIndex()].type;
    if (!IsLegacy(type, calendar)) continue;
    // DuckDB skips no row group by the bounds of a column that has such an expression.
    unique_ptr<Expression>& conversion = reader.expression_map[index.GetPrimaryIndex()];
    if (!conversion) conversion = duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, 0);
    duckdb::ExpressionIterator::VisitExpressionClassMutable(
        conversion, duckdb::ExpressionClass::BOUND_REF,
        [&](unique_ptr<Expression>& column) { column = Guarded(std::move(column), calendar); });
  }
}

}  // namespace lochan::engine
