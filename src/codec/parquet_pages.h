// Rewrites the pages of a column chunk that DuckDB wrote. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace lochan::parquet {

struct Pages {
  std::string bytes;
  std::int64_t dictionary_bytes = 0;  // They come first.
  std::int64_t uncompressed_bytes = 0;
};

// From some values in the plain encoding to the same values as another type.
using Recode = std::function<std::string(std::string_view values)>;

// `codec` is the number in the chunk's metadata, and not that of LZ4 or Brotli.
Pages RecodePages(std::string_view pages, std::int64_t codec, bool is_repeated, const Recode& recode);

// BYTE_ARRAY as FIXED_LEN_BYTE_ARRAY, in which no value has its length before it.
std::string WithoutLengths(std::string_view values);

// The fewest bytes that hold every decimal of that many digits.
std::int32_t DecimalLength(int precision);

// Decimals of `old_length` bytes as a FIXED_LEN_BYTE_ARRAY that is no longer. Those of 4 or 8 are integers.
std::string ShortenDecimals(std::string_view values, std::size_t old_length, std::size_t length);

}  // namespace lochan::parquet
