#include "engine/plain_types_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "codec/parquet_plain_types.h"

namespace lochan::engine {
namespace {

constexpr std::int64_t kTrailerBytes = 8;  // The footer's length, and the magic number.

class PlainTypesReader final : public ObjectReader {
 public:
  PlainTypesReader(std::unique_ptr<ObjectReader> file, std::string location, std::int64_t size_bytes)
      : file_(std::move(file)), location_(std::move(location)), footer_end_(size_bytes - kTrailerBytes) {}

  void ReadAt(std::int64_t offset, std::span<char> into) override {
    file_->ReadAt(offset, into);
    const std::scoped_lock lock(mutex_);
    if (!footer_start_) footer_start_ = FindFooter();
    const std::int64_t start = std::max(offset, *footer_start_);
    const std::int64_t end = std::min(offset + std::ssize(into), footer_end_);
    if (start >= end) return;
    if (footer_.empty()) footer_ = ReadFooter(*footer_start_);
    std::copy_n(footer_.begin() + (start - *footer_start_), end - start, into.begin() + (start - offset));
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

  std::string ReadFooter(std::int64_t start) {
    std::string footer(static_cast<std::size_t>(footer_end_ - start), '\0');
    file_->ReadAt(start, footer);
    try {
      return parquet::HideLogicalTypes(footer);
    } catch (const Error& error) {
      throw error.At(location_);
    }
  }

  const std::unique_ptr<ObjectReader> file_;
  const std::string location_;
  const std::int64_t footer_end_;
  std::mutex mutex_;
  std::optional<std::int64_t> footer_start_;
  std::string footer_;
};

}  // namespace

std::unique_ptr<ObjectReader> MakePlainTypesReader(std::unique_ptr<ObjectReader> file, std::string location,
                                                   std::int64_t size_bytes) {
  return std::make_unique<PlainTypesReader>(std::move(file), std::move(location), size_bytes);
}

}  // namespace lochan::engine
