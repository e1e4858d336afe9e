// Impala and old releases of Hive do not mark their Parquet columns of text as such, so DuckDB takes them for
// bytes, and its own cast would spell most of those as escapes.
#pragma once

namespace duckdb {
class ClientContext;
}

namespace lochan::engine {

// Makes the casts from BLOB to VARCHAR that are bound in `files`, and no others, read the bytes as UTF-8.
void ReadBytesAsText(duckdb::ClientContext& files);

}  // namespace lochan::engine
