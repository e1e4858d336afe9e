#include "engine/duck/listed_scan.h"

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"
#include "engine/duck/table_scan.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

void SetCell(duckdb::Vector& vector, duckdb::idx_t row, const Cell& cell, const Type& type);

// A struct's fields, or a map entry's key and value.
void SetFields(duckdb::Vector& vector, duckdb::idx_t row, const Cell& cell,
               const std::vector<Field>& fields) {
  const auto& parts = duckdb::StructVector::GetEntries(vector);
  for (std::size_t i = 0; i < fields.size(); ++i) SetCell(*parts[i], row, cell.items->at(i), fields[i].type);
}

void SetCell(duckdb::Vector& vector, duckdb::idx_t row, const Cell& cell, const Type& type) {
  if (!cell.items) {
    IsNull(cell.value) ? duckdb::FlatVector::SetNull(vector, row, true)
                       : vector.SetValue(row, ToDuckValue(cell.value, type));
    return;
  }
  if (type.kind == TypeKind::kStruct) return SetFields(vector, row, cell, type.children);
  duckdb::idx_t end = duckdb::ListVector::GetListSize(vector);
  duckdb::FlatVector::GetData<duckdb::list_entry_t>(vector)[row] = {end, cell.items->size()};
  duckdb::ListVector::Reserve(vector, end + cell.items->size());
  duckdb::Vector& items = duckdb::ListVector::GetEntry(vector);
  for (const Cell& item : *cell.items) {
    type.kind == TypeKind::kMap ? SetFields(items, end++, item, type.children)
                                : SetCell(items, end++, item, type.children[0].type);
  }
  duckdb::ListVector::SetListSize(vector, end);
}

struct ListedRows final : duckdb::TableFunctionData {
  ListedRows(duckdb::TableCatalogEntry& entry, const ListedRelation& listed)
      : table(entry), relation(listed) {}

  duckdb::TableCatalogEntry& table;
  const ListedRelation& relation;
  WantedTexts wanted;
};

// Notes `column = 'a'` or `column IN ('a', 'b')`. A collation or a cast shows as a function around the
// column.
void NoteWantedTexts(const duckdb::Expression& filter, const duckdb::LogicalGet& get, WantedTexts& wanted) {
  using duckdb::ExpressionType;
  if (filter.type != ExpressionType::COMPARE_EQUAL && filter.type != ExpressionType::COMPARE_IN) return;
  std::vector<const duckdb::Expression*> operands;
  duckdb::ExpressionIterator::EnumerateChildren(
      filter, [&](const duckdb::Expression& operand) { operands.push_back(&operand); });
  if (operands.front()->type != ExpressionType::BOUND_COLUMN_REF) return;
  const auto& column = operands.front()->Cast<duckdb::BoundColumnRefExpression>();
  if (column.binding.table_index != get.table_index ||
      column.return_type.id() != duckdb::LogicalTypeId::VARCHAR)
    return;
  std::set<std::string> texts;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (operands[i]->type != ExpressionType::VALUE_CONSTANT) return;
    const duckdb::Value& value = operands[i]->Cast<duckdb::BoundConstantExpression>().value;
    if (!value.IsNull()) texts.insert(duckdb::StringValue::Get(value));
  }
  wanted[get.names.at(get.GetColumnIds().at(column.binding.column_index).GetPrimaryIndex())] =
      std::move(texts);
}

// The chosen columns of every row. The collection spills to disk, so a long listing needs little memory.
struct ListedCursor final : duckdb::GlobalTableFunctionState {
  ListedCursor(ClientContext& context, const ListedRows& listed,
               const duckdb::vector<duckdb::column_t>& chosen) {
    const ListedRelation& relation = listed.relation;
    RowVisitor visit{.wanted = std::vector<bool>(relation.columns.size()), .texts = listed.wanted};
    duckdb::vector<duckdb::LogicalType> types;
    for (const duckdb::column_t column : chosen) {
      visit.wanted.at(column) = true;
      types.push_back(ToDuckType(relation.columns[column].type));
    }
    rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(context, types);
    duckdb::DataChunk chunk;
    chunk.Initialize(context, types);
    visit.take = [&](const std::vector<Cell>& row) {
      if (context.interrupted) throw duckdb::InterruptException();
      for (std::size_t i = 0; i < chosen.size(); ++i)
        SetCell(chunk.data[i], chunk.size(), row.at(chosen[i]), relation.columns[chosen[i]].type);
      chunk.SetCardinality(chunk.size() + 1);
      if (chunk.size() < STANDARD_VECTOR_SIZE) return;
      rows->Append(chunk);
      chunk.Reset();
    };
    relation.produce(visit);
    rows->Append(chunk);
    rows->InitializeScan(scan, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
  }

  unique_ptr<duckdb::ColumnDataCollection> rows;
  duckdb::ColumnDataScanState scan;
};

duckdb::TableFunction ListedScan() {
  duckdb::TableFunction scan("lochan_listing", {}, nullptr);
  scan.projection_pushdown = true;
  scan.pushdown_complex_filter = [](ClientContext& /*context*/, duckdb::LogicalGet& get,
                                    duckdb::FunctionData* data,
                                    duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
    for (const auto& filter : filters) NoteWantedTexts(*filter, get, data->Cast<ListedRows>().wanted);
  };
  scan.init_global =
      [](ClientContext& context,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    const auto& listed = input.bind_data->Cast<ListedRows>();
    return CalledByDuckDb([&] { return duckdb::make_uniq<ListedCursor>(context, listed, input.column_ids); });
  };
  scan.function = [](ClientContext& /*context*/, duckdb::TableFunctionInput& input,
                     duckdb::DataChunk& output) {
    auto& cursor = input.global_state->Cast<ListedCursor>();
    cursor.rows->Scan(cursor.scan, output);
  };
  scan.get_bind_info = [](const duckdb::optional_ptr<duckdb::FunctionData> data) {
    return duckdb::BindInfo(data->Cast<ListedRows>().table);
  };
  ForbidSerializing(scan);
  return scan;
}

class ListedEntry final : public ForeignTableEntry {
 public:
  ListedEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name, ListedRelation relation)
      : ForeignTableEntry(space, table_name, relation.columns), relation_(std::move(relation)) {}

  duckdb::TableFunction GetScanFunction(ClientContext& /*context*/,
                                        unique_ptr<duckdb::FunctionData>& bind_data) override {
    bind_data = duckdb::make_uniq<ListedRows>(*this, relation_);
    return ListedScan();
  }
  using TableCatalogEntry::GetScanFunction;

  duckdb::virtual_column_map_t GetVirtualColumns() const override { return {}; }

 private:
  ListedRelation relation_;
};

unique_ptr<duckdb::TableRef> BindShow(ClientContext& context, duckdb::TableFunctionBindInput& input) {
  StatementScope& scope = *StatementScope::Of(context);
  auto listing = duckdb::make_uniq<duckdb::BaseTableRef>();
  listing->schema_name = kLentNamespace;
  listing->table_name =
      scope.Lend(CalledByDuckDb([&] { return scope.GetHost().Show(input.inputs[0].ToString()); }));
  return listing;
}

}  // namespace

unique_ptr<duckdb::CatalogEntry> MakeListedEntry(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                                 ListedRelation relation) {
  return duckdb::make_uniq<ListedEntry>(space, name, std::move(relation));
}

void ForbidSerializing(duckdb::TableFunction& scan) {
  scan.serialize = [](duckdb::Serializer& /*serializer*/,
                      const duckdb::optional_ptr<duckdb::FunctionData> /*data*/,
                      const duckdb::TableFunction& /*function*/) {
    throw duckdb::NotImplementedException("these rows cannot be serialized");
  };
  scan.deserialize = [](duckdb::Deserializer& /*deserializer*/,
                        duckdb::TableFunction& /*function*/) -> unique_ptr<duckdb::FunctionData> {
    throw duckdb::NotImplementedException("these rows cannot be deserialized");
  };
}

void RegisterShowFunction(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction show("lochan_show", {duckdb::LogicalType::VARCHAR}, nullptr);
  show.bind_replace = BindShow;
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(show));
}

}  // namespace lochan::engine
