// Arrow rows of the calling program, as a table that DuckDB scans on all threads.
#pragma once

#include <memory>

#include "codec/arrow_replay.h"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"

namespace lochan::engine {

duckdb::unique_ptr<duckdb::CatalogEntry> MakeArrowEntry(duckdb::ClientContext& context,
                                                        duckdb::SchemaCatalogEntry& space,
                                                        const std::string& name,
                                                        std::shared_ptr<ArrowReplay> rows);

}  // namespace lochan::engine
