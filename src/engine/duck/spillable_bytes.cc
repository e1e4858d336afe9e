#include "engine/duck/spillable_bytes.h"

#include <algorithm>

namespace lochan::engine {

SpillableBytes::SpillableBytes(duckdb::BufferManager& buffers, const std::string& bytes)
    : buffers_(&buffers), size_(std::ssize(bytes)) {
  const duckdb::BufferHandle pinned = buffers.Allocate(duckdb::MemoryTag::EXTENSION, bytes.size(), false);
  std::ranges::copy(bytes, duckdb::char_ptr_cast(pinned.Ptr()));
  block_ = pinned.GetBlockHandle();
}

std::string SpillableBytes::Bytes() {
  const duckdb::BufferHandle pinned = buffers_->Pin(block_);
  return {duckdb::char_ptr_cast(pinned.Ptr()), static_cast<std::size_t>(size_)};
}

}  // namespace lochan::engine
