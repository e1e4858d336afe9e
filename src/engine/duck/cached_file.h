// One version of a remote file, read through blocks that the database keeps between statements, for as
// long as it has the memory. Blocks can be fetched ahead, on other threads. Thread-safe.
#pragma once

#include <cstdint>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/lru_cache.h"
#include "duckdb/main/database.hpp"
#include "storage/object_store.h"

namespace lochan::engine {

// Destroying it waits for what it is fetching.
class CachedFile final : public ObjectReader {
 public:
  struct Range {
    std::int64_t offset = 0;
    std::int64_t length = 0;
  };

  CachedFile(duckdb::DatabaseInstance& database, ObjectStore& store, const ObjectInfo& object);
  ~CachedFile() override;

  void ReadAt(std::int64_t offset, std::span<char> buffer) override;
  // Starts on those that are not there, in their order, joining those that lie close. Does not wait, and
  // leaves out what would take too many requests at once.
  void FetchAhead(std::span<const Range> ranges);
  // More might be gone before they are read.
  std::int64_t MaxBytesAhead() const;

 private:
  struct Blocks;

  void Start(std::int64_t first, std::int64_t end);
  void Fetch(std::int64_t first, std::int64_t end);
  bool CopyFromBlock(std::int64_t offset, std::span<char> buffer);

  duckdb::BufferManager& buffers_;
  const std::int64_t size_bytes_;
  const std::unique_ptr<ObjectReader> reader_;
  const duckdb::shared_ptr<Blocks> blocks_;
  // The newest blocks, by number, while memory is so short that the database would drop them unread.
  LruCache<std::string> spare_;
  std::list<std::future<void>> fetches_;  // Guarded by the mutex of `blocks_`.
};

}  // namespace lochan::engine
