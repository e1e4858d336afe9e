// Bytes that wait in memory that can spill to disk. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "duckdb/storage/buffer_manager.hpp"

namespace lochan::engine {

class SpillableBytes {
 public:
  SpillableBytes(duckdb::BufferManager& buffers, std::string_view bytes);

  std::int64_t Size() const { return size_; }
  std::string Bytes();
  // And gives back their memory.
  std::string Take() &&;

 private:
  duckdb::BufferManager* buffers_;
  std::int64_t size_;
  duckdb::shared_ptr<duckdb::BlockHandle> block_;
};

// For a cache: a block that the buffer manager drops when it needs the room. Null if it has none.
duckdb::shared_ptr<duckdb::BlockHandle> KeepIfRoom(duckdb::BufferManager& buffers, std::string_view bytes);

}  // namespace lochan::engine
