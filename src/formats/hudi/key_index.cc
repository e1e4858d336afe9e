#include "formats/hudi/key_index.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "formats/hudi/java_data.h"

namespace lochan::hudi {
namespace {

constexpr const char* kLeastKey = "hoodie_min_record_key";
constexpr const char* kGreatestKey = "hoodie_max_record_key";
constexpr const char* kBloomKey = "org.apache.hudi.bloomfilter";
constexpr const char* kBloomTypeKey = "hoodie_bloom_filter_type_code";
constexpr std::string_view kSubject = "the Bloom filter of a base file";

constexpr std::int32_t kBloomVersion = -1;
constexpr char kMurmur = 1;
constexpr std::int32_t kMaxHashCount = 1024;

// MurmurHash2 as Hadoop has it, where the last bytes count in reverse and with their sign. Each hash of a key
// is the seed of its next.
std::int32_t NextHash(std::string_view key, std::int32_t seed) {
  constexpr std::uint32_t kFactor = 0x5bd1e995;
  std::uint32_t hash = static_cast<std::uint32_t>(seed) ^ static_cast<std::uint32_t>(key.size());
  for (std::uint32_t word = 0; key.size() >= sizeof word; key.remove_prefix(sizeof word)) {
    std::memcpy(&word, key.data(), sizeof word);
    word *= kFactor;
    hash = (hash * kFactor) ^ ((word ^ (word >> 24)) * kFactor);
  }
  for (std::size_t i = 0; i < key.size(); ++i)
    hash ^= static_cast<std::uint32_t>(static_cast<std::int8_t>(key[i])) << (8 * (key.size() - 1 - i));
  if (!key.empty()) hash *= kFactor;
  hash = (hash ^ (hash >> 13)) * kFactor;
  return static_cast<std::int32_t>(hash ^ (hash >> 15));
}

std::int32_t BitOf(std::int32_t hash, std::int32_t bit_count) { return std::abs(hash % bit_count); }

// An upsert tries many keys on each file, so a filter is made as sparse as a small footer allows: one false
// match in a million for up to 32,000 keys, and one in a hundred from 400,000 on.
std::int32_t BitCountFor(std::int64_t keys) {
  constexpr std::int64_t kSmallFooterBits = 1 << 22;
  constexpr std::int64_t kMaxBits = 1 << 27;
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(std::max(keys * 10, std::min(keys * 128, kSmallFooterBits)), 1024, kMaxBits));
}

std::string FromBase64(std::string_view text) {
  static constexpr auto kValues = [] {
    constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::uint8_t, 256> values{};
    values.fill(kDigits.size());
    for (std::size_t i = 0; i < kDigits.size(); ++i) values[kDigits[i]] = i;
    return values;
  }();
  std::string bytes;
  bytes.reserve(text.size());
  std::uint32_t bits = 0;
  int bit_count = 0;
  for (const std::uint8_t digit : text.substr(0, text.find('='))) {
    if (kValues[digit] >= 64) throw DataInput(text, kSubject).Damaged("it is not Base64");
    bits = bits << 6 | kValues[digit];
    bit_count += 6;
    if (bit_count >= 8) bytes += static_cast<char>(bits >> (bit_count -= 8));
  }
  return bytes;
}

}  // namespace

std::int32_t BucketOf(const std::vector<std::string>& key_parts, std::int32_t buckets) {
  std::uint32_t list_hash = 1;
  for (const std::string& part : key_parts) {
    std::uint32_t hash = 0;
    for (const char16_t unit : ToUtf16(part)) hash = (31 * hash) + unit;
    list_hash = (31 * list_hash) + hash;
  }
  return static_cast<std::int32_t>(list_hash & 0x7FFFFFFFU) % buckets;
}

std::optional<KeyFilter> KeyFilter::Parse(const Properties& parquet_footer_metadata) {
  const Properties& footer = parquet_footer_metadata;
  KeyFilter filter;
  if (footer.contains(kLeastKey) && footer.contains(kGreatestKey))
    filter.range_.emplace(footer.at(kLeastKey), footer.at(kGreatestKey));
  if (footer.contains(kBloomKey)) {
    filter.blooms_ =
        ParseBlooms(FromBase64(footer.at(kBloomKey)),
                    footer.contains(kBloomTypeKey) ? ToUpper(footer.at(kBloomTypeKey)) : "SIMPLE");
  }
  if (!filter.range_ && filter.blooms_.empty()) return std::nullopt;
  return filter;
}

// A filter only saves work, so one of an unknown type, version or hash is passed over.
std::vector<KeyFilter::Bloom> KeyFilter::ParseBlooms(std::string_view bytes, std::string_view type) {
  DataInput input(bytes, kSubject);
  std::int32_t count = 1;
  if (type == "DYNAMIC_V0") {
    if (input.Int() != kBloomVersion) return {};
    input.Raw(4 + 1 + 4 + 4 + 4);  // How to make the next filter, and when.
    count = input.Int();
  } else if (type != "SIMPLE") {
    return {};
  }
  std::vector<Bloom> blooms;
  for (; count > 0; --count) {
    if (input.Int() != kBloomVersion) return {};
    Bloom& bloom = blooms.emplace_back();
    bloom.hash_count = input.Int();
    if (input.Raw(1).front() != kMurmur) return {};
    bloom.bit_count = input.Int();
    if (bloom.hash_count < 1 || bloom.hash_count > kMaxHashCount || bloom.bit_count < 1)
      throw input.Damaged("its size is impossible");
    bloom.bits = input.Raw((std::int64_t{bloom.bit_count} + 7) / 8);
  }
  if (!input.Rest().empty()) throw input.Damaged("bytes are left after its end");
  return blooms;
}

bool KeyFilter::MayContain(std::string_view key) const {
  if (range_) {
    // Some of Hudi's writers order keys as Java does, and some by their bytes.
    const auto& [least, greatest] = *range_;
    if ((key < least || key > greatest) && (IsLessInJava(key, least) || IsLessInJava(greatest, key)))
      return false;
  }
  return blooms_.empty() ||
         std::ranges::any_of(blooms_, [&](const Bloom& bloom) { return bloom.MayContain(key); });
}

bool KeyFilter::Bloom::MayContain(std::string_view key) const {
  std::int32_t hash = 0;
  for (std::int32_t i = 0; i < hash_count; ++i) {
    hash = NextHash(key, hash);
    const std::int32_t bit = BitOf(hash, bit_count);
    if ((bits[bit / 8] >> (bit % 8) & 1) == 0) return false;
  }
  return true;
}

void KeyFilterBuilder::Add(std::span<const std::string_view> keys) {
  if (keys.empty()) return;
  std::vector<Hashes> hashes(keys.size());
  // Each hash of a key waits for its last, so the keys take turns.
  for (std::size_t round = 0; round < kHashCount; ++round) {
    for (std::size_t i = 0; i < keys.size(); ++i)
      hashes[i][round] = NextHash(keys[i], round == 0 ? 0 : hashes[i][round - 1]);
  }
  const auto [least, greatest] = std::ranges::minmax(keys, IsLessInJava);
  const std::scoped_lock lock(mutex_);
  if (hashes_.empty() || IsLessInJava(least, least_)) least_ = least;
  if (hashes_.empty() || IsLessInJava(greatest_, greatest)) greatest_ = greatest;
  hashes_.insert(hashes_.end(), hashes.begin(), hashes.end());
}

Properties KeyFilterBuilder::Finish() {
  const std::int32_t bit_count = BitCountFor(std::ssize(hashes_));
  std::string bits((bit_count + 7) / 8, '\0');
  for (const auto& of_key : hashes_) {
    for (const std::int32_t hash : of_key) {
      const std::int32_t bit = BitOf(hash, bit_count);
      bits[bit / 8] = static_cast<char>(bits[bit / 8] | 1 << (bit % 8));
    }
  }
  // A filter with no type is SIMPLE.
  Properties footer;
  footer[kBloomKey] =
      ToBase64(IntBytes(kBloomVersion) + IntBytes(kHashCount) + kMurmur + IntBytes(bit_count) + bits);
  if (!hashes_.empty()) {
    footer[kLeastKey] = least_;
    footer[kGreatestKey] = greatest_;
  }
  return footer;
}

}  // namespace lochan::hudi
