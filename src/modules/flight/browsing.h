// Flight SQL's listings of the catalog. Each is a query by the user, so it shows what the user may see.
#pragma once

#include <arrow/flight/sql/server.h>

#include "bridge.h"

namespace lochan::flight {

inline constexpr const char* kCatalog = "lochan";

using Batch = std::shared_ptr<arrow::RecordBatch>;

Batch Catalogs();
Batch TableTypes();
Batch Schemas(server::SqlService& service, const server::SqlClient& client,
              const arrow::flight::sql::GetDbSchemas& command);
Batch Tables(server::SqlService& service, const server::SqlClient& client,
             const arrow::flight::sql::GetTables& command);

std::shared_ptr<arrow::Schema> SchemaOfTables(const arrow::flight::sql::GetTables& command);

}  // namespace lochan::flight
