#include "engine/duck/partition_formula.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/filters.h"
#include "engine/duck/types.h"
#include "table/partition_evolution.h"

namespace lochan::engine {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ExpressionIterator;
// By the number of their binding.
using Columns = std::map<duckdb::idx_t, Field>;

class ExpressionFormula final : public Formula {
 public:
  ExpressionFormula(duckdb::ClientContext& context, const duckdb::Expression& term, Columns columns)
      : context_(context), term_(term.Copy()), columns_(std::move(columns)) {}

  bool Excludes(const std::function<const Value*(FieldId)>& value_of) const override {
    std::map<duckdb::idx_t, duckdb::Value> values;
    for (const auto& [binding, column] : columns_) {
      const Value* value = value_of(column.id);
      if (value == nullptr || (!IsNull(*value) && !IsOfType(*value, column.type))) return false;
      values.emplace(binding, ToDuckValue(*value, column.type));
    }
    const std::scoped_lock lock(mutex_);
    duckdb::unique_ptr<duckdb::Expression> filled = term_->Copy();
    ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        filled, [&](BoundColumnRefExpression& column, duckdb::unique_ptr<duckdb::Expression>& place) {
          place = duckdb::make_uniq<duckdb::BoundConstantExpression>(values.at(column.binding.column_index));
        });
    // If it fails, that is for the query to report, should it come to such a row.
    duckdb::Value result;
    bool is_known = false;
    const auto evaluate = [&] {
      is_known =
          filled->IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context_, *filled, result);
    };
    // Between queries there is none, and some functions need one.
    context_.transaction.HasActiveTransaction() ? evaluate() : context_.RunFunctionInTransaction(evaluate);
    return is_known && (result.IsNull() || !result.GetValue<bool>());
  }

 private:
  duckdb::ClientContext& context_;
  const duckdb::unique_ptr<duckdb::Expression> term_;
  const Columns columns_;
  mutable std::mutex mutex_;
};

bool HasUnknown(const Predicate& filter) {
  return filter.op == Predicate::Op::kUnknown || std::ranges::any_of(filter.operands, HasUnknown);
}

// kTrue unless `term` reads identity partition columns and nothing else.
Predicate PartitionFormula(duckdb::ClientContext& context, const TableDefinition& table,
                           const duckdb::LogicalGet& get, const duckdb::Expression& term) {
  Columns columns;
  bool reads_more = term.IsVolatile();
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
      term, [&](const BoundColumnRefExpression& used) {
        const duckdb::ColumnBinding binding = used.binding;
        const duckdb::idx_t place = binding.table_index == get.table_index
                                        ? get.GetColumnIds()[binding.column_index].GetPrimaryIndex()
                                        : duckdb::DConstants::INVALID_INDEX;
        const Field* column = place < table.schema.columns.size() ? &table.schema.columns[place] : nullptr;
        if (column == nullptr || FindPartitionField(table.partitioning, column->id, Transform()) == nullptr) {
          reads_more = true;
        } else {
          columns.emplace(binding.column_index, *column);
        }
      });
  if (reads_more || columns.empty()) return {};
  return {.op = Predicate::Op::kUnknown,
          .formula = std::make_shared<const ExpressionFormula>(context, term, std::move(columns))};
}

}  // namespace

Predicate PruningTerm(duckdb::ClientContext& context, const TableDefinition& table,
                      const duckdb::LogicalGet& get, const duckdb::Expression& term) {
  Predicate tests = ToPredicate(context, table.schema, get, term);
  if (!HasUnknown(tests)) return tests;
  return Predicate::And({std::move(tests), PartitionFormula(context, table, get, term)});
}

}  // namespace lochan::engine
