#include "commands/load/byte_input.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>
#include <utility>

namespace lochan::commands::load {
namespace {

using Chunk = std::array<char, 32 * 1024>;

constexpr std::int64_t kFirstDownloadBytes = std::int64_t{256} << 10;
constexpr std::int64_t kMaxDownloadBytes = std::int64_t{16} << 20;

}  // namespace

struct ByteInput::State {
  State(std::string file_name, const Cancellation& stop) : name(std::move(file_name)), cancellation(stop) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (file != nullptr) std::fclose(file);
    inflateEnd(&gzip);
    ZSTD_freeDStream(zstd);
  }

  [[noreturn]] void FailToRead() const {
    throw Error(ErrorCode::kIo,
                {.what = fmt::format("cannot read {}: {}", name, std::generic_category().message(errno))});
  }

  [[noreturn]] void FailToDecompress(std::string_view why) const {
    throw Error(ErrorCode::kCorrupt,
                {.what = fmt::format("the {} data is damaged: {}", compression, why), .where = name});
  }

  void Refill() {
    if (!unread.empty()) return;
    if (reader) return Download();
    unread = {stored.data(), std::fread(stored.data(), 1, stored.size(), file)};
    if (std::ferror(file) != 0) FailToRead();
  }

  // Many callers want only the start, so requests begin small.
  void Download() {
    const std::int64_t wanted = std::clamp(offset * 4, kFirstDownloadBytes, kMaxDownloadBytes);
    downloaded.resize(static_cast<std::size_t>(std::min(wanted, size_bytes - offset)));
    reader->ReadAt(offset, downloaded);
    offset += std::ssize(downloaded);
    unread = downloaded;
  }

  void Start() {
    Refill();
    if (unread.starts_with("\x1F\x8B")) {
      compression = "gzip";
      if (inflateInit2(&gzip, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
    } else if (unread.starts_with("\x28\xB5\x2F\xFD")) {
      compression = "zstd";
      zstd = ZSTD_createDStream();
      if (zstd == nullptr) throw std::bad_alloc();
    }
  }

  // These two move bytes from `unread` to `expanded`, and return how many came out.
  std::size_t Inflate() {
    gzip.next_in = reinterpret_cast<const Bytef*>(unread.data());
    gzip.avail_in = unread.size();
    gzip.next_out = reinterpret_cast<Bytef*>(expanded.data());
    gzip.avail_out = expanded.size();
    const int status = inflate(&gzip, Z_NO_FLUSH);
    if (status < 0 && status != Z_BUF_ERROR)
      FailToDecompress(gzip.msg != nullptr ? gzip.msg : zError(status));
    unread.remove_prefix(unread.size() - gzip.avail_in);
    within_frame = status != Z_STREAM_END;
    if (!within_frame) inflateReset(&gzip);  // Another member may follow.
    return expanded.size() - gzip.avail_out;
  }

  std::size_t ExpandZstd() {
    ZSTD_inBuffer in = {unread.data(), unread.size(), 0};
    ZSTD_outBuffer out = {expanded.data(), expanded.size(), 0};
    const std::size_t status = ZSTD_decompressStream(zstd, &out, &in);
    if (ZSTD_isError(status) != 0) FailToDecompress(ZSTD_getErrorName(status));
    unread.remove_prefix(in.pos);
    within_frame = status != 0;
    return out.pos;
  }

  std::string name;
  const Cancellation& cancellation;
  std::FILE* file = nullptr;
  std::unique_ptr<ObjectReader> reader;  // In place of `file`.
  std::int64_t size_bytes = 0;
  std::int64_t offset = 0;
  std::string downloaded;
  std::string_view compression = "uncompressed";
  z_stream gzip = {};
  ZSTD_DStream* zstd = nullptr;
  bool within_frame = false;
  Chunk stored;
  std::string_view unread;
  Chunk expanded;
};

ByteInput::ByteInput(const std::string& path, std::string name, const Cancellation& cancellation, Bytes bytes)
    : state_(std::make_unique<State>(std::move(name), cancellation)) {
  State& state = *state_;
  state.file = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe");
  if (state.file == nullptr) state.FailToRead();
  if (bytes == Bytes::kExpanded) state.Start();
}

ByteInput::ByteInput(std::unique_ptr<ObjectReader> reader, std::int64_t size_bytes, std::string name,
                     const Cancellation& cancellation, Bytes bytes)
    : state_(std::make_unique<State>(std::move(name), cancellation)) {
  state_->reader = std::move(reader);
  state_->size_bytes = size_bytes;
  if (bytes == Bytes::kExpanded) state_->Start();
}

ByteInput::~ByteInput() = default;

std::string_view ByteInput::Compression() const { return state_->compression; }

std::string_view ByteInput::Read() {
  State& state = *state_;
  while (true) {
    state.cancellation.ThrowIfRequested();
    state.Refill();
    if (state.compression == "uncompressed") {
      const std::string_view bytes = state.unread.substr(0, sizeof(Chunk));
      state.unread.remove_prefix(bytes.size());
      return bytes;
    }
    const bool at_end = state.unread.empty();
    if (at_end && !state.within_frame) return {};
    const std::size_t size = state.zstd != nullptr ? state.ExpandZstd() : state.Inflate();
    if (size > 0) return {state.expanded.data(), size};
    if (at_end && state.within_frame) state.FailToDecompress("it is cut short");
  }
}

std::shared_ptr<ScratchFile> CopyOf(ByteInput& input) {
  auto copy = std::make_shared<ScratchFile>();
  for (std::string_view bytes; !(bytes = input.Read()).empty();) copy->Append(bytes);
  return copy;
}

}  // namespace lochan::commands::load
