// Rewrites the pages of a column chunk. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "codec/compression.h"
#include "codec/thrift.h"

namespace lochan::parquet {

// `codec` is the number in a chunk's metadata. Nullopt for none, and for LZ4 and Brotli.
std::optional<Compression> CompressionOf(std::int64_t codec);

// Borrows its bytes.
struct Page {
  // Takes it off the front. Throws kCorrupt.
  static Page TakeFrom(std::string_view& pages);
  // With other bytes for `values`.
  void AppendWith(std::string_view stored, std::string& pages) const;

  thrift::Struct header;
  // A page of the second version never compresses its levels, and need not compress its values. Any other has
  // its levels among the values.
  std::string_view levels = {};
  std::string_view values = {};
  bool is_compressed = true;
};

struct Pages {
  std::string bytes;
  std::int64_t dictionary_bytes = 0;  // They come first.
  std::int64_t uncompressed_bytes = 0;
};

// From some values in the plain encoding to the same values as another type.
using Recode = std::function<std::string(std::string_view values)>;

// For a chunk that DuckDB wrote, and not with LZ4 or Brotli.
Pages RecodePages(std::string_view pages, std::int64_t codec, bool is_repeated, const Recode& recode);

// BYTE_ARRAY as FIXED_LEN_BYTE_ARRAY, in which no value has its length before it.
std::string WithoutLengths(std::string_view values);

// The fewest bytes that hold every decimal of that many digits.
std::int32_t DecimalLength(int precision);

// Decimals of `old_length` bytes as a FIXED_LEN_BYTE_ARRAY that is no longer. Those of 4 or 8 are integers.
std::string ShortenDecimals(std::string_view values, std::size_t old_length, std::size_t length);

}  // namespace lochan::parquet
