#include "codec/deletion_vector.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>
#include <vector>

#include "lochan/error.h"

namespace lochan {
namespace {

using namespace std::string_literals;

PositionSet SetOf(const std::set<std::int64_t>& positions) {
  PositionSet set;
  for (const std::int64_t position : positions) set.Add(position);
  return set;
}

std::set<std::int64_t> Members(const PositionSet& set) {
  std::set<std::int64_t> members;
  set.ForEach([&](std::int64_t position) { members.insert(position); });
  return members;
}

TEST(DeletionVector, HasTheLayoutOfTheSpec) {
  const std::string bytes = EncodeDeletionVector(SetOf({5}));
  // The length and the magic number; one bitmap, under the key 0; Roaring's cookie.
  EXPECT_THAT(bytes, ::testing::StartsWith("\0\0\0\x22\xD1\xD3\x39\x64\1\0\0\0\0\0\0\0\0\0\0\0\x3A\x30"s));
  EXPECT_EQ(bytes.size(), 42);
}

RC_GTEST_PROP(DeletionVector, KeepsAnyPositions, (const std::set<std::uint32_t>& low, std::uint8_t high)) {
  std::set<std::int64_t> positions(low.begin(), low.end());
  for (int i = 0; i < 100; ++i) positions.insert((std::int64_t{high} << 32) + i);
  RC_ASSERT(Members(DecodeDeletionVector(EncodeDeletionVector(SetOf(positions)))) == positions);
}

TEST(DeletionVector, AnyDamageIsNoticed) {
  const std::string good = EncodeDeletionVector(SetOf({1, 2, 70'000}));
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string bad = good;
    bad[i] ^= 1;
    EXPECT_THROW(DecodeDeletionVector(bad), Error);
    EXPECT_THROW(DecodeDeletionVector(good.substr(0, i)), Error);
  }
}

TEST(PositionSet, AddsWhatAnotherLacks) {
  PositionSet set = SetOf({1, 9});
  set.AddAllBut(SetOf({0, 1, 3}), 5);
  EXPECT_THAT(Members(set), ::testing::ElementsAre(1, 2, 4, 9));
  EXPECT_EQ(set.CountBelow(4), 2);
}

}  // namespace
}  // namespace lochan
