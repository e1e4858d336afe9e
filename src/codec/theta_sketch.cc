#include "codec/theta_sketch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace lochan {
namespace {

// The library's default seed, and the digest of it that a stored sketch carries.
constexpr std::uint64_t kSeed = 9001;
constexpr std::uint16_t kSeedHash = 0x93cc;

constexpr std::uint8_t kSerialVersion = 3;
constexpr std::uint8_t kCompactFamily = 3;
constexpr std::uint8_t kReadOnlyCompactOrdered = 0x1a;
constexpr std::uint8_t kEmptyFlag = 0x04;

std::uint64_t Avalanche(std::uint64_t hash) {
  hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccdU;
  hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53U;
  return hash ^ (hash >> 33);
}

// The first half of MurmurHash3's 128-bit x64 variant.
std::uint64_t Murmur3(std::string_view bytes) {
  constexpr std::uint64_t kFirst = 0x87c37b91114253d5U;
  constexpr std::uint64_t kSecond = 0x4cf5ad432745937fU;
  const auto scramble_low = [](std::uint64_t word) { return std::rotl(word * kFirst, 31) * kSecond; };
  const auto scramble_high = [](std::uint64_t word) { return std::rotl(word * kSecond, 33) * kFirst; };
  const std::uint64_t length = bytes.size();
  std::uint64_t low = kSeed;
  std::uint64_t high = kSeed;
  std::array<std::uint64_t, 2> block{};
  for (; bytes.size() >= sizeof block; bytes.remove_prefix(sizeof block)) {
    std::memcpy(block.data(), bytes.data(), sizeof block);
    low = ((std::rotl(low ^ scramble_low(block[0]), 27) + high) * 5) + 0x52dce729U;
    high = ((std::rotl(high ^ scramble_high(block[1]), 31) + low) * 5) + 0x38495ab5U;
  }
  block = {};
  std::memcpy(block.data(), bytes.data(), bytes.size());
  low ^= scramble_low(block[0]) ^ length;
  high ^= scramble_high(block[1]) ^ length;
  low += high;
  return Avalanche(low) + Avalanche(high + low);
}

template <typename... Numbers>
void Append(std::string& bytes, Numbers... numbers) {
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

}  // namespace

void ThetaSketch::Add(std::string_view value) {
  if (!value.empty()) AddHash(Murmur3(value) >> 1);
}

void ThetaSketch::Merge(const ThetaSketch& other) {
  theta_ = std::min(theta_, other.theta_);
  std::erase_if(hashes_, [&](std::uint64_t hash) { return hash >= theta_; });
  for (const std::uint64_t hash : other.hashes_) AddHash(hash);
}

std::int64_t ThetaSketch::Estimate() const {
  const auto [theta, hashes] = Smallest();
  const double share = static_cast<double>(theta) / static_cast<double>(kNoLimit);
  return std::llround(static_cast<double>(hashes.size()) / share);
}

std::string ThetaSketch::Serialize() const {
  const auto [theta, hashes] = Smallest();
  const bool has_count = !hashes.empty();
  const bool has_theta = theta != kNoLimit;
  const auto header_words = static_cast<std::uint8_t>(1 + int{has_count} + int{has_theta});
  const std::uint8_t flags = has_count ? kReadOnlyCompactOrdered : kReadOnlyCompactOrdered | kEmptyFlag;
  constexpr std::uint16_t kUnused = 0;
  constexpr float kSamplingRate = 1;
  std::string bytes;
  Append(bytes, header_words, kSerialVersion, kCompactFamily, kUnused, flags, kSeedHash);
  if (has_count) Append(bytes, static_cast<std::uint32_t>(hashes.size()), kSamplingRate);
  if (has_theta) Append(bytes, theta);
  for (const std::uint64_t hash : hashes) Append(bytes, hash);
  return bytes;
}

void ThetaSketch::AddHash(std::uint64_t hash) {
  if (hash == 0 || hash >= theta_) return;
  hashes_.insert(hash);
  if (hashes_.size() < 2 * kSize) return;
  const Sample kept = Smallest();
  theta_ = kept.theta;
  hashes_ = {kept.hashes.begin(), kept.hashes.end()};
}

ThetaSketch::Sample ThetaSketch::Smallest() const {
  Sample sample{theta_, {hashes_.begin(), hashes_.end()}};
  std::ranges::sort(sample.hashes);
  if (sample.hashes.size() > kSize) {
    sample.theta = sample.hashes[kSize];
    sample.hashes.resize(kSize);
  }
  return sample;
}

}  // namespace lochan
