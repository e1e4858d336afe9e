// A stored table as DuckDB sees it: Parquet's scan, fed with a snapshot's files, pruned by filters and joins,
// and described to the optimizer from metadata.
#pragma once

#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "engine/scan_plan.h"

namespace lochan::engine {

// A table of ours, of which DuckDB stores nothing.
class ForeignTableEntry : public duckdb::TableCatalogEntry {
 public:
  ForeignTableEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name,
                    const std::vector<Field>& fields);
  ForeignTableEntry(duckdb::SchemaCatalogEntry& space, duckdb::CreateTableInfo& info);

  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext& context,
                                                           duckdb::column_t column) override;
  duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext& context) override;
};

class StoredTableEntry final : public ForeignTableEntry {
 public:
  // `number` finds the entry again in its StatementScope.
  StoredTableEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name, ScanSource& source,
                   std::size_t number);

  ScanSource& Source() const { return source_; }
  std::size_t Number() const { return number_; }

  duckdb::TableFunction GetScanFunction(duckdb::ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& bind_data) override;
  using TableCatalogEntry::GetScanFunction;
  duckdb::virtual_column_map_t GetVirtualColumns() const override;
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override;

 private:
  ScanSource& source_;
  std::size_t number_;
};

void RegisterTableScan(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
