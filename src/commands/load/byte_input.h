// A file's bytes in order, decompressed if it is gzip or zstd. One thread at a time.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/cancellation.h"
#include "base/scratch_file.h"
#include "storage/object_store.h"

namespace lochan::commands::load {

enum class Bytes : std::uint8_t { kExpanded, kAsStored };

class ByteInput {
 public:
  // The path `-` is standard input. `name` is for messages.
  ByteInput(const std::string& path, std::string name, const Cancellation& cancellation,
            Bytes bytes = Bytes::kExpanded);
  ByteInput(std::unique_ptr<ObjectReader> reader, std::int64_t size_bytes, std::string name,
            const Cancellation& cancellation, Bytes bytes = Bytes::kExpanded);
  ~ByteInput();

  // "gzip", "zstd" or "uncompressed", as the engine's readers name it.
  std::string_view Compression() const;
  // The next bytes, lent until the next call; none at the end. Throws kCorrupt if compressed data is damaged
  // or cut short.
  std::string_view Read();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The rest of `input`.
std::shared_ptr<ScratchFile> CopyOf(ByteInput& input);

}  // namespace lochan::commands::load
