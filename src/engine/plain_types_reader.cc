#include "engine/plain_types_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "codec/parquet_lz4.h"
#include "codec/parquet_plain_types.h"
#include "lochan/error.h"

namespace lochan::engine {
namespace {

constexpr std::int64_t kTrailerBytes = 8;  // The footer's length, and the magic number.

// Copies as much of `bytes` as lies where `into` does.
void Overlay(std::string_view bytes, std::int64_t bytes_offset, std::span<char> into, std::int64_t offset) {
  const std::int64_t start = std::max(offset, bytes_offset);
  const std::int64_t end = std::min(offset + std::ssize(into), bytes_offset + std::ssize(bytes));
  if (start < end)
    std::copy_n(bytes.begin() + (start - bytes_offset), end - start, into.begin() + (start - offset));
}

class PlainTypesReader final : public ObjectReader {
 public:
  PlainTypesReader(std::unique_ptr<ObjectReader> file, std::string location, std::int64_t size_bytes)
      : file_(std::move(file)), location_(std::move(location)), footer_end_(size_bytes - kTrailerBytes) {}

  void ReadAt(std::int64_t offset, std::span<char> into) override {
    file_->ReadAt(offset, into);
    const std::scoped_lock lock(mutex_);
    try {
      if (!footer_start_) ReadFooter();
      Overlay(footer_, *footer_start_, into, offset);
      auto chunk = std::ranges::upper_bound(framed_, offset, {}, &parquet::FramedChunk::offset);
      if (chunk != framed_.begin()) --chunk;
      for (; chunk != framed_.end() && chunk->offset < offset + std::ssize(into); ++chunk) {
        if (chunk->length > offset - chunk->offset) Overlay(Unframed(*chunk), chunk->offset, into, offset);
      }
    } catch (const Error& error) {
      throw error.At(location_);
    }
  }

 private:
  // A file that does not end as it should passes unchanged, for the Parquet reader to refuse.
  std::int64_t FindFooter() {
    if (footer_end_ < 0) return footer_end_;
    std::array<char, kTrailerBytes> trailer{};
    file_->ReadAt(footer_end_, trailer);
    std::uint32_t length = 0;
    std::memcpy(&length, trailer.data(), sizeof length);
    const bool is_sound =
        std::string_view(trailer.data(), trailer.size()).ends_with("PAR1") && length <= footer_end_;
    return is_sound ? footer_end_ - length : footer_end_;
  }

  std::string Read(std::int64_t offset, std::int64_t length) {
    std::string bytes(static_cast<std::size_t>(length), '\0');
    file_->ReadAt(offset, bytes);
    return bytes;
  }

  void ReadFooter() {
    const std::int64_t start = FindFooter();
    if (start < footer_end_) {
      footer_ = parquet::HideLogicalTypes(Read(start, footer_end_ - start));
      framed_ = parquet::RelabelFramedChunks(footer_);
    }
    const auto lies_outside = [&](const parquet::FramedChunk& chunk) {
      return chunk.offset < 0 || chunk.length < 0 || chunk.length > start - chunk.offset;
    };
    if (std::ranges::any_of(framed_, lies_outside))
      throw Error(ErrorCode::kCorrupt, {.what = "a column lies outside its Parquet file"});
    footer_start_ = start;
  }

  // A row group's columns are read by turns, a page at a time.
  const std::string& Unframed(const parquet::FramedChunk& chunk) {
    if (std::exchange(row_group_, chunk.row_group) != chunk.row_group) unframed_.clear();
    std::string& pages = unframed_[chunk.offset];
    if (pages.empty()) pages = parquet::Unframe(Read(chunk.offset, chunk.length));
    return pages;
  }

  const std::unique_ptr<ObjectReader> file_;
  const std::string location_;
  const std::int64_t footer_end_;
  std::mutex mutex_;
  std::optional<std::int64_t> footer_start_;
  std::string footer_;
  std::vector<parquet::FramedChunk> framed_;
  std::size_t row_group_ = 0;
  std::map<std::int64_t, std::string> unframed_;  // Of that row group, by offset.
};

}  // namespace

std::unique_ptr<ObjectReader> MakePlainTypesReader(std::unique_ptr<ObjectReader> file, std::string location,
                                                   std::int64_t size_bytes) {
  return std::make_unique<PlainTypesReader>(std::move(file), std::move(location), size_bytes);
}

}  // namespace lochan::engine
