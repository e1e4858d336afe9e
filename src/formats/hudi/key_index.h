// What tells the file group of a record key without reading rows: its bucket, and the range and Bloom filter
// of keys in a base file's footer. Plain values.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/file_groups.h"

namespace lochan::hudi {

// `key_parts` are the texts of the fields that are hashed, and `buckets` is positive.
std::int32_t BucketOf(const std::vector<std::string>& key_parts, std::int32_t buckets);

class KeyFilter {
 public:
  // Nullopt if the footer says nothing that can be used. Throws kCorrupt.
  static std::optional<KeyFilter> Parse(const Properties& parquet_footer_metadata);

  // False is a proof.
  bool MayContain(std::string_view key) const;

 private:
  struct Bloom {
    std::int32_t hash_count = 0;
    std::int32_t bit_count = 0;
    std::string bits;

    bool MayContain(std::string_view key) const;
  };

  static std::vector<Bloom> ParseBlooms(std::string_view bytes, std::string_view type);

  std::optional<std::pair<std::string, std::string>> range_;
  std::vector<Bloom> blooms_;  // Each key is in one of them. Empty if unknown.
};

// Holds 16 bytes for each key until it is finished.
class KeyFilterBuilder final : public KeyDigest {
 public:
  void Add(std::span<const std::string_view> keys) override;
  Properties Finish() override;

 private:
  static constexpr std::int32_t kHashCount = 4;

  using Hashes = std::array<std::int32_t, kHashCount>;

  std::mutex mutex_;
  std::string least_;
  std::string greatest_;
  std::deque<Hashes> hashes_;
};

}  // namespace lochan::hudi
