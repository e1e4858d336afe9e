// What tells the file group of a record key without reading rows: its bucket, and the range and Bloom filter
// of keys in a base file's footer. Plain values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/snapshot.h"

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
class KeyFilterBuilder {
 public:
  void Add(std::string_view key);
  // The entries for the file's footer.
  Properties Finish() const;

 private:
  static constexpr std::int32_t kHashCount = 4;

  std::string least_;
  std::string greatest_;
  std::vector<std::array<std::int32_t, kHashCount>> hashes_;
};

}  // namespace lochan::hudi
