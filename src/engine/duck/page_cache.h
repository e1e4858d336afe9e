// Keeps the pages of Parquet files that are queried again and again, decompressed. That is a quarter of the
// work of a scan. The least recently used go when it is full, and any may when the database needs the memory.
// Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/lru_cache.h"
#include "codec/parquet_unpacking.h"
#include "duckdb/main/database.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "storage/object_store.h"
#include "table/data_file.h"

namespace lochan::engine {

class PageCache final : public duckdb::ObjectCacheEntry {
 public:
  static PageCache& Of(duckdb::DatabaseInstance& database);
  explicit PageCache(duckdb::DatabaseInstance& database) : database_(database) {}

  // Notes that a query scans the file, among others of `scan_bytes` in all. False the first time, which may
  // be the only one, and if that scan would drive out its own pages.
  bool Admit(const DataFile& file, double uncompressed_bytes, std::int64_t scan_bytes);
  // The file as codec/parquet_unpacking.h shows it. Sets `object.size_bytes` to the size that it then has.
  std::unique_ptr<ObjectReader> Open(std::unique_ptr<ObjectReader> file, ObjectInfo& object);

  static std::string ObjectType() { return "lochan_page_cache"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }  // It is never evicted.

 private:
  class Reader;
  struct Chunk;

  static constexpr std::int64_t kMaxBytes = std::int64_t{1} << 30;

  duckdb::DatabaseInstance& database_;
  LruCache<bool> scanned_{std::size_t{1} << 20};
  LruCache<parquet::UnpackedFile> files_{std::size_t{32} << 20};
  LruCache<Chunk> chunks_{kMaxBytes};
};

}  // namespace lochan::engine
