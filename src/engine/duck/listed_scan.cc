#include "engine/duck/listed_scan.h"

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"
#include "engine/duck/table_scan.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

duckdb::Value ToDuckCell(const Cell& cell, const Type& type) {
  if (!cell.items) return ToDuckValue(cell.value, type);
  const auto& parts = type.children;
  duckdb::vector<duckdb::Value> items;
  duckdb::vector<duckdb::Value> keys;
  for (const Cell& item : *cell.items) {
    if (type.kind == TypeKind::kMap) {
      keys.push_back(ToDuckCell(item.items.value()[0], parts[0].type));
      items.push_back(ToDuckCell(item.items.value()[1], parts[1].type));
    } else {
      items.push_back(ToDuckCell(item, parts[type.kind == TypeKind::kList ? 0 : items.size()].type));
    }
  }
  if (type.kind == TypeKind::kStruct) return duckdb::Value::STRUCT(ToDuckType(type), std::move(items));
  if (type.kind == TypeKind::kList) return duckdb::Value::LIST(ToDuckType(parts[0].type), std::move(items));
  return duckdb::Value::MAP(ToDuckType(parts[0].type), ToDuckType(parts[1].type), std::move(keys),
                            std::move(items));
}

// The collection spills to disk, so a long listing needs little memory.
unique_ptr<duckdb::ColumnDataCollection> Collect(ClientContext& context, const ListedRelation& relation) {
  auto rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(context, ToDuckTypes(relation.columns));
  duckdb::DataChunk chunk;
  chunk.Initialize(context, rows->Types());
  relation.produce([&](const std::vector<Cell>& row) {
    for (std::size_t i = 0; i < row.size(); ++i)
      chunk.SetValue(i, chunk.size(), ToDuckCell(row[i], relation.columns[i].type));
    chunk.SetCardinality(chunk.size() + 1);
    if (chunk.size() < STANDARD_VECTOR_SIZE) return;
    rows->Append(chunk);
    chunk.Reset();
  });
  rows->Append(chunk);
  return rows;
}

struct ListedRows final : duckdb::TableFunctionData {
  ListedRows(duckdb::TableCatalogEntry& entry, const duckdb::ColumnDataCollection& collected)
      : table(entry), rows(collected) {}

  duckdb::TableCatalogEntry& table;
  const duckdb::ColumnDataCollection& rows;
};

struct ListedCursor final : duckdb::GlobalTableFunctionState {
  duckdb::ColumnDataScanState scan;
};

duckdb::TableFunction ListedScan() {
  duckdb::TableFunction scan("lochan_listing", {}, nullptr);
  scan.init_global =
      [](ClientContext& /*context*/,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    auto cursor = duckdb::make_uniq<ListedCursor>();
    input.bind_data->Cast<ListedRows>().rows.InitializeScan(
        cursor->scan, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
    return cursor;
  };
  scan.function = [](ClientContext& /*context*/, duckdb::TableFunctionInput& input,
                     duckdb::DataChunk& output) {
    input.bind_data->Cast<ListedRows>().rows.Scan(input.global_state->Cast<ListedCursor>().scan, output);
  };
  scan.get_bind_info = [](const duckdb::optional_ptr<duckdb::FunctionData> data) {
    return duckdb::BindInfo(data->Cast<ListedRows>().table);
  };
  // Without this, the optimizer would take any two listings with the same columns for one.
  scan.serialize = [](duckdb::Serializer& /*serializer*/,
                      const duckdb::optional_ptr<duckdb::FunctionData> /*data*/,
                      const duckdb::TableFunction& /*function*/) {
    throw duckdb::NotImplementedException("a listing cannot be serialized");
  };
  scan.deserialize = [](duckdb::Deserializer& /*deserializer*/,
                        duckdb::TableFunction& /*function*/) -> unique_ptr<duckdb::FunctionData> {
    throw duckdb::NotImplementedException("a listing cannot be deserialized");
  };
  return scan;
}

class ListedEntry final : public ForeignTableEntry {
 public:
  ListedEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name, ListedRelation relation)
      : ForeignTableEntry(space, table_name, relation.columns), relation_(std::move(relation)) {}

  duckdb::TableFunction GetScanFunction(ClientContext& context,
                                        unique_ptr<duckdb::FunctionData>& bind_data) override {
    if (!rows_) rows_ = CalledByDuckDb([&] { return Collect(context, relation_); });
    bind_data = duckdb::make_uniq<ListedRows>(*this, *rows_);
    return ListedScan();
  }
  using TableCatalogEntry::GetScanFunction;

  duckdb::virtual_column_map_t GetVirtualColumns() const override { return {}; }

 private:
  ListedRelation relation_;
  unique_ptr<duckdb::ColumnDataCollection> rows_;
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

void RegisterShowFunction(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction show("lochan_show", {duckdb::LogicalType::VARCHAR}, nullptr);
  show.bind_replace = BindShow;
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(show));
}

}  // namespace lochan::engine
