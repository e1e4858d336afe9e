#include "engine/duck/remote_parquet.h"

#include <algorithm>

namespace lochan::engine {
namespace {

// A file that is no longer is fetched whole.
constexpr std::int64_t kSmallFileBytes = 1 << 20;
constexpr std::int64_t kUsualFooterBytes = 128 << 10;
constexpr std::int64_t kFirstBytesAhead = 16 << 20;
// A scan that passes over more row groups is taken for a search.
constexpr std::size_t kMaxSkippedRowGroups = 3;

}  // namespace

RemoteParquet::RemoteParquet(duckdb::DatabaseInstance& database, ObjectStore& store, const ObjectInfo& object)
    : size_bytes_(object.size_bytes), file_(database, store, object) {
  const std::int64_t length = size_bytes_ <= kSmallFileBytes ? size_bytes_ : kUsualFooterBytes;
  file_.FetchAhead({{{size_bytes_ - length, length}}});
}

void RemoteParquet::Expect(const std::vector<std::size_t>& columns) {
  const std::scoped_lock lock(mutex_);
  if (size_bytes_ <= kSmallFileBytes) return;
  if (!map_) map_ = datafile::MapParquetChunks(file_, size_bytes_);
  for (const std::size_t column : columns) {
    if (const auto leaf = map_->lone_leaves.find(column); leaf != map_->lone_leaves.end())
      leaves_.insert(leaf->second);
  }
}

void RemoteParquet::ReadAt(std::int64_t offset, std::span<char> buffer) {
  NoteRead(offset);
  file_.ReadAt(offset, buffer);
}

void RemoteParquet::NoteRead(std::int64_t offset) {
  const std::scoped_lock lock(mutex_);
  if (!map_) return;
  const std::vector<datafile::ChunkMap::Chunk>& chunks = map_->chunks;
  const auto next = std::ranges::upper_bound(chunks, offset, {}, &datafile::ChunkMap::Chunk::offset);
  if (next == chunks.begin() || offset - next[-1].offset >= next[-1].length) return;
  const std::size_t row_group = next[-1].row_group;
  const bool is_new_leaf = leaves_.insert(next[-1].leaf).second;
  const auto [begun, is_new_row_group] = begun_row_groups_.insert(row_group);
  if (is_new_row_group) {
    const auto is_near = [&](std::size_t other) {
      return std::max(other, row_group) - std::min(other, row_group) <= kMaxSkippedRowGroups + 1;
    };
    // Threads may come out of turn.
    const bool goes_on = (begun != begun_row_groups_.begin() && is_near(*std::prev(begun))) ||
                         (std::next(begun) != begun_row_groups_.end() && is_near(*std::next(begun)));
    bytes_ahead_ =
        goes_on ? std::min(file_.MaxBytesAhead(), std::max(kFirstBytesAhead, 2 * bytes_ahead_)) : 0;
  }
  if (is_new_leaf || is_new_row_group) FetchFrom(row_group);
}

void RemoteParquet::FetchFrom(std::size_t row_group) {
  std::vector<CachedFile::Range> ranges;
  std::int64_t room = bytes_ahead_;
  for (const datafile::ChunkMap::Chunk& chunk : map_->chunks) {
    if (chunk.row_group < row_group || !leaves_.contains(chunk.leaf)) continue;
    if (chunk.row_group == row_group) {
      ranges.push_back({chunk.offset, chunk.length});
    } else if (room > 0) {
      ranges.push_back({chunk.offset, std::min(chunk.length, room)});
      room -= chunk.length;
    }
  }
  file_.FetchAhead(ranges);
}

}  // namespace lochan::engine
