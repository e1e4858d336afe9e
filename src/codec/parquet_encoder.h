// Encodes the pages of an optional column that is not nested. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/compression.h"
#include "codec/thrift.h"

namespace lochan::parquet {

// One column of a row group.
struct PlainColumn {
  // Of a value: 4 or 8; 1 for a boolean; 0 for a BYTE_ARRAY, whose length goes before it in four bytes.
  std::size_t width = 0;
  // Of decimals that are to be stored as a FIXED_LEN_BYTE_ARRAY.
  std::optional<std::size_t> decimal_length = {};
  std::string values = {};                 // Those that are not NULL, one after another.
  std::vector<std::uint8_t> defined = {};  // For each row, 0 if it is NULL and else 1.
};

struct PageCodec {
  std::optional<Compression> compression;  // Snappy, Zstandard or none.
  int level = 0;                           // Zstandard's.
};

struct EncodedChunk {
  std::string pages;
  // ColumnMetaData, less the type and the path. Its offsets count from the start of the pages.
  thrift::Struct metadata;
};

// With a dictionary, if the values repeat enough.
EncodedChunk EncodeChunk(const PlainColumn& column, const PageCodec& codec);
// A BYTE_ARRAY that is the same in every row.
EncodedChunk EncodeConstant(std::string_view text, std::size_t rows, const PageCodec& codec);

}  // namespace lochan::parquet
