// Compression of whole buffers, as metadata files use it. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace lochan {

// kDeflate is the bare stream of RFC 1951, and kSnappy has no framing.
enum class Compression : std::uint8_t { kDeflate, kGzip, kSnappy, kZstd };

// Throws kCorrupt if `bytes` is damaged or cut short, and kLimit if it holds more than `max_bytes`.
std::string Decompress(std::string_view bytes, Compression compression, std::size_t max_bytes);

// By default it favours speed, since every commit does it.
std::string Compress(std::string_view bytes, Compression compression, int zstd_level = 1);

std::uint32_t Crc32(std::string_view bytes);

}  // namespace lochan
