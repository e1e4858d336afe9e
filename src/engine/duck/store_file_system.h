// Lets DuckDB read and write through an ObjectStore, so that tables' files get its promises: a location is
// never a pattern, and a written file appears whole, and durable, when it is closed. It also serves the URIs
// that users give to read_parquet and the like, which are patterns. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "storage/object_store.h"
#include "table/data_file.h"

namespace duckdb {
class ClientContext;
class DatabaseInstance;
struct OpenFileInfo;
}  // namespace duckdb

namespace lochan::engine {

class RemoteParquet;

inline constexpr std::string_view kLocalPrefix = "lochan-store://";
// DuckDB fetches ahead, and joins ranges that lie close, only if a path's scheme is one that it knows to be
// remote.
inline constexpr std::string_view kRemotePrefix = "s3://lochan:store/";
inline constexpr std::string_view kPlainTypesPrefix = "plain-types:";
inline constexpr std::string_view kUnpackedPrefix = "unpacked:";

void RegisterStoreFileSystem(duckdb::DatabaseInstance& database, ObjectStore& store);

// The path by which DuckDB reaches a location. COPY TO such a path needs USE_TMP_FILE false.
std::string StorePath(const std::string& location);

// Another, by which a Parquet file shows no logical type that DuckDB would read with a loss.
std::string PlainTypesPath(const std::string& location);

// Another, by which a Parquet file is read through the PageCache.
std::string UnpackedPath(const std::string& location);

// The location that a path stands for.
std::string LocationOf(const std::string& path);

using WriterWrapper = std::function<std::unique_ptr<ObjectWriter>(std::unique_ptr<ObjectWriter>)>;

// When `context` next opens `location` for writing, its bytes go to the writer that `wrap` makes of the
// store's.
void InterceptNextWriter(duckdb::ClientContext& context, const std::string& location,
                         const WriterWrapper& wrap);

// A table's data file. Its size is known and it never changes, so opening it costs no request. The caches
// tell it from an earlier file of that name by its size and `modified_ms`.
duckdb::OpenFileInfo ImmutableFile(const std::string& location, std::int64_t size_bytes,
                                   std::int64_t modified_ms = 0);
// Borrows the bytes that `file` holds.
duckdb::OpenFileInfo ImmutableFile(const DataFile& file);

// Null unless it is a table's Parquet file on a remote store. While it is held, DuckDB's reads of that file
// go through it.
std::shared_ptr<RemoteParquet> OpenRemoteParquet(duckdb::DatabaseInstance& database,
                                                 const duckdb::OpenFileInfo& file);

}  // namespace lochan::engine
