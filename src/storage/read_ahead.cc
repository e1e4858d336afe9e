#include "storage/read_ahead.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

namespace lochan {
namespace {

constexpr std::int64_t kWindowBytes = std::int64_t{4} << 20;

class AheadReader final : public ObjectReader {
 public:
  AheadReader(std::unique_ptr<ObjectReader> reader, std::int64_t size_bytes)
      : reader_(std::move(reader)), size_bytes_(size_bytes) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    const std::int64_t end = offset + std::ssize(buffer);
    if (std::ssize(buffer) >= kWindowBytes || offset < 0 || end > size_bytes_)
      return reader_->ReadAt(offset, buffer);
    if (buffer.empty()) return;
    const std::scoped_lock lock(mutex_);
    if (offset < start_ || end > start_ + std::ssize(window_)) {
      std::string window(static_cast<std::size_t>(std::min(kWindowBytes, size_bytes_ - offset)), '\0');
      reader_->ReadAt(offset, window);
      window_ = std::move(window);
      start_ = offset;
    }
    window_.copy(buffer.data(), buffer.size(), static_cast<std::size_t>(offset - start_));
  }

 private:
  const std::unique_ptr<ObjectReader> reader_;
  const std::int64_t size_bytes_;
  std::mutex mutex_;
  std::int64_t start_ = 0;
  std::string window_;
};

}  // namespace

std::unique_ptr<ObjectReader> ReadingAhead(std::unique_ptr<ObjectReader> reader, std::int64_t size_bytes) {
  return std::make_unique<AheadReader>(std::move(reader), size_bytes);
}

}  // namespace lochan
