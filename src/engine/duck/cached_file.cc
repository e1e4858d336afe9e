#include "engine/duck/cached_file.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "duckdb/storage/buffer/block_handle.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "engine/duck/spillable_bytes.h"
#include "storage/unique_name.h"

namespace lochan::engine {
namespace {

constexpr std::int64_t kBlockBytes = 128 << 10;
constexpr std::int64_t kMaxRequestBlocks = (4 << 20) / kBlockBytes;
// Reading past so many takes less time than another request.
constexpr std::int64_t kMaxGapBlocks = (1 << 20) / kBlockBytes;
constexpr std::size_t kMaxRequestsAhead = 24;

}  // namespace

struct CachedFile::Blocks final : duckdb::ObjectCacheEntry {
  struct Block {
    bool IsWanting() const { return !coming.valid() && (!held || held->GetMemory().IsUnloaded()); }

    duckdb::shared_ptr<duckdb::BlockHandle> held;  // The buffer manager may drop its bytes.
    std::shared_future<void> coming;
  };

  explicit Blocks(std::int64_t file_bytes)
      : own_bytes(sizeof(duckdb::BlockHandle) * (4 + (2 * file_bytes / kBlockBytes))) {}

  static std::string ObjectType() { return "lochan_blocks"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override {
    return std::min<std::size_t>(own_bytes, 16 << 20);
  }

  const std::size_t own_bytes;
  std::mutex mutex;
  std::unordered_map<std::int64_t, Block> by_number;
};

CachedFile::CachedFile(duckdb::DatabaseInstance& database, ObjectStore& store, const ObjectInfo& object)
    : buffers_(database.GetBufferManager()),
      size_bytes_(object.size_bytes),
      reader_(store.OpenReaderOfSize(object.location, object.size_bytes)),
      blocks_(IsIdentified(object) ? database.GetObjectCache().GetOrCreate<Blocks>(
                                         Blocks::ObjectType() + ' ' + object.Stamp() + ' ' + object.location,
                                         object.size_bytes)
                                   : duckdb::make_shared_ptr<Blocks>(object.size_bytes)),
      spare_(2 * MaxBytesAhead()) {}

CachedFile::~CachedFile() = default;

std::int64_t CachedFile::MaxBytesAhead() const {
  return static_cast<std::int64_t>(std::min<std::size_t>(64 << 20, buffers_.GetMaxMemory() / 16));
}

void CachedFile::ReadAt(std::int64_t offset, std::span<char> buffer) {
  if (offset < 0 || offset > size_bytes_ - std::ssize(buffer)) return reader_->ReadAt(offset, buffer);
  while (!buffer.empty()) {
    const std::span<char> part =
        buffer.first(std::min(std::ssize(buffer), kBlockBytes - (offset % kBlockBytes)));
    if (!CopyFromBlock(offset, part)) {
      FetchAhead({{{offset, std::ssize(buffer)}}});
      // With too little memory, a block may be gone as soon as it has come.
      if (!CopyFromBlock(offset, part)) return reader_->ReadAt(offset, buffer);
    }
    offset += std::ssize(part);
    buffer = buffer.subspan(part.size());
  }
}

// Waits for a block that is coming, and throws what kept it away.
bool CachedFile::CopyFromBlock(std::int64_t offset, std::span<char> buffer) {
  std::unique_lock lock(blocks_->mutex);
  const Blocks::Block& block = blocks_->by_number[offset / kBlockBytes];
  if (const std::shared_future<void> coming = block.coming; coming.valid()) {
    lock.unlock();
    coming.get();
    lock.lock();
  }
  duckdb::shared_ptr<duckdb::BlockHandle> held = block.held;
  lock.unlock();
  if (const auto spare = spare_.Find(std::to_string(offset / kBlockBytes))) {
    spare->copy(buffer.data(), buffer.size(), offset % kBlockBytes);
    return true;
  }
  const duckdb::BufferHandle pinned = held ? buffers_.Pin(held) : duckdb::BufferHandle();
  if (pinned.IsValid()) std::memcpy(buffer.data(), pinned.Ptr() + (offset % kBlockBytes), buffer.size());
  return pinned.IsValid();
}

void CachedFile::FetchAhead(std::span<const Range> ranges) {
  const std::scoped_lock lock(blocks_->mutex);
  fetches_.remove_if([](const std::future<void>& fetch) {
    return fetch.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  const auto is_wanting = [&](std::int64_t number) {
    return blocks_->by_number[number].IsWanting() && !spare_.Find(std::to_string(number));
  };
  std::int64_t first = 0;
  std::int64_t end = 0;
  const auto can_join = [&](std::int64_t number) {
    return number >= end && number - end <= kMaxGapBlocks && number - first < kMaxRequestBlocks &&
           std::ranges::all_of(std::views::iota(end, number), is_wanting);
  };
  for (const auto& [offset, length] : ranges) {
    const std::int64_t stop = std::min(offset + length, size_bytes_);
    for (std::int64_t number = offset / kBlockBytes; number * kBlockBytes < stop; ++number) {
      if (!is_wanting(number) || (number >= first && number < end)) continue;
      if (first == end || !can_join(number)) {
        Start(std::exchange(first, number), end);
        if (fetches_.size() >= kMaxRequestsAhead) return;
      }
      end = number + 1;
    }
  }
  Start(first, end);
}

void CachedFile::Start(std::int64_t first, std::int64_t end) {
  if (first == end) return;
  std::packaged_task<void()> fetch([this, first, end] { Fetch(first, end); });
  const std::shared_future<void> coming = fetch.get_future();
  fetches_.push_back(std::async(std::launch::async, [this, first, end, fetch = std::move(fetch)]() mutable {
    fetch();
    const std::scoped_lock lock(blocks_->mutex);
    for (std::int64_t number = first; number < end; ++number) blocks_->by_number[number].coming = {};
  }));
  for (std::int64_t number = first; number < end; ++number) blocks_->by_number[number].coming = coming;
}

void CachedFile::Fetch(std::int64_t first, std::int64_t end) {
  std::string bytes(std::min(end * kBlockBytes, size_bytes_) - (first * kBlockBytes), '\0');
  reader_->ReadAt(first * kBlockBytes, bytes);
  const bool is_tight = buffers_.GetUsedMemory() > buffers_.GetMaxMemory() / 4 * 3;
  for (std::int64_t number = first; number < end; ++number) {
    const std::string_view part = std::string_view(bytes).substr((number - first) * kBlockBytes, kBlockBytes);
    if (is_tight)
      spare_.Insert(std::to_string(number), std::make_shared<const std::string>(part), part.size());
    duckdb::shared_ptr<duckdb::BlockHandle> held = KeepIfRoom(buffers_, part);
    const std::scoped_lock lock(blocks_->mutex);
    blocks_->by_number[number].held = std::move(held);
  }
}

}  // namespace lochan::engine
