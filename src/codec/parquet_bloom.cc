#include "codec/parquet_bloom.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "codec/thrift.h"

namespace lochan::parquet {
namespace {

// A value sets one bit in each word of one block.
using Block = std::array<std::uint32_t, 8>;
constexpr Block kSalt = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                         0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};

// Some readers take no more than this, and only powers of two.
constexpr std::int64_t kMaxBytes = std::int64_t{128} << 20;

std::size_t BlockCount(std::size_t values, double false_positive_rate, std::int64_t max_bytes) {
  const double bytes = -static_cast<double>(values) / std::log1p(-std::pow(false_positive_rate, 1.0 / 8));
  const std::size_t most = std::bit_floor(static_cast<std::size_t>(std::min(max_bytes, kMaxBytes)));
  const auto wanted = static_cast<std::size_t>(std::min(bytes, static_cast<double>(most)));
  return std::max<std::size_t>(1, std::bit_ceil(wanted) / sizeof(Block));
}

// The size, then the algorithm, the hash and the compression: unions, each with its first choice.
std::string Header(std::size_t bytes) {
  const thrift::Struct first_choice = thrift::Struct().SetChild(1, {});
  return thrift::Struct()
      .SetI32(1, static_cast<std::int32_t>(bytes))
      .SetChild(2, first_choice)
      .SetChild(3, first_choice)
      .SetChild(4, first_choice)
      .Encode();
}

}  // namespace

void BloomBuilder::Add(std::string_view value) { hashes_.push_back(XXH64(value.data(), value.size(), 0)); }

std::string BloomBuilder::Finish(double false_positive_rate, std::int64_t max_bytes) && {
  std::ranges::sort(hashes_);
  hashes_.erase(std::ranges::unique(hashes_).begin(), hashes_.end());
  std::vector<Block> blocks(BlockCount(hashes_.size(), false_positive_rate, max_bytes));
  for (const std::uint64_t hash : hashes_) {
    Block& block = blocks[((hash >> 32) * blocks.size()) >> 32];
    for (std::size_t i = 0; i < block.size(); ++i)
      block[i] |= 1U << ((static_cast<std::uint32_t>(hash) * kSalt[i]) >> 27);
  }
  const std::size_t bytes = blocks.size() * sizeof(Block);
  return Header(bytes).append(reinterpret_cast<const char*>(blocks.data()), bytes);
}

}  // namespace lochan::parquet
