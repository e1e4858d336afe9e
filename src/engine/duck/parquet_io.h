// ParquetIo on DuckDB. Each call uses a connection of its own, never the one that is planning the user's
// query.
#pragma once

#include <memory>

#include "codec/parquet_io.h"

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

std::unique_ptr<ParquetIo> MakeParquetIo(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
