// Avro object container files, whole or in pieces. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "codec/avro_binary.h"
#include "codec/avro_schema.h"

namespace lochan::avro {

// The most that the records of a block, or of a file that is read whole, may take once they are decompressed.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{1} << 30;

using Metadata = std::map<std::string, std::string>;

enum class Codec : std::uint8_t { kNull, kDeflate, kSnappy, kZstandard };

inline constexpr std::size_t kSyncBytes = 16;

struct Header {
  Metadata metadata;  // The writer's own keys: those that do not start with "avro.".
  std::string schema_json;
  std::shared_ptr<const Type> schema;
  std::string codec = "null";
  std::string sync;  // The marker that ends every block.
};

struct Block {
  std::size_t record_count = 0;
  std::string records;  // One after another, decompressed.
};

struct File : Header {
  std::size_t stored_bytes = 0;
  std::size_t record_count = 0;
  std::string records;  // One after another, decompressed.

  // Calls `read_record(decoder)` once for each record, which it must read or skip whole.
  template <typename ReadRecord>
  void ForEachRecord(const ReadRecord& read_record) const {
    Decoder decoder(records);
    for (std::size_t i = 0; i < record_count; ++i) read_record(decoder);
    if (!decoder.Rest().empty()) throw Damaged("bytes are left after its last record");
  }
};

// These read the codecs null, deflate, snappy and zstandard, and throw kCorrupt, kUnsupported or kLimit.
Header ReadHeader(Decoder& decoder);
Block ReadBlock(Decoder& decoder, const Header& header, std::size_t max_bytes);
File ReadFile(std::string_view bytes);

// The pieces of a file that is written as it goes. A block of no records is no bytes.
std::string HeaderBytes(std::string_view schema_json, Metadata metadata, std::string_view sync, Codec codec);
std::string BlockBytes(std::size_t record_count, const Encoder& records, std::string_view sync, Codec codec);

// Stores the records as one block, so that a copy cut short cannot pass for a file with fewer of them.
std::string WriteFile(std::string_view schema_json, const Metadata& metadata, std::size_t record_count,
                      const Encoder& records, IdSource& ids, Codec codec = Codec::kDeflate);

}  // namespace lochan::avro
