#include "codec/compression.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>
#include <new>

#include "lochan/error.h"

namespace lochan {
namespace {

constexpr int kBareWindow = -MAX_WBITS;
constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr int kDefaultMemoryLevel = 8;

using Chunk = std::array<char, std::size_t{32} << 10>;

Error Damaged(std::string_view codec) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("{} data is damaged or cut short", codec)}};
}

void CheckSize(std::size_t size, std::size_t max_bytes) {
  if (size <= max_bytes) return;
  throw Error(ErrorCode::kLimit,
              {.what = fmt::format("compressed data holds more than the limit of {} bytes", max_bytes)});
}

void SetInput(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void SetOutput(z_stream& stream, char* buffer, std::size_t size) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer);
  stream.avail_out = static_cast<uInt>(size);
}

std::string Inflate(std::string_view bytes, int window, std::size_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  SetInput(stream, bytes);
  std::string result;
  Chunk chunk;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    SetOutput(stream, chunk.data(), chunk.size());
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Damaged(window == kGzipWindow ? "gzip" : "deflate");
    result.append(chunk.data(), chunk.size() - stream.avail_out);
    CheckSize(result.size(), max_bytes);
  }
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

// Streamed, since a frame need not say how much it holds.
std::string Unzstd(std::string_view bytes, std::size_t max_bytes) {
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

std::string Deflate(std::string_view bytes, int window) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window, kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  SetInput(stream, bytes);
  SetOutput(stream, result.data(), result.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END || stream.total_in != bytes.size()) {
    throw Error(ErrorCode::kLimit, {.what = fmt::format("cannot compress {} bytes at once", bytes.size())});
  }
  result.resize(stream.total_out);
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
  return Inflate(bytes, compression == Compression::kGzip ? kGzipWindow : kBareWindow, max_bytes);
}

std::string Compress(std::string_view bytes, Compression compression, int zstd_level) {
  if (compression == Compression::kSnappy) return Snappy(bytes);
  if (compression == Compression::kZstd) return Zstd(bytes, zstd_level);
  return Deflate(bytes, compression == Compression::kGzip ? kGzipWindow : kBareWindow);
}

std::uint32_t Crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace lochan
