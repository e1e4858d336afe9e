#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <string>
#include <vector>

#include "codec/parquet_footer.h"
#include "codec/theta_sketch.h"
#include "codec/thrift.h"
#include "support/error_code.h"

namespace lochan::testing {
namespace {

using thrift::Struct;
using namespace std::string_literals;

TEST(Thrift, EncodesAsTheCompactProtocolSays) {
  const Struct value = Struct().SetString(40, "ab").SetBool(2, false).SetI32(1, -65).SetChildren(41, {{}});
  EXPECT_EQ(value.Encode(), "\x15\x81\x01\x12\x08\x50\x02\x61\x62\x19\x1c\x00\x00"s);
}

TEST(Thrift, ReadsWhatItWrote) {
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  for (const std::size_t count : {0, 14, 15, 200}) {
    const std::vector<Struct> items(count, Struct().SetBool(1, true));
    const Struct read = Struct::Parse(
        Struct().SetI64(3, kLeast).SetChildren(99, items).SetChild(100, Struct().SetString(1, "é")).Encode());
    EXPECT_EQ(read.Integer(3), kLeast);
    EXPECT_EQ(read.Children(99).size(), count);
    EXPECT_EQ(read.Child(100).String(1), "é");
    EXPECT_EQ(read.Bool(4), std::nullopt);
    EXPECT_EQ(CodeOf([&] { read.String(3); }), ErrorCode::kCorrupt);
  }
}

TEST(Thrift, RefusesWhatIsCutShortOrNestedTooDeep) {
  const std::string bytes =
      Struct().SetString(1, "text").SetChildren(2, {Struct().SetI64(1, 1 << 20)}).Encode();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_EQ(CodeOf([&] { Struct::Parse(bytes.substr(0, size)); }), ErrorCode::kCorrupt) << size;
  EXPECT_EQ(CodeOf([] { Struct::Parse(std::string(100000, '\x1c')); }), ErrorCode::kCorrupt);
}

TEST(ParquetFooter, RefusesATailThatHoldsNone) {
  for (std::string tail : {""s, "PAR1"s, "\x01\0\0\0PAR1"s, "\0\x01\0\0\0PAR1"s, "\0\x01\0\0\0PARE"s})
    EXPECT_EQ(CodeOf([&] { parquet::Footer::CutFrom(tail); }), ErrorCode::kCorrupt);
}

TEST(ThetaSketch, DoesNotDependOnHowValuesWereSharedOut) {
  for (const int count : {0, 1, 4096, 4097, 50000}) {
    ThetaSketch whole;
    std::vector<ThetaSketch> parts(3);
    for (int i = 0; i < count; ++i) {
      whole.Add(std::to_string(i));
      parts[i % 7 == 0 ? 0 : 1].Add(std::to_string(i));
      parts[2].Add(std::to_string(i / 5));
    }
    ThetaSketch merged;
    for (const ThetaSketch& part : parts) merged.Merge(part);
    EXPECT_EQ(merged.Serialize(), whole.Serialize()) << count;
    EXPECT_NEAR(whole.Estimate(), count, count <= 4096 ? 0 : count * 0.05);
  }
}

}  // namespace
}  // namespace lochan::testing
