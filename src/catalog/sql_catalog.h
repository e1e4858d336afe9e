// The lake's own catalog, in SQLite or PostgreSQL. Iceberg tables are kept in the layout of Iceberg's JDBC
// catalog, under the catalog name "lochan", so other engines open them with no server.
#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "catalog/formats.h"

namespace lochan {

struct SqlCatalogOptions {
  // A SQLite file, as a path or URI, or a postgresql:// URI. The file and its folder, or the server's tables,
  // are made by the first change. Until then the catalog reads as empty.
  std::string database;
  std::string warehouse;  // Where tables go that name no location.
  bool read_only = false;
  int busy_timeout_ms = 60'000;  // How long to wait for another process's lock before throwing kBusy.
};

// The catalog must outlive the tables that it hands out.
std::unique_ptr<Catalog> OpenSqlCatalog(const SqlCatalogOptions& options, const Formats& formats,
                                        const Services& services);

}  // namespace lochan
