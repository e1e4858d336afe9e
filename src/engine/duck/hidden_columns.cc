#include "engine/duck/hidden_columns.h"

#include <algorithm>
#include <utility>

#include "duckdb/function/scalar/operators.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/types.h"
#include "engine/relation.h"
#include "table/file_groups.h"
#include "table/lineage.h"
#include "table/metadata_tables.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using Expression = duckdb::unique_ptr<duckdb::Expression>;

constexpr duckdb::column_t kPathId = kFileColumnId + 1;
constexpr duckdb::column_t kSpecId = kFileColumnId + 2;
constexpr duckdb::column_t kPartitionId = kFileColumnId + 3;
constexpr duckdb::column_t kPosId = kFileColumnId + 4;
constexpr duckdb::column_t kRowId = kFileColumnId + 5;
constexpr duckdb::column_t kLastUpdatedId = kFileColumnId + 6;
constexpr duckdb::column_t kTrinoPathId = kFileColumnId + 7;
constexpr duckdb::column_t kFirstStampId = kFileColumnId + 8;

bool IsStamp(duckdb::column_t column) {
  return column >= kFirstStampId && column < kFirstStampId + kStamps.size();
}

Expression Constant(std::int64_t value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(value));
}

Expression Plus(Expression left, Expression right) {
  duckdb::vector<Expression> terms;
  terms.push_back(std::move(left));
  terms.push_back(std::move(right));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      LogicalType::BIGINT, duckdb::AddFunction::GetFunction(LogicalType::BIGINT, LogicalType::BIGINT),
      std::move(terms), nullptr);
}

Expression Coalesce(Expression stored, Expression inherited) {
  auto either = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_COALESCE,
                                                                   LogicalType::BIGINT);
  either->children.push_back(std::move(stored));
  either->children.push_back(std::move(inherited));
  return either;
}

// The values of `file` for the table's present partition fields. With no file, all are NULL.
duckdb::Value PartitionStruct(const TableDefinition& table, const DataFile* file) {
  duckdb::child_list_t<duckdb::Value> values;
  for (const PartitionField& field : table.partitioning) {
    Value value;
    for (std::size_t i = 0; file != nullptr && i < file->partition.size(); ++i) {
      const PartitionField& own = (*file->spec)[i];
      if (own.source == field.source && own.transform == field.transform) value = file->partition[i];
    }
    const Field* source = table.schema.FindField(field.source);
    if (source == nullptr || field.transform.kind == TransformKind::kUnknown) continue;
    values.emplace_back(field.name, ToDuckValue(value, field.transform.ResultType(source->type)));
  }
  return values.empty() ? duckdb::Value(LogicalType::VARCHAR) : duckdb::Value::STRUCT(std::move(values));
}

}  // namespace

duckdb::virtual_column_map_t HiddenColumns(const Snapshot& snapshot) {
  duckdb::virtual_column_map_t columns = {{kFileColumnId, {kFileColumn, LogicalType::BIGINT}},
                                          {kPositionColumnId, {kPositionColumn, LogicalType::BIGINT}},
                                          {duckdb::COLUMN_IDENTIFIER_EMPTY, {"", LogicalType::BOOLEAN}}};
  const auto offer = [&](duckdb::column_t id, const char* name, const LogicalType& type) {
    if (snapshot.Definition().schema.FindColumn(name) == nullptr) columns.insert({id, {name, type}});
  };
  offer(kPathId, "_file", LogicalType::VARCHAR);
  offer(kTrinoPathId, "$path", LogicalType::VARCHAR);
  offer(kSpecId, "_spec_id", LogicalType::INTEGER);
  offer(kPartitionId, "_partition", PartitionStruct(snapshot.Definition(), nullptr).type());
  offer(kPosId, "_pos", LogicalType::BIGINT);
  if (snapshot.Mapping().has_lineage) {
    offer(kRowId, kRowIdColumn, LogicalType::BIGINT);
    offer(kLastUpdatedId, kLastUpdatedColumn, LogicalType::BIGINT);
  }
  for (std::size_t i = 0; snapshot.Mapping().has_stamps && i < kStamps.size(); ++i)
    offer(kFirstStampId + i, StampColumn(kStamps.at(i)).name.c_str(), LogicalType::VARCHAR);
  return columns;
}

bool IsDerived(duckdb::column_t column) {
  return (column >= kPosId && column <= kLastUpdatedId) || IsStamp(column);
}

void LiftDerivedFilters(duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  for (auto& child : plan->children) LiftDerivedFilters(child);
  if (plan->type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  auto& scan = plan->Cast<duckdb::LogicalGet>();
  auto lifted = duckdb::make_uniq<duckdb::LogicalFilter>();
  for (duckdb::idx_t i = 0; i < scan.GetColumnIds().size(); ++i) {
    const duckdb::column_t id = scan.GetColumnIds()[i].GetPrimaryIndex();
    if (!IsDerived(id)) continue;
    if (const auto filter = scan.table_filters.filters.extract(id)) {
      lifted->expressions.push_back(filter.mapped()->ToExpression(
          duckdb::BoundColumnRefExpression(scan.virtual_columns.at(id).type, {scan.table_index, i})));
    }
  }
  if (lifted->expressions.empty()) return;
  lifted->projection_map = std::exchange(scan.projection_ids, {});
  lifted->children.push_back(std::move(plan));
  plan = std::move(lifted);
}

std::optional<duckdb::Value> HiddenConstant(duckdb::column_t column, const Snapshot& snapshot,
                                            const DataFile& file, std::int64_t file_number) {
  switch (column) {
    case kFileColumnId: return duckdb::Value::BIGINT(file_number);
    case kTrinoPathId:
    case kPathId: return duckdb::Value(ShownPath(file.key, file.location));
    case kPartitionId: return PartitionStruct(snapshot.Definition(), &file);
    case kSpecId: return duckdb::Value::INTEGER(file.spec_id);
    default: return std::nullopt;
  }
}

DerivedColumns::DerivedColumns(const duckdb::vector<duckdb::ColumnIndex>& wanted, std::size_t table_columns)
    : wanted_(wanted), to_read_(wanted) {
  bool needs_position = false;
  for (duckdb::ColumnIndex& column : to_read_) {
    const duckdb::column_t id = column.GetPrimaryIndex();
    if (IsStamp(id)) column = duckdb::ColumnIndex(table_columns + (id - kFirstStampId));
    if (IsStamp(id) || !IsDerived(id)) continue;
    needs_position = true;
    // The reader gives wrong values for a column that it is asked for twice, so `_pos` asks for a constant.
    column = duckdb::ColumnIndex(id == kPosId ? kFileColumnId : table_columns + (id - kRowId));
  }
  position_ = std::ranges::find(to_read_, kPositionColumnId, &duckdb::ColumnIndex::GetPrimaryIndex) -
              to_read_.begin();
  if (needs_position && position_ == to_read_.size()) to_read_.emplace_back(kPositionColumnId);
}

void DerivedColumns::Derive(const DataFile& file, duckdb::vector<Expression>& outputs) const {
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    const duckdb::column_t id = wanted_[i].GetPrimaryIndex();
    if (id == kPosId) outputs[i] = outputs[position_]->Copy();
    // Files from before lineage began have none to give.
    if (!file.first_row_id) continue;
    if (id == kRowId)
      outputs[i] =
          Coalesce(std::move(outputs[i]), Plus(Constant(*file.first_row_id), outputs[position_]->Copy()));
    if (id == kLastUpdatedId)
      outputs[i] = Coalesce(std::move(outputs[i]), Constant(file.sequence_number.value()));
  }
  outputs.resize(wanted_.size());
}

}  // namespace lochan::engine
