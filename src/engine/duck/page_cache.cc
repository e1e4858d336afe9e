#include "engine/duck/page_cache.h"

#include <algorithm>
#include <utility>

#include "datafile/summary.h"
#include "duckdb/storage/buffer_manager.hpp"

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
  Reader(PageCache& cache, std::string key, std::unique_ptr<ObjectReader> file,
         std::shared_ptr<const parquet::UnpackedFile> plan)
      : cache_(cache), key_(std::move(key)), file_(std::move(file)), plan_(std::move(plan)) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    if (offset < parquet::kFirstSlot) return file_->ReadAt(offset, buffer);
    const std::int64_t end = plan_->EndingOffset();
    if (offset + std::ssize(buffer) > end) {
      const auto before = static_cast<std::size_t>(std::max<std::int64_t>(0, end - offset));
      CopyPart({}, 0, buffer.first(before));
      return CopyPart(plan_->ending, std::max(offset, end) - end, buffer.subspan(before));
    }
    ReadSlot((offset - parquet::kFirstSlot) / parquet::kSlotBytes, offset % parquet::kSlotBytes, buffer);
  }

 private:
  void ReadSlot(std::size_t slot, std::size_t offset, std::span<char> buffer) {
    duckdb::BufferManager& buffers = cache_.database_.GetBufferManager();
    const std::string key = key_ + std::to_string(slot);
    if (const std::shared_ptr<const Chunk> chunk = cache_.chunks_.Find(key)) {
      duckdb::shared_ptr<duckdb::BlockHandle> block = chunk->block;
      if (const duckdb::BufferHandle pinned = buffers.Pin(block); pinned.IsValid())
        return CopyPart({duckdb::char_ptr_cast(pinned.Ptr()), chunk->size}, offset, buffer);
    }
    const parquet::PackedChunk& packed = plan_->slots[slot];
    std::string pages(packed.length, '\0');
    file_->ReadAt(packed.offset, pages);
    pages = parquet::Unpack(packed, pages);
    CopyPart(pages, offset, buffer);
    try {
      duckdb::BufferHandle pinned = buffers.Allocate(duckdb::MemoryTag::EXTERNAL_FILE_CACHE, pages.size());
      std::ranges::copy(pages, duckdb::char_ptr_cast(pinned.Ptr()));
      cache_.chunks_.Insert(key, std::make_shared<const Chunk>(pinned.GetBlockHandle(), pages.size()),
                            pinned.GetFileBuffer().AllocSize());
    } catch (const duckdb::OutOfMemoryException&) {  // NOLINT(bugprone-empty-catch): it is unpacked again.
    }
  }

  PageCache& cache_;
  const std::string key_;
  const std::unique_ptr<ObjectReader> file_;
  const std::shared_ptr<const parquet::UnpackedFile> plan_;
};

PageCache& PageCache::Of(duckdb::DatabaseInstance& database) {
  return *database.GetObjectCache().GetOrCreate<PageCache>(ObjectType(), database);
}

bool PageCache::Admit(const DataFile& file, std::int64_t scan_bytes) {
  const auto room =
      std::min(kMaxBytes, static_cast<std::int64_t>(database_.GetBufferManager().GetMaxMemory() / 4));
  // Pages are seldom more than twice their stored size for the columns that a query reads.
  if (file.size_bytes < kLeastFileBytes || file.held || std::max(scan_bytes, file.size_bytes) > room / 2)
    return false;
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
  object.size_bytes = plan->EndingOffset() + std::ssize(plan->ending);
  return std::make_unique<Reader>(*this, std::move(key), std::move(file), std::move(plan));
}

}  // namespace lochan::engine
