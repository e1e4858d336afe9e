// Rewrites the pages of a column chunk that DuckDB wrote. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::parquet {

struct Pages {
  std::string bytes;
  std::int64_t dictionary_bytes = 0;  // They come first.
  std::int64_t uncompressed_bytes = 0;
};

// Pages of BYTE_ARRAY as those of FIXED_LEN_BYTE_ARRAY, in which no value has its length before it. `codec`
// is the number in the chunk's metadata, and not that of LZ4 or Brotli.
Pages WithoutLengths(std::string_view pages, std::int64_t codec, bool is_repeated);

}  // namespace lochan::parquet
