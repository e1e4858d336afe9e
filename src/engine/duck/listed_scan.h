// Rows that Lochan works out itself, as a table that DuckDB can query.
#pragma once

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "engine/relation.h"

namespace lochan::engine {

duckdb::unique_ptr<duckdb::CatalogEntry> MakeListedEntry(duckdb::SchemaCatalogEntry& space,
                                                         const std::string& name, ListedRelation relation);

// lochan_show('SHOW TABLES'), which is how SHOW and DESCRIBE stand as subqueries.
void RegisterShowFunction(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
