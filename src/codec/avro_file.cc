#include "codec/avro_file.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "codec/compression.h"

namespace lochan::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr std::size_t kSyncBytes = 16;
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

std::string ReadBlock(std::string_view block, std::string_view codec, std::size_t max_bytes) {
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

}  // namespace

File ReadFile(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Damaged("it does not start as one");
  Decoder decoder(bytes.substr(kMagic.size()));
  File file{.stored_bytes = bytes.size()};
  std::string_view codec = "null";
  for (std::size_t count = decoder.BlockCount(); count > 0; count = decoder.BlockCount()) {
    for (; count > 0; --count) {
      const std::string_view key = decoder.Bytes();
      const std::string_view value = decoder.Bytes();
      if (key == "avro.codec") codec = value;
      if (key == "avro.schema") file.schema_json = value;
      if (!key.starts_with("avro.")) file.metadata.emplace(key, value);
    }
  }
  file.schema = ParseSchema(file.schema_json);

  const std::string_view sync = decoder.Raw(kSyncBytes);
  while (!decoder.Rest().empty()) {
    const auto count = static_cast<std::size_t>(decoder.Long());
    const std::string_view block = decoder.Bytes();
    if (decoder.Raw(kSyncBytes) != sync) throw Damaged("a block does not end with the file's marker");
    const std::string records = ReadBlock(block, codec, kMaxRecordBytes - file.records.size());
    if (count > records.size()) throw Damaged("a block claims more records than it has bytes");
    file.record_count += count;
    file.records += records;
    if (file.records.size() > kMaxRecordBytes) throw TooLarge();
  }
  return file;
}

std::string WriteFile(std::string_view schema_json, const Metadata& metadata, std::size_t record_count,
                      const Encoder& records, IdSource& ids, Codec codec) {
  if (records.Output().size() > kMaxRecordBytes) throw TooLarge();
  Metadata header = metadata;
  header["avro.schema"] = schema_json;
  header["avro.codec"] = kCodecNames.at(static_cast<std::size_t>(codec));
  Encoder pairs;
  for (const auto& [key, value] : header) {
    pairs.Bytes(key);
    pairs.Bytes(value);
  }
  const std::string sync = fmt::format("{:016x}", ids.Next());

  Encoder file;
  file.Raw(kMagic);
  file.Items(header.size(), pairs);
  file.Raw(sync);
  if (record_count > 0) {
    file.Long(static_cast<std::int64_t>(record_count));
    file.Bytes(WriteBlock(records.Output(), codec));
    file.Raw(sync);
  }
  return file.Output();
}

}  // namespace lochan::avro
