#include "engine/duck/refit.h"

#include <algorithm>
#include <utility>

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "engine/duck/defaults.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using Column = duckdb::MultiFileColumnDefinition;
using duckdb::idx_t;
using duckdb::Vector;

// A map's key and value lie one level further down.
const duckdb::vector<Column>& PartsOf(const Column& stored, const Field& field) {
  return field.type.kind == TypeKind::kMap ? stored.children[0].children : stored.children;
}

auto FindPart(const duckdb::vector<Column>& parts, const Field& field) {
  return std::ranges::find(parts, static_cast<std::int32_t>(field.id), &Column::GetIdentifierFieldId);
}

struct Conversion final : duckdb::FunctionData {
  Conversion(duckdb::ClientContext& casts, const Column& from, Field to)
      : context(casts), column(from), target(std::move(to)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<Conversion>(context, column, target);
  }
  bool Equals(const FunctionData& other) const override { return this == &other; }

  void Convert(const Column& stored, const Field& field, Vector& in, Vector& out, idx_t count) const {
    if (!field.type.IsNested()) return duckdb::VectorOperations::Cast(context, in, out, count);
    in.Flatten(count);
    duckdb::FlatVector::SetValidity(out, duckdb::FlatVector::Validity(in));
    if (field.type.kind == TypeKind::kStruct) return ConvertFields(stored, field, in, out, count);

    const idx_t size = duckdb::ListVector::GetListSize(in);
    duckdb::ListVector::Reserve(out, size);
    duckdb::ListVector::SetListSize(out, size);
    std::copy_n(duckdb::FlatVector::GetData<duckdb::list_entry_t>(in), count,
                duckdb::FlatVector::GetData<duckdb::list_entry_t>(out));
    Vector& items_in = duckdb::ListVector::GetEntry(in);
    Vector& items_out = duckdb::ListVector::GetEntry(out);
    if (field.type.kind == TypeKind::kList) {
      Convert(stored.children[0], field.type.children[0], items_in, items_out, size);
    } else {
      items_in.Flatten(size);
      ConvertFields(stored, field, items_in, items_out, size);
    }
    items_out.Flatten(size);
  }

  void ConvertFields(const Column& stored, const Field& field, Vector& in, Vector& out, idx_t count) const {
    const duckdb::vector<Column>& parts = PartsOf(stored, field);
    for (std::size_t i = 0; i < field.type.children.size(); ++i) {
      const Field& child = field.type.children[i];
      Vector& converted = *duckdb::StructVector::GetEntries(out)[i];
      if (const auto part = FindPart(parts, child); part != parts.end()) {
        Convert(*part, child, *duckdb::StructVector::GetEntries(in)[part - parts.begin()], converted, count);
        converted.Flatten(count);
      } else {
        FillWhereValid(out, converted, InitialDefault(child), count);
      }
    }
  }

  duckdb::ClientContext& context;
  Column column;
  Field target;
};

void Run(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
  const auto& bound = state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<Conversion>();
  bound.Convert(bound.column, bound.target, arguments.data[0], result, arguments.size());
}

bool NeedsRefit(const Column& stored, const Field& field) {
  if (!field.type.IsNested()) return false;
  const duckdb::vector<Column>& parts = PartsOf(stored, field);
  bool has_any = false;
  for (const Field& child : field.type.children) {
    const auto part = FindPart(parts, child);
    if (part == parts.end() ? child.initial_default.has_value() : NeedsRefit(*part, child)) return true;
    has_any |= part != parts.end();
  }
  return !has_any;
}

}  // namespace

Refits::Refits(duckdb::ClientContext& context, const Columns& in_file, const Columns& in_table,
               const std::vector<Field>& fields, const duckdb::vector<duckdb::ColumnIndex>& wanted)
    : context_(context), in_table_(in_table) {
  for (idx_t i = 0; i < wanted.size(); ++i) {
    const idx_t column = wanted[i].GetPrimaryIndex();
    if (wanted[i].IsVirtualColumn() || !fields[column].type.IsNested()) continue;
    const auto stored = FindPart(in_file, fields[column]);
    if (stored == in_file.end() || !NeedsRefit(*stored, fields[column])) continue;
    if (refits_.empty()) asked_for_ = in_table;
    refits_.emplace(i, Refit{*stored, fields[column]});
    asked_for_[column].type = stored->type;
    asked_for_[column].children.clear();
  }
}

void Refits::Convert(duckdb::TableFilterSet& filters) const {
  for (auto& [place, filter] : filters.filters) {
    const auto refit = refits_.find(place);
    if (refit == refits_.end()) continue;
    auto stored = duckdb::make_uniq<duckdb::BoundReferenceExpression>(refit->second.stored.type, 0);
    filter = duckdb::make_uniq<duckdb::ExpressionFilter>(
        filter->ToExpression(*Converted(std::move(stored), refit->second)));
  }
}

void Refits::Convert(duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& values) const {
  for (const auto& [place, refit] : refits_) values[place] = Converted(std::move(values[place]), refit);
}

duckdb::unique_ptr<duckdb::Expression> Refits::Converted(duckdb::unique_ptr<duckdb::Expression> value,
                                                         const Refit& refit) const {
  const auto& [stored, field] = refit;
  const duckdb::LogicalType type = ToDuckType(field.type);
  duckdb::ScalarFunction function("lochan_refit", {stored.type}, type, Run);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
  arguments.push_back(std::move(value));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      type, std::move(function), std::move(arguments),
      duckdb::make_uniq<Conversion>(context_, stored, field));
}

}  // namespace lochan::engine
