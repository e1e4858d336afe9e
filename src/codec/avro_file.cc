#include "codec/avro_file.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "codec/compression.h"

namespace lochan::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr std::string_view kOurMarker = "Lchn\xC5";
constexpr std::array<std::string_view, 4> kCodecNames = {"null", "deflate", "snappy", "zstandard"};

Error TooLarge() {
  return {ErrorCode::kLimit,
          {.what = fmt::format("an Avro file holds more than the limit of {} bytes", kMaxRecordBytes)}};
}

// The block ends with the CRC-32 of what it holds, most significant byte first.
std::string ReadSnappyBlock(std::string_view block, std::size_t max_bytes) {
  constexpr std::size_t kChecksumBytes = 4;
  if (block.size() < kChecksumBytes) throw Damaged("a block has no checksum");
  const std::size_t size = block.size() - kChecksumBytes;
  std::uint32_t checksum = 0;
  for (const char byte : block.substr(size)) checksum = checksum << 8 | static_cast<std::uint8_t>(byte);
  std::string records = Decompress(block.substr(0, size), Compression::kSnappy, max_bytes);
  if (Crc32(records) != checksum) throw Damaged("a block does not match its checksum");
  return records;
}

std::string Expand(std::string_view block, std::string_view codec, std::size_t max_bytes) {
  if (codec == "null") return std::string(block);
  if (codec == "deflate") return Decompress(block, Compression::kDeflate, max_bytes);
  if (codec == "zstandard") return Decompress(block, Compression::kZstd, max_bytes);
  if (codec == "snappy") return ReadSnappyBlock(block, max_bytes);
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("the Avro codec '{}' is not supported", codec)});
}

std::string WriteBlock(const std::string& records, Codec codec) {
  if (codec == Codec::kNull) return records;
  if (codec == Codec::kDeflate) return Compress(records, Compression::kDeflate);
  if (codec == Codec::kZstandard) return Compress(records, Compression::kZstd);
  std::string block = Compress(records, Compression::kSnappy);
  const std::uint32_t checksum = Crc32(records);
  for (const int shift : {24, 16, 8, 0}) block += static_cast<char>(checksum >> shift);
  return block;
}

// Deflate has no checksum, and the schema has none with any codec. A writer may choose any marker, so ours
// end with one. A program that rewrites the file chooses a new marker, and so leaves no stale checksum.
std::string ChecksumText(std::string_view schema_json, std::string_view records) {
  return fmt::format("{:08x}", Crc32(schema_json) ^ Crc32(records));
}

}  // namespace

Header ReadHeader(Decoder& decoder) {
  if (!decoder.Rest().starts_with(kMagic)) throw Damaged("it does not start as one");
  decoder.Raw(kMagic.size());
  Header header;
  for (std::size_t count = decoder.BlockCount(); count > 0; count = decoder.BlockCount()) {
    for (; count > 0; --count) {
      const std::string_view key = decoder.Bytes();
      const std::string_view value = decoder.Bytes();
      if (key == "avro.codec") header.codec = value;
      if (key == "avro.schema") header.schema_json = value;
      if (!key.starts_with("avro.")) header.metadata.emplace(key, value);
    }
  }
  header.sync = decoder.Raw(kSyncBytes);
  header.schema = ParseSchema(header.schema_json);
  return header;
}

Block ReadBlock(Decoder& decoder, const Header& header, std::size_t max_bytes) {
  const auto count = static_cast<std::size_t>(decoder.Long());
  const std::string_view stored = decoder.Bytes();
  if (decoder.Raw(kSyncBytes) != header.sync) throw Damaged("a block does not end with the file's marker");
  std::string records = Expand(stored, header.codec, max_bytes);
  if (count > records.size()) throw Damaged("a block claims more records than it has bytes");
  return {count, std::move(records)};
}

File ReadFile(std::string_view bytes) {
  Decoder decoder(bytes);
  File file{ReadHeader(decoder), bytes.size()};
  while (!decoder.Rest().empty()) {
    const Block block = ReadBlock(decoder, file, kMaxRecordBytes - file.records.size());
    file.record_count += block.record_count;
    file.records += block.records;
    if (file.records.size() > kMaxRecordBytes) throw TooLarge();
  }
  if (file.sync.starts_with(kOurMarker) && !file.sync.ends_with(ChecksumText(file.schema_json, file.records)))
    throw Damaged("its checksum is wrong");
  return file;
}

std::string HeaderBytes(std::string_view schema_json, Metadata metadata, std::string_view sync, Codec codec) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = kCodecNames.at(static_cast<std::size_t>(codec));
  Encoder pairs;
  for (const auto& [key, value] : metadata) {
    pairs.Bytes(key);
    pairs.Bytes(value);
  }
  Encoder header;
  header.Raw(kMagic);
  header.Items(metadata.size(), pairs);
  header.Raw(sync);
  return header.Output();
}

std::string BlockBytes(std::size_t record_count, const Encoder& records, std::string_view sync, Codec codec) {
  if (records.Output().size() > kMaxRecordBytes) throw TooLarge();
  if (record_count == 0) return {};
  Encoder block;
  block.Long(static_cast<std::int64_t>(record_count));
  block.Bytes(WriteBlock(records.Output(), codec));
  block.Raw(sync);
  return block.Output();
}

std::string WriteFile(std::string_view schema_json, const Metadata& metadata, std::size_t record_count,
                      const Encoder& records, IdSource& ids, Codec codec) {
  const std::string sync =
      fmt::format("{}{:03x}{}", kOurMarker, ids.Next() % 0x1000, ChecksumText(schema_json, records.Output()));
  return HeaderBytes(schema_json, metadata, sync, codec) + BlockBytes(record_count, records, sync, codec);
}

}  // namespace lochan::avro
