#include "formats/hudi/log_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "base/text.h"
#include "codec/avro_file.h"
#include "formats/hudi/java_data.h"

namespace lochan::hudi {
namespace {

constexpr std::string_view kMagic = "#HUDI#";
constexpr std::string_view kSubject = "a Hudi log block";
constexpr std::int64_t kMagicBytes = std::ssize(kMagic);
constexpr std::int64_t kTailBytes = 4 + 8;
constexpr std::int32_t kFormatVersion = 1;
constexpr std::int32_t kContentVersion = 3;

enum class BlockType : std::uint8_t { kCommand, kDelete, kCorrupt, kAvro, kHFile, kParquet, kChangeFeed };
enum HeaderKey : std::uint8_t {
  kInstant = 0,
  kTargetInstant = 1,
  kSchema = 2,
  kCommandType = 3,
  kCompactedInstants = 4,
  kIsPartial = 7,
};
using Header = std::map<std::int32_t, std::string>;

Error Damaged(std::string_view problem) { return DataInput("", kSubject).Damaged(problem); }

Error Unsupported(std::string_view feature) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("{} is not supported", feature),
           .next = "compact the table with the engine that wrote it"}};
}

// Reads a window at a time, and keeps two: the start of a block, and its end with the start of the next.
class LogFile {
 public:
  LogFile(std::unique_ptr<ObjectReader> reader, std::int64_t size)
      : reader_(std::move(reader)), size_(size) {}

  // Whether too little is left for a block to have started there.
  bool EndsAt(std::int64_t offset) const { return size_ - offset < kMagicBytes; }
  bool HasMagicAt(std::int64_t offset) { return At(offset, kMagicBytes) == kMagic; }

  // Valid until the next call.
  std::string_view At(std::int64_t offset, std::int64_t length) {
    if (length < 0 || length > size_ - offset) throw Damaged("it ends too soon");
    if (!latest_.Covers(offset, length)) std::swap(latest_, earlier_);
    if (!latest_.Covers(offset, length)) {
      latest_.start = offset;
      latest_.bytes.resize(std::min(std::max(length, kWindowBytes), size_ - offset));
      reader_->ReadAt(offset, latest_.bytes);
    }
    return std::string_view(latest_.bytes).substr(offset - latest_.start, length);
  }

  // Nullopt if the block is torn: its two sizes differ, or what follows it is no block.
  std::optional<std::int64_t> EndOfBlock(std::int64_t start) {
    const std::int64_t body = start + kMagicBytes + 8;
    if (body > size_) return std::nullopt;
    const std::int64_t length = LongAt(body - 8);
    if (length < kTailBytes || length > size_ - body) return std::nullopt;
    const std::int64_t end = body + length;
    if (LongAt(end - 8) != length + kMagicBytes || !(EndsAt(end) || HasMagicAt(end))) return std::nullopt;
    return end;
  }

  std::int64_t NextMagic(std::int64_t from) {
    while (!EndsAt(from)) {
      const std::string_view part = At(from, std::min(kWindowBytes, size_ - from));
      const std::size_t found = part.find(kMagic);
      if (found != std::string_view::npos) return from + static_cast<std::int64_t>(found);
      from += std::ssize(part) - kMagicBytes + 1;
    }
    return size_;
  }

 private:
  static constexpr std::int64_t kWindowBytes = 64 << 10;

  struct Window {
    std::int64_t start = 0;
    std::string bytes;

    bool Covers(std::int64_t offset, std::int64_t length) const {
      return offset >= start && offset + length <= start + std::ssize(bytes);
    }
  };

  std::int64_t LongAt(std::int64_t offset) { return DataInput(At(offset, 8), kSubject).Long(); }

  std::unique_ptr<ObjectReader> reader_;
  std::int64_t size_;
  Window latest_;
  Window earlier_;
};

std::optional<LogBlock::Kind> KindOf(std::int32_t type, Header& header) {
  if (std::in_range<std::uint8_t>(type)) {
    switch (static_cast<BlockType>(type)) {
      case BlockType::kAvro: return LogBlock::Kind::kAvro;
      case BlockType::kParquet: return LogBlock::Kind::kParquet;
      case BlockType::kDelete: return LogBlock::Kind::kDelete;
      case BlockType::kCommand:
        if (header[kCommandType] == "0") return LogBlock::Kind::kRollback;
        throw Unsupported("a Hudi log command other than rollback");
      case BlockType::kHFile: throw Unsupported("a Hudi log block in HFile format");
      case BlockType::kCorrupt:
      case BlockType::kChangeFeed: return std::nullopt;
    }
  }
  throw Unsupported(fmt::format("a Hudi log block of type {}", type));
}

std::optional<LogBlock> ReadBlock(LogFile& file, std::int64_t start, std::int64_t end) {
  std::int64_t offset = start + kMagicBytes + 8;
  const auto skip = [&](std::int64_t length) {
    if (length < 0 || length > end - offset) throw Damaged("a part is larger than the whole");
    return std::exchange(offset, offset + length);
  };
  const auto take = [&](std::int64_t length) { return DataInput(file.At(skip(length), length), kSubject); };

  if (const std::int32_t version = take(4).Int(); version != kFormatVersion)
    throw Unsupported(fmt::format("version {} of Hudi's log format", version));
  const std::int32_t type = take(4).Int();
  Header header;
  for (std::int32_t count = take(4).Int(); count > 0; --count) {
    const std::int32_t key = take(4).Int();
    const std::int32_t length = take(4).Int();
    header[key] = take(length).Rest();
  }
  const std::optional<LogBlock::Kind> kind = KindOf(type, header);
  if (!kind) return std::nullopt;
  if (header[kInstant].empty()) throw Damaged("it names no instant");
  const std::int64_t content_length = take(8).Long();
  return LogBlock{.kind = *kind,
                  .instant = std::move(header[kInstant]),
                  .target_instant = std::move(header[kTargetInstant]),
                  .schema_json = std::move(header[kSchema]),
                  .is_partial = EqualsIgnoreCase(header[kIsPartial], "true"),
                  .compacted_instants = SplitList(header[kCompactedInstants]),
                  .content_offset = skip(content_length),
                  .content_length = content_length};
}

std::string Sized(const std::string& bytes) {
  if (!std::in_range<std::int32_t>(bytes.size())) {
    throw Error(ErrorCode::kLimit, {.what = "a Hudi log block would pass the limit of 2 GB",
                                    .next = "change fewer rows at a time"});
  }
  return IntBytes(static_cast<std::int32_t>(bytes.size())) + bytes;
}

std::string BlockHead(BlockType type, const std::string& instant, const std::string& schema_json,
                      std::int64_t content_bytes) {
  const std::string head = IntBytes(kFormatVersion) + IntBytes(static_cast<std::int32_t>(type)) +
                           IntBytes(2) + IntBytes(kInstant) + Sized(instant) + IntBytes(kSchema) +
                           Sized(schema_json) + LongBytes(content_bytes);
  return std::string(kMagic) + LongBytes(std::ssize(head) + content_bytes + kTailBytes) + head;
}

}  // namespace

std::vector<LogBlock> ListLogBlocks(ObjectStore& store, const std::string& location,
                                    std::int64_t size_bytes) try {
  LogFile file(store.OpenReader(location), size_bytes);
  if (!file.EndsAt(0) && !file.HasMagicAt(0)) throw Damaged("it does not start as one");
  std::vector<LogBlock> blocks;
  for (std::int64_t start = 0; !file.EndsAt(start);) {
    const std::optional<std::int64_t> end = file.EndOfBlock(start);
    if (end) {
      if (std::optional<LogBlock> block = ReadBlock(file, start, *end)) blocks.push_back(std::move(*block));
    }
    start = end ? *end : file.NextMagic(start + kMagicBytes);
  }
  return blocks;
} catch (const Error& error) {
  throw error.At(location);
}

std::string AvroContainerOf(const LogBlock& block, std::string_view content) {
  constexpr std::string_view kSync = "a block of a log";
  constexpr std::size_t kRunBytes = 1 << 20;
  static_assert(kSync.size() == avro::kSyncBytes);

  DataInput input(content, kSubject);
  if (const std::int32_t version = input.Int(); version < 1 || version > kContentVersion)
    throw Unsupported(fmt::format("a Hudi Avro block of version {}", version));
  std::string file = avro::HeaderBytes(block.schema_json, {}, kSync, avro::Codec::kNull);
  for (std::int32_t left = input.Int(); left > 0;) {
    avro::Encoder run;
    std::size_t count = 0;
    for (; left > 0 && run.Output().size() < kRunBytes; --left, ++count) run.Raw(input.Raw(input.Int()));
    file += avro::BlockBytes(count, run, kSync, avro::Codec::kNull);
  }
  if (!input.Rest().empty()) throw Damaged("bytes are left after its last record");
  return file;
}

std::vector<DeletedKey> ReadDeleteBlock(std::string_view content, const Type* ordering_type,
                                        const std::string& where) try {
  DataInput input(content, kSubject);
  if (const std::int32_t version = input.Int(); version != kContentVersion) {
    throw Unsupported(fmt::format("a Hudi delete block of version {}{}", version,
                                  version == 1 || version == 2 ? " (Kryo, from before Hudi 0.14)" : ""));
  }
  return DecodeDeleteList(input.Raw(input.Int()), ordering_type);
} catch (const Error& error) {
  throw error.At(where);
}

std::string ParquetBlockHead(const std::string& instant, const std::string& schema_json,
                             std::int64_t content_bytes) {
  return BlockHead(BlockType::kParquet, instant, schema_json, content_bytes);
}

std::string BlockTail(std::int64_t head_bytes, std::int64_t content_bytes) {
  return IntBytes(0) + LongBytes(head_bytes + content_bytes + 4);
}

std::string DeleteBlock(const std::string& instant, const std::string& schema_json,
                        const std::string& partition_path, const std::vector<std::string>& keys) {
  const std::string content = IntBytes(kContentVersion) + Sized(EncodeDeleteList(partition_path, keys));
  const std::string head = BlockHead(BlockType::kDelete, instant, schema_json, std::ssize(content));
  return head + content + BlockTail(std::ssize(head), std::ssize(content));
}

}  // namespace lochan::hudi
