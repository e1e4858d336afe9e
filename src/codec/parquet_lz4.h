// Parquet's deprecated LZ4 codec, which Spark writes for `lz4`, wraps Hadoop's frames around the blocks of
// LZ4_RAW. DuckDB reads only the latter. These turn one into the other, and move no chunk. Pure.
//
// They throw kCorrupt.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codec/thrift.h"

namespace lochan::parquet {

struct FramedChunk {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::size_t row_group = 0;
};

// Writers give a file one codec, so its first chunk tells.
bool IsFramed(const std::vector<thrift::Struct>& row_groups);
// Has the footer name LZ4_RAW instead, and returns the chunks that this is to be true of, in rising order.
std::vector<FramedChunk> RelabelFramedChunks(std::string& footer);
// Pages that take no more room than these, and then zeros.
std::string Unframe(std::string_view pages);

}  // namespace lochan::parquet
