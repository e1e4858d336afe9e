// Rows that Lochan works out itself, as a table that DuckDB can query.
#pragma once

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/function/table_function.hpp"
#include "engine/relation.h"

namespace lochan::engine {

duckdb::unique_ptr<duckdb::CatalogEntry> MakeListedEntry(duckdb::SchemaCatalogEntry& space,
                                                         const std::string& name, ListedRelation relation);

// lochan_show('SHOW TABLES'), which is how SHOW and DESCRIBE stand as subqueries.
void RegisterShowFunction(duckdb::DatabaseInstance& database);

// Without this, the optimizer would take any two such scans with the same columns for one.
void ForbidSerializing(duckdb::TableFunction& scan);

}  // namespace lochan::engine
