// The catalog `lochan` inside DuckDB. It holds nothing and changes nothing: each lookup goes to the
// connection's StatementScope, and Lochan runs DDL and DML itself.
#pragma once

#include <string>

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"

namespace duckdb {
class Connection;
}

namespace lochan::engine {

void AttachLakeCatalog(duckdb::Connection& connection);

duckdb::unique_ptr<duckdb::SchemaCatalogEntry> MakeNamespaceEntry(duckdb::Catalog& catalog,
                                                                  const std::string& name);

}  // namespace lochan::engine
