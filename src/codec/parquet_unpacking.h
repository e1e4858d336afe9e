// Shows a Parquet file as one whose pages are not compressed. The bytes of the file keep their places. Far
// past them, each column chunk that is worth it has a slot for its unpacked pages, and a new footer points
// there. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codec/thrift.h"

namespace lochan::parquet {

inline constexpr std::int64_t kFirstSlot = std::int64_t{1} << 48;
inline constexpr std::int64_t kSlotBytes = std::int64_t{1} << 28;

struct PackedChunk {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t codec = 0;
  std::int64_t value_count = 0;
  std::int64_t unpacked_bytes = 0;  // By what the footer says.
};

struct UnpackedFile {
  std::vector<PackedChunk> slots;
  std::string ending;  // It follows the last slot: the footer, its length and the magic number.

  std::int64_t EndingOffset() const { return kFirstSlot + (std::ssize(slots) * kSlotBytes); }
};

// These throw kCorrupt.
UnpackedFile PlanUnpacking(thrift::Struct footer, std::int64_t file_bytes);
// What the slot of a chunk starts with. `pages` are the chunk's bytes.
std::string Unpack(const PackedChunk& chunk, std::string_view pages);

}  // namespace lochan::parquet
