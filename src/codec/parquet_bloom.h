// Parquet's split-block Bloom filters. For one thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::parquet {

// Gathers the values of one column of one row group, and sizes their filter by how many of them differ.
class BloomBuilder {
 public:
  // `value` is in Parquet's plain encoding, with no length before it.
  void Add(std::string_view value);
  bool IsEmpty() const { return hashes_.empty(); }
  // A header and the bits, as a file holds them. The bits take from 32 to `max_bytes` bytes.
  std::string Finish(double false_positive_rate, std::int64_t max_bytes) &&;

 private:
  std::vector<std::uint64_t> hashes_;
};

}  // namespace lochan::parquet
