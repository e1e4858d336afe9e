// Estimates how many distinct values there are from their smallest hashes, as the Theta sketches of Apache
// DataSketches do. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace lochan {

class ThetaSketch {
 public:
  // It counts exactly up to this many values. Beyond, its standard error is 1.6%.
  static constexpr std::size_t kSize = 4096;

  // As in DataSketches, an empty value does not count.
  void Add(std::string_view value);
  void Merge(const ThetaSketch& other);

  std::int64_t Estimate() const;
  // In the library's compact, ordered form. The bytes depend only on the set of values.
  std::string Serialize() const;

 private:
  static constexpr std::uint64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

  struct Sample {
    std::uint64_t theta = 0;
    std::vector<std::uint64_t> hashes;
  };

  void AddHash(std::uint64_t hash);
  // No more than kSize, in order.
  Sample Smallest() const;

  // The sketch has all hashes below it.
  std::uint64_t theta_ = kNoLimit;
  std::unordered_set<std::uint64_t> hashes_;
};

}  // namespace lochan
