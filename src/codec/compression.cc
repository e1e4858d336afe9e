#include "codec/compression.h"

#include <fmt/format.h>
#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "lochan/error.h"

namespace lochan {
namespace {

using Chunk = std::array<char, std::size_t{32} << 10>;

Error Damaged(std::string_view codec) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("{} data is damaged or cut short", codec)}};
}

void CheckSize(std::size_t size, std::size_t max_bytes) {
  if (size <= max_bytes) return;
  throw Error(ErrorCode::kLimit,
              {.what = fmt::format("compressed data holds more than the limit of {} bytes", max_bytes)});
}

// Takes one stream off the front. It does not say how much it holds, so a guess that was too small is made
// again.
std::string InflateFirst(std::string_view& bytes, Compression compression, std::size_t max_bytes) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  const bool is_gzip = compression == Compression::kGzip;
  const auto inflate = is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex;
  for (std::size_t guess = (bytes.size() * 16) + sizeof(Chunk);; guess *= 8) {
    const std::size_t room = std::min(guess, max_bytes);
    const auto buffer = std::make_unique_for_overwrite<char[]>(room);  // NOLINT(*-avoid-c-arrays)
    std::size_t taken = 0;
    std::size_t size = 0;
    const libdeflate_result result =
        inflate(state.get(), bytes.data(), bytes.size(), buffer.get(), room, &taken, &size);
    if (result == LIBDEFLATE_SUCCESS) {
      bytes.remove_prefix(taken);
      return {buffer.get(), size};
    }
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) throw Damaged(is_gzip ? "gzip" : "deflate");
    CheckSize(room + 1, max_bytes);
  }
}

// Gzip may have several members.
std::string Inflate(std::string_view bytes, Compression compression, std::size_t max_bytes) {
  std::string result = InflateFirst(bytes, compression, max_bytes);
  while (compression == Compression::kGzip && bytes.starts_with("\x1F\x8B"))
    result += InflateFirst(bytes, compression, max_bytes - result.size());
  return result;
}

std::string Unsnappy(std::string_view bytes, std::size_t max_bytes) {
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size)) throw Damaged("snappy");
  CheckSize(size, max_bytes);
  std::string result;
  if (!snappy::Uncompress(bytes.data(), bytes.size(), &result)) throw Damaged("snappy");
  return result;
}

// Streamed, unless it is one frame that says how much it holds, and that is not much.
std::string Unzstd(std::string_view bytes, std::size_t max_bytes) {
  constexpr std::size_t kMaxTrustedBytes = 16 << 20;
  if (const std::size_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
      size <= std::min(max_bytes, kMaxTrustedBytes) &&
      ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()) == bytes.size()) {
    std::string result(size, '\0');
    if (ZSTD_decompress(result.data(), size, bytes.data(), bytes.size()) != size) throw Damaged("zstandard");
    return result;
  }
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer input{.src = bytes.data(), .size = bytes.size(), .pos = 0};
  std::string result;
  Chunk chunk;
  while (true) {
    ZSTD_outBuffer output{.dst = chunk.data(), .size = chunk.size(), .pos = 0};
    const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) throw Damaged("zstandard");
    result.append(chunk.data(), output.pos);
    CheckSize(result.size(), max_bytes);
    if (input.pos < input.size) continue;
    if (wanted == 0) return result;
    if (output.pos < output.size) throw Damaged("zstandard");
  }
}

std::string Deflate(std::string_view bytes, Compression compression) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> state(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!state) throw std::bad_alloc();
  const auto deflate =
      compression == Compression::kGzip ? libdeflate_gzip_compress : libdeflate_deflate_compress;
  std::string result(libdeflate_gzip_compress_bound(state.get(), bytes.size()), '\0');
  result.resize(deflate(state.get(), bytes.data(), bytes.size(), result.data(), result.size()));
  return result;
}

std::string Snappy(std::string_view bytes) {
  std::string result;
  snappy::Compress(bytes.data(), bytes.size(), &result);
  return result;
}

std::string Zstd(std::string_view bytes, int level) {
  std::string result(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ZSTD_compress(result.data(), result.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  result.resize(size);
  return result;
}

}  // namespace

std::string Decompress(std::string_view bytes, Compression compression, std::size_t max_bytes) {
  if (compression == Compression::kSnappy) return Unsnappy(bytes, max_bytes);
  if (compression == Compression::kZstd) return Unzstd(bytes, max_bytes);
  return Inflate(bytes, compression, max_bytes);
}

std::string Compress(std::string_view bytes, Compression compression, int zstd_level) {
  if (compression == Compression::kSnappy) return Snappy(bytes);
  if (compression == Compression::kZstd) return Zstd(bytes, zstd_level);
  return Deflate(bytes, compression);
}

std::uint32_t Crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace lochan
