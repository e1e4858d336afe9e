// Avro and bounds, against bytes that the specs spell out.
#include <gtest/gtest.h>
#include <snappy.h>
#include <zstd.h>

#include <cmath>
#include <limits>
#include <random>

#include "base/text.h"
#include "codec/avro_file.h"
#include "codec/compression.h"
#include "formats/iceberg/bounds.h"
#include "iceberg/expect_error.h"

namespace lochan::iceberg {
namespace {

using namespace std::string_literals;
using testing::ExpectError;

constexpr std::string_view kEveryKind = R"({"type":"record","name":"r","namespace":"a.b","fields":[
    {"name":"id","type":"long","field-id":7},
    {"name":"note","type":["null","string"]},
    {"name":"pair","type":{"type":"fixed","name":"two","size":2}},
    {"name":"again","type":"a.b.two"},
    {"name":"suit","type":{"type":"enum","name":"suit","symbols":["X","Y"]}},
    {"name":"reals","type":{"type":"array","items":"double"}},
    {"name":"flags","type":{"type":"map","values":{"type":"boolean"}}}]})";

const std::string kRecord = "\x36"s + "\x02\x06" + "foo" + "ab" + "cd" + "\x02" + "\x02" + "12345678" + '\0' +
                            "\x01\x06\x02k\x01" + '\0';

std::string Container(std::string_view schema, std::string_view codec, const std::vector<std::string>& blocks,
                      std::int64_t records_per_block = 1) {
  const std::string sync(16, 's');
  avro::Encoder header;
  for (const std::string_view text : {std::string_view("avro.schema"), schema, {"avro.codec"}, codec})
    header.Bytes(text);
  avro::Encoder file;
  file.Raw("Obj\x01");
  file.Items(2, header);
  file.Raw(sync);
  for (const std::string& block : blocks) {
    file.Long(records_per_block);
    file.Bytes(block);
    file.Raw(sync);
  }
  return file.Output();
}

std::string Compress(std::string_view codec, const std::string& bytes) {
  if (codec == "deflate") return Compress(bytes, Compression::kDeflate);
  std::string block;
  if (codec == "snappy") {
    snappy::Compress(bytes.data(), bytes.size(), &block);
    for (int shift = 24; shift >= 0; shift -= 8) block += static_cast<char>(Crc32(bytes) >> shift);
    return block;
  }
  if (codec != "zstandard") return bytes;
  block.resize(ZSTD_compressBound(bytes.size()));
  block.resize(ZSTD_compress(block.data(), block.size(), bytes.data(), bytes.size(), 1));
  return block;
}

std::vector<std::string> Records(std::string_view bytes) {
  const avro::File file = avro::ReadFile(bytes);
  std::vector<std::string> records;
  file.ForEachRecord([&](avro::Decoder& decoder) { records.emplace_back(decoder.Skip(*file.schema)); });
  return records;
}

TEST(Avro, LongsAreZigzagVarints) {
  const std::vector<std::pair<std::int64_t, std::string>> cases = {
      {0, "00"},
      {-1, "01"},
      {1, "02"},
      {-64, "7f"},
      {64, "8001"},
      {std::numeric_limits<std::int64_t>::max(), "feffffffffffffffff01"},
      {std::numeric_limits<std::int64_t>::min(), "ffffffffffffffffff01"}};
  for (const auto& [value, hex] : cases) {
    avro::Encoder encoder;
    encoder.Long(value);
    EXPECT_EQ(ToHex(encoder.Output()), hex);
    EXPECT_EQ(avro::Decoder(encoder.Output()).Long(), value);
  }
  ExpectError(ErrorCode::kCorrupt, "too long", [] { avro::Decoder(std::string(11, '\x80')).Long(); });
}

TEST(Avro, ReadsWantedFieldsAndSkipsOthers) {
  const auto schema = avro::ParseSchema(kEveryKind);
  avro::Decoder decoder(kRecord);
  EXPECT_EQ(schema->fields[0].id, 7);
  EXPECT_EQ(decoder.OptionalLong(*schema->fields[0].type), 27);
  EXPECT_EQ(decoder.OptionalBytes(*schema->fields[1].type), "foo");
  EXPECT_EQ(decoder.Skip(*schema->fields[2].type), "ab");
  EXPECT_EQ(decoder.Skip(*schema->fields[3].type), "cd");
  ExpectError(ErrorCode::kCorrupt, "wrong type", [&] { decoder.OptionalLong(*schema->fields[5].type); });
}

TEST(Avro, ReadsArraysOfSeveralBlocks) {
  const auto schema = avro::ParseSchema(R"({"type":"array","items":"int"})");
  const std::string bytes = "\x03\x04\x02\x04\x02\x06\0"s;
  avro::Decoder decoder(bytes);
  std::vector<std::int64_t> items;
  decoder.OptionalArray(*schema,
                        [&](const avro::Type& item) { items.push_back(*decoder.OptionalLong(item)); });
  EXPECT_THAT(items, ::testing::ElementsAre(1, 2, 3));
  EXPECT_EQ(avro::Decoder(bytes).Skip(*schema), bytes);
}

TEST(Avro, WrittenFilesReadBack) {
  IdSource ids(1);
  avro::Encoder records;
  records.Raw(kRecord + kRecord);
  const std::string bytes = avro::WriteFile(kEveryKind, {{"key", "value"}}, 2, records, ids);
  EXPECT_EQ(avro::ReadFile(bytes).metadata, (avro::Metadata{{"key", "value"}}));
  EXPECT_THAT(Records(bytes), ::testing::ElementsAre(kRecord, kRecord));
  EXPECT_THAT(Records(avro::WriteFile(kEveryKind, {}, 0, {}, ids)), ::testing::IsEmpty());
}

class AvroCodec : public ::testing::TestWithParam<std::string> {
 protected:
  const std::string block_ = Compress(GetParam(), kRecord);
};

INSTANTIATE_TEST_SUITE_P(All, AvroCodec, ::testing::Values("null", "deflate", "snappy", "zstandard"));

TEST_P(AvroCodec, ReadsEveryBlock) {
  EXPECT_THAT(Records(Container(kEveryKind, GetParam(), {block_, block_})),
              ::testing::ElementsAre(kRecord, kRecord));
}

TEST_P(AvroCodec, CutFilesAndCutBlocksAreErrors) {
  const std::string whole = Container(kEveryKind, GetParam(), {block_});
  const std::size_t header_size = Container(kEveryKind, GetParam(), {}).size();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    if (size != header_size)
      ExpectError(ErrorCode::kCorrupt, "damaged", [&] { Records(whole.substr(0, size)); });
  }
  for (std::size_t size = 0; size < block_.size(); ++size) {
    ExpectError(ErrorCode::kCorrupt, "damaged",
                [&] { Records(Container(kEveryKind, GetParam(), {block_.substr(0, size)})); });
  }
}

TEST_P(AvroCodec, ChangedBytesGiveRecordsOrAnError) {
  std::mt19937 random(7);
  int errors = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string bytes = Container(kEveryKind, GetParam(), {block_, block_});
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(Records(bytes).size(), 2);
    } catch (const Error&) {
      ++errors;
    }
  }
  EXPECT_GT(errors, 500);
}

TEST(Avro, WrongCountsAreErrors) {
  ExpectError(ErrorCode::kCorrupt, "left after", [] { Records(Container(R"("long")", "null", {"\2\2"})); });
  ExpectError(ErrorCode::kCorrupt, "more records",
              [] { Records(Container(R"("null")", "null", {""}, 1LL << 60)); });
  avro::Encoder endless;
  endless.Long(1LL << 60);
  ExpectError(ErrorCode::kCorrupt, "too soon",
              [&] { Records(Container(R"({"type":"array","items":"null"})", "null", {endless.Output()})); });
}

TEST(Avro, RefusesByName) {
  ExpectError(ErrorCode::kUnsupported, "bzip2", [] { Records(Container(R"("long")", "bzip2", {"x"})); });
  ExpectError(ErrorCode::kUnsupported, "recursive", [] {
    avro::ParseSchema(R"({"type":"record","name":"n","fields":[{"name":"next","type":["null","n"]}]})");
  });
  ExpectError(ErrorCode::kCorrupt, "'nothing'", [] { avro::ParseSchema(R"("nothing")"); });
}

TEST(Avro, LimitsNestingAndSize) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + R"("int")" + std::string(depth, ']');
  };
  EXPECT_EQ(avro::ParseSchema(nested(avro::kMaxDepth - 1))->depth, avro::kMaxDepth);
  ExpectError(ErrorCode::kLimit, "64", [&] { avro::ParseSchema(nested(avro::kMaxDepth)); });
  ExpectError(ErrorCode::kLimit, "64", [&] { avro::ParseSchema(nested(100'000)); });

  const std::string zeros(100'000, '\0');
  EXPECT_EQ(Decompress(Compress("zstandard", zeros), Compression::kZstd, zeros.size()), zeros);
  const std::string member = Compress(zeros, Compression::kGzip);
  EXPECT_EQ(Decompress(member + member, Compression::kGzip, 2 * zeros.size()), zeros + zeros);
  ExpectError(ErrorCode::kLimit, "999",
              [&] { Decompress(Compress(zeros, Compression::kDeflate), Compression::kDeflate, 999); });
  ExpectError(ErrorCode::kLimit, "999",
              [&] { Decompress(Compress("snappy", zeros), Compression::kSnappy, 999); });
  ExpectError(ErrorCode::kLimit, "999",
              [&] { Decompress(Compress("zstandard", zeros), Compression::kZstd, 999); });
}

TEST(Avro, MakesNamesLegal) {
  EXPECT_EQ(avro::LegalName("sold_on"), "sold_on");
  EXPECT_EQ(avro::LegalName("s.a"), "s_x2Ea");
  EXPECT_EQ(avro::LegalName("1x"), "_1x");
  EXPECT_EQ(avro::LegalName("é"), "_xC3_xA9");
}

const Type kString{.kind = TypeKind::kString};
const Type kBinary{.kind = TypeKind::kBinary};
const Type kDecimal{.kind = TypeKind::kDecimal, .precision = 38, .scale = 2};

TEST(Bounds, AreEncodedAsTheSpecSays) {
  const std::vector<std::tuple<Type, Value, std::string>> cases = {
      {{TypeKind::kBoolean}, true, "01"},
      {{TypeKind::kInt}, std::int64_t{-2}, "feffffff"},
      {{TypeKind::kDate}, std::int64_t{258}, "02010000"},
      {{TypeKind::kLong}, std::int64_t{1}, "0100000000000000"},
      {{TypeKind::kTimestampTz}, std::int64_t{-1}, "ffffffffffffffff"},
      {{TypeKind::kFloat}, 1.0, "0000803f"},
      {{TypeKind::kDouble}, -0.0, "0000000000000080"},
      {kDecimal, Int128{128}, "0080"},
      {kDecimal, Int128{-128}, "80"},
      {kDecimal, Int128{0}, "00"},
      {kDecimal, -(Int128{1} << 120), "ff000000000000000000000000000000"},
      {kString, "é"s, "c3a9"}};
  for (const auto& [type, value, hex] : cases) {
    EXPECT_EQ(ToHex(EncodeBound(value, type)), hex);
    EXPECT_TRUE(DecodeBound(EncodeBound(value, type), type) == value) << hex;
  }
}

TEST(Bounds, KeepTheTypeThatTheyWereWrittenWith) {
  EXPECT_TRUE(DecodeBound("\xff\xff\xff\xff", {TypeKind::kLong}) == Value(std::int64_t{-1}));
  EXPECT_TRUE(DecodeBound("\0\0\xc0\x3f"s, {TypeKind::kDouble}) == Value(1.5));
}

TEST(Bounds, ThatMakeNoSenseAreUnknown) {
  EXPECT_FALSE(DecodeBound("abc", {TypeKind::kInt}));
  EXPECT_FALSE(DecodeBound("abcd", {TypeKind::kTimestamp}));
  EXPECT_FALSE(DecodeBound("", kDecimal));
  EXPECT_FALSE(DecodeBound(std::string(17, 'x'), kDecimal));
  EXPECT_FALSE(DecodeBound(EncodeBound(std::nan(""), {TypeKind::kDouble}), {TypeKind::kDouble}));
}

TEST(Bounds, OfTextAreCutAtCodePointsAndRoundedUp) {
  const std::string start(15, 'a');
  EXPECT_EQ(EncodeLowerBound(start + "éz", kString, 16), start + "é");
  EXPECT_EQ(EncodeUpperBound(start + "éz", kString, 16), start + "ê");
  EXPECT_EQ(EncodeUpperBound(start + "é", kString, 16), start + "é");
  EXPECT_EQ(EncodeUpperBound("\x7fz"s, kString, 1), "\u0080");
  EXPECT_EQ(EncodeUpperBound("\u07ffz"s, kString, 1), "\u0800");
  EXPECT_EQ(EncodeUpperBound("\ud7ffz"s, kString, 1), "\ue000");
  EXPECT_EQ(EncodeUpperBound("\uffffz"s, kString, 1), "\U00010000");
  EXPECT_EQ(EncodeUpperBound("a\U0010ffffz"s, kString, 2), "b");
  EXPECT_EQ(EncodeUpperBound("\U0010ffffz"s, kString, 1), std::nullopt);
}

TEST(Bounds, OfBinaryAreCutAtBytesAndOthersNotAtAll) {
  EXPECT_EQ(EncodeLowerBound("\xc3\xa9"s, kBinary, 1), "\xc3");
  EXPECT_EQ(EncodeUpperBound("\x7f\xff\x01"s, kBinary, 2), "\x80");
  EXPECT_EQ(EncodeUpperBound("\xff\xff\x01"s, kBinary, 2), std::nullopt);
  EXPECT_EQ(EncodeUpperBound("abc"s, {.kind = TypeKind::kFixed, .length = 3}, 1), "abc");
  EXPECT_EQ(EncodeLowerBound(std::int64_t{1}, {TypeKind::kLong}, 1).size(), 8);
}

}  // namespace
}  // namespace lochan::iceberg
