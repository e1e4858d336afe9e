// Bytes in memory as a file.
#pragma once

#include "storage/object_store.h"

namespace lochan::fuzz {

class BytesReader final : public ObjectReader {
 public:
  explicit BytesReader(std::string_view bytes) : bytes_(bytes) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    if (offset < 0 || offset > std::ssize(bytes_) - std::ssize(buffer))
      throw TooShort(offset, buffer.size(), "");
    bytes_.copy(buffer.data(), buffer.size(), static_cast<std::size_t>(offset));
  }

 private:
  std::string_view bytes_;
};

}  // namespace lochan::fuzz
