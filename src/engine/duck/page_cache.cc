#include "engine/duck/page_cache.h"

#include <algorithm>
#include <utility>

#include "datafile/summary.h"
#include "engine/duck/spillable_bytes.h"
#include "storage/unique_name.h"

namespace lochan::engine {
namespace {

// A smaller file takes longer to open in this way than to decompress.
constexpr std::int64_t kLeastFileBytes = 512 << 10;

// What lies past the end of `bytes` is zero.
void CopyPart(std::string_view bytes, std::size_t offset, std::span<char> buffer) {
  const std::string_view part = bytes.substr(std::min(offset, bytes.size()), buffer.size());
  std::fill(std::ranges::copy(part, buffer.begin()).out, buffer.end(), '\0');
}

}  // namespace

struct PageCache::Chunk {
  duckdb::shared_ptr<duckdb::BlockHandle> block;  // The buffer manager may drop its bytes.
  std::size_t size = 0;
};

class PageCache::Reader final : public ObjectReader {
 public:
  Reader(PageCache& cache, std::string key, std::unique_ptr<ObjectReader> file, std::int64_t file_bytes,
         std::shared_ptr<const parquet::UnpackedFile> plan)
      : cache_(cache),
        key_(std::move(key)),
        file_(std::move(file)),
        file_bytes_(file_bytes),
        plan_(std::move(plan)) {}

  // DuckDB reads past the header of a page, and so at times into the space that follows it.
  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    const auto before = [&](std::int64_t end) {
      return buffer.first(std::clamp<std::int64_t>(end - offset, 0, std::ssize(buffer)));
    };
    if (offset < parquet::kFirstSlot) {
      const std::span<char> stored = offset < file_bytes_ ? before(file_bytes_) : buffer;
      CopyPart({}, 0, buffer.subspan(stored.size()));
      return file_->ReadAt(offset, stored);
    }
    const std::int64_t end = plan_->EndingOffset();
    if (offset + std::ssize(buffer) > end) {
      CopyPart({}, 0, before(end));
      return CopyPart(plan_->ending, std::max(offset, end) - end, buffer.subspan(before(end).size()));
    }
    ReadSlot((offset - parquet::kFirstSlot) / parquet::kSlotBytes, offset % parquet::kSlotBytes, buffer);
  }

 private:
  void ReadSlot(std::size_t slot, std::size_t offset, std::span<char> buffer) {
    duckdb::BufferManager& buffers = cache_.database_.GetBufferManager();
    const std::string key = key_ + std::to_string(slot);
    if (const std::shared_ptr<const std::string> pages = spare_.Find(key))
      return CopyPart(*pages, offset, buffer);
    const std::shared_ptr<const Chunk> chunk = cache_.chunks_.Find(key);
    if (duckdb::shared_ptr<duckdb::BlockHandle> block = chunk ? chunk->block : nullptr) {
      if (const duckdb::BufferHandle pinned = buffers.Pin(block); pinned.IsValid())
        return CopyPart({duckdb::char_ptr_cast(pinned.Ptr()), chunk->size}, offset, buffer);
    }
    const parquet::PackedChunk& packed = plan_->slots[slot];
    std::string stored(packed.length, '\0');
    file_->ReadAt(packed.offset, stored);
    const auto pages = std::make_shared<const std::string>(parquet::Unpack(packed, stored));
    CopyPart(*pages, offset, buffer);
    if (chunk) spare_.Insert(key, pages, pages->size());
    cache_.chunks_.Insert(key, std::make_shared<const Chunk>(KeepIfRoom(buffers, *pages), pages->size()),
                          pages->size() + duckdb::Storage::SECTOR_SIZE);
  }

  PageCache& cache_;
  const std::string key_;
  const std::unique_ptr<ObjectReader> file_;
  const std::int64_t file_bytes_;
  const std::shared_ptr<const parquet::UnpackedFile> plan_;
  // Chunks that the database has dropped once, and may well drop again between two of their pages.
  LruCache<std::string> spare_{std::size_t{64} << 20};
};

PageCache& PageCache::Of(duckdb::DatabaseInstance& database) {
  return *database.GetObjectCache().GetOrCreate<PageCache>(ObjectType(), database);
}

bool PageCache::Admit(const DataFile& file, double uncompressed_bytes, std::int64_t scan_bytes) {
  if (file.size_bytes < kLeastFileBytes || file.held) return false;
  const double like_files =
      std::max(1.0, static_cast<double>(scan_bytes) / static_cast<double>(file.size_bytes));
  const std::size_t room = std::min<std::size_t>(kMaxBytes, database_.GetBufferManager().GetMaxMemory() / 4);
  if (like_files * uncompressed_bytes > static_cast<double>(room)) return false;
  if (!IsIdentified({file.location, file.size_bytes, file.modified_ms.value_or(0)})) return false;
  if (scanned_.Find(file.location)) return true;
  scanned_.Insert(file.location, std::make_shared<const bool>(), file.location.size());
  return false;
}

std::unique_ptr<ObjectReader> PageCache::Open(std::unique_ptr<ObjectReader> file, ObjectInfo& object) {
  std::string key = object.Stamp() + ' ' + object.location + ' ';
  std::shared_ptr<const parquet::UnpackedFile> plan = files_.Find(key);
  if (!plan) {
    plan = std::make_shared<const parquet::UnpackedFile>(
        parquet::PlanUnpacking(datafile::ReadParquetFooter(*file, object.size_bytes), object.size_bytes));
    files_.Insert(key, plan, 2 * plan->ending.size());
  }
  const std::int64_t file_bytes =
      std::exchange(object.size_bytes, plan->EndingOffset() + std::ssize(plan->ending));
  return std::make_unique<Reader>(*this, std::move(key), std::move(file), file_bytes, std::move(plan));
}

}  // namespace lochan::engine
