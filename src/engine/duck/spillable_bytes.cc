#include "engine/duck/spillable_bytes.h"

#include <algorithm>

namespace lochan::engine {

SpillableBytes::SpillableBytes(duckdb::BufferManager& buffers, std::string_view bytes)
    : buffers_(&buffers), size_(std::ssize(bytes)) {
  // Blocks of the usual size spill into one file, and others each into a file of its own.
  const std::size_t usual = buffers.GetBlockSize();
  const std::size_t size = bytes.size() > usual / 2 ? std::max(usual, bytes.size()) : bytes.size();
  const duckdb::BufferHandle pinned = buffers.Allocate(duckdb::MemoryTag::EXTENSION, size, false);
  std::ranges::copy(bytes, duckdb::char_ptr_cast(pinned.Ptr()));
  block_ = pinned.GetBlockHandle();
}

std::string SpillableBytes::Bytes() {
  const duckdb::BufferHandle pinned = buffers_->Pin(block_);
  return {duckdb::char_ptr_cast(pinned.Ptr()), static_cast<std::size_t>(size_)};
}

std::string SpillableBytes::Take() && {
  std::string bytes = Bytes();
  block_.reset();
  return bytes;
}

duckdb::shared_ptr<duckdb::BlockHandle> KeepIfRoom(duckdb::BufferManager& buffers, std::string_view bytes) {
  try {
    const duckdb::BufferHandle pinned =
        buffers.Allocate(duckdb::MemoryTag::EXTERNAL_FILE_CACHE, bytes.size());
    std::ranges::copy(bytes, duckdb::char_ptr_cast(pinned.Ptr()));
    return pinned.GetBlockHandle();
  } catch (const duckdb::OutOfMemoryException&) {
    return nullptr;
  }
}

}  // namespace lochan::engine
