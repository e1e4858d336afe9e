// How actions, paths, schemas, partition values and statistics are spelled in the log.
#include <gmock/gmock.h>

#include <limits>

#include "codec/arrow_builder.h"
#include "codec/arrow_reader.h"
#include "delta/helpers.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/paths.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/stats_reader.h"
#include "formats/delta/stats_writer.h"
#include "formats/delta/vectors.h"

namespace lochan::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using enum TypeKind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Type Decimal(int precision, int scale) { return {.kind = kDecimal, .precision = precision, .scale = scale}; }

TEST(Arrow, NestedValuesAndNullsComeBack) {
  ArrowBuilder rows = ArrowBuilder::Struct(
      "", {ArrowBuilder::Primitive("flag", ArrowBuilder::Kind::kBoolean),
           ArrowBuilder::Primitive("n", ArrowBuilder::Kind::kInt), ArrowBuilder::TextList("words")});
  for (int batch = 0; batch < 2; ++batch) {
    for (int i = 0; i < 20; ++i) {
      if (i % 3 != 0) rows.Child("flag").AppendFlag(i % 2 == 0);
      rows.Child("n").AppendInteger(-i);
      for (int word = 0; word < i % 4; ++word)
        rows.Child("words").Child("element").AppendText(std::to_string(i));
      rows.Child("words").Close();
      rows.Close();
    }
    rows.Flush([](const ArrowSchema& schema, const ArrowArray& array) {
      ASSERT_EQ(array.length, 20);
      ArrowArray slice = array;
      slice.offset = 9;
      EXPECT_TRUE(ArrowValue(schema, slice, 0).Field("flag").IsNull());
      const ArrowValue row(schema, slice, 1);
      EXPECT_TRUE(row.Field("flag").Flag());
      EXPECT_EQ(row.Field("n").Integer(), -10);
      ASSERT_EQ(row.Field("words").Items().size(), 2);
      EXPECT_EQ(row.Field("words").Items()[1].Text(), "10");
      EXPECT_TRUE(row.Field("absent").IsNull());
      EXPECT_THAT([&] { row.Field("n").Text(); }, Fails(ErrorCode::kCorrupt, "field n"));
    });
  }
}

TEST(Actions, EveryFieldSurvivesACommitFile) {
  const LogicalFile file{.path = "a%20b",
                         .data_change = false,
                         .deletion_vector = DeletionVector{"u", "ab^-", 4, 40, 6},
                         .base_row_id = 7,
                         .default_row_commit_version = 8};
  const Actions written{
      .info = CommitInfo{.operation = "WRITE", .metrics = {{"numFiles", "1"}}, .txn_id = "id"},
      .protocol = Protocol{3, 7, {{"a"}}, {{"a", "b"}}},
      .metadata =
          Metadata{
              "id", "name", "line\n\"two\" \x01 é", "parquet", {}, "{}", {"p"}, 5, {{"k", "v"}, {"n", {}}}},
      .transactions = {{"app", 9'007'199'254'740'993, 3}},
      .domains = {{"domain", "{}", true}},
      .removes = {{file, 1, TextMap{{"p", {}}}, 2}},
      .adds = {{file, {{"p", "x"}}, 10, 11, "{\"numRecords\":1}", TextMap{{"t", "u"}}, "liquid"}}};
  const Actions read = ParseCommit(CommitText(written), "commit");
  EXPECT_EQ(read.protocol, written.protocol);
  EXPECT_EQ(read.metadata, written.metadata);
  EXPECT_EQ(read.transactions, written.transactions);
  EXPECT_EQ(read.domains, written.domains);
  EXPECT_EQ(read.removes, written.removes);
  EXPECT_EQ(read.adds, written.adds);
  EXPECT_EQ(read.info->txn_id, "id");
  EXPECT_EQ(read.info->metrics, written.info->metrics);
}

TEST(Actions, UnknownActionsNullsAndBlankLinesPass) {
  const Actions read = ParseCommit(
      "{\"novel\":{}}\r\n\n{\"commitInfo\":{\"operation\":7,\"operationMetrics\":{\"n\":3}}}\n"
      R"({"remove":null,"add":{"path":"f","size":1,"tags":null,"novel":[]}})",
      "commit");
  EXPECT_EQ(read.adds.size(), 1);
  EXPECT_EQ(read.info->metrics.at("n"), "3");
}

TEST(Actions, TextThatIsNotUtf8NeverReachesTheLog) {
  EXPECT_THAT([] { CommitText({.transactions = {{"\xff"}}}); }, Fails(ErrorCode::kBadValue, "UTF-8"));
}

TEST(Paths, AreEncodedAndDecodedOnce) {
  EXPECT_EQ(LogPath("/t", "/t/p=a%2Fb/f.parquet"), "p=a%252Fb/f.parquet");
  EXPECT_EQ(ResolvePath("/t", "p=a%252Fb/f.parquet"), "/t/p=a%2Fb/f.parquet");
  EXPECT_EQ(ResolvePath("/t%20", "p=a+b%20c/f"), "/t%20/p=a+b c/f");
  EXPECT_EQ(LogPath("/t", "/t2/a b"), "file:/t2/a%20b");
  EXPECT_EQ(ResolvePath("/t", "file:///t2/a%20b"), "/t2/a b");
  EXPECT_EQ(ResolvePath("/t", "file:/t2/f"), "/t2/f");
}

TEST(Schema, NestedTypesComeBackWithTheSameIds) {
  const Type point{.kind = kStruct,
                   .children = {{.name = "x", .type = Decimal(38, 2), .required = true, .comment = "é"}}};
  const Type list{.kind = kList, .children = {{.name = "element", .type = point}}};
  const Type map{
      .kind = kMap,
      .children = {{.name = "key", .type = {kString}, .required = true}, {.name = "value", .type = list}}};
  const Schema schema = MakeSchema({{"m", map}, {"at", {kTimestamp}}, {"b", {kByte}}});
  EXPECT_EQ(ParseSchema({.schema_string = SchemaJson(schema)}).schema, schema);
}

TEST(Schema, WhatCannotBeReadIsNamed) {
  const auto parse = [](const std::string& type) {
    return [type] {
      ParseSchema({.schema_string = R"({"type":"struct","fields":[{"name":"c","type":)" + type + "}]}"});
    };
  };
  EXPECT_THAT(parse(R"("interval day")"), Fails(ErrorCode::kUnsupported, "interval day"));
  EXPECT_THAT(parse(R"("long","metadata":{"delta.typeChanges":[{"fromType":"string","toType":"long"}]})"),
              Fails(ErrorCode::kUnsupported, "typeWidening"));
  EXPECT_THAT(parse("\"decimal(39,0)\""), Fails(ErrorCode::kUnsupported, "decimal(39,0)"));
  EXPECT_THAT(parse("7"), Fails(ErrorCode::kCorrupt, "schema"));
  EXPECT_THAT(parse(std::string(100'000, '[')), Fails(ErrorCode::kLimit, "nests"));
  EXPECT_THAT(parse(R"("long"},{"name":"C","type":"long")"), Fails(ErrorCode::kCorrupt, "schema"));
}

PartitionColumns PartitionedBy(const Type& type) {
  return PartitionColumns(Partitioned({{"p", type}, {"v", {kInt}}}));
}

TEST(PartitionValues, AreSpelledAsTheProtocolSays) {
  const std::vector<std::tuple<Type, Value, std::optional<std::string>>> cases = {
      {Decimal(5, 2), Int128{150}, "1.50"},
      {{kTimestampTz}, std::int64_t{1}, "1970-01-01T00:00:00.000001Z"},
      {{kTimestamp}, std::int64_t{-1}, "1969-12-31 23:59:59.999999"},
      {{kDate}, std::int64_t{-1}, "1969-12-31"},
      {{kBoolean}, true, "true"},
      {{kDouble}, -kInfinity, "-Infinity"},
      {{kString}, "a/b%20+", "a/b%20+"},
      {{kString}, "null", "null"},
      {{kBinary}, "\x01\x02", "\x01\x02"},
      {{kInt}, Value{}, std::nullopt}};
  for (const auto& [type, value, text] : cases) {
    const TextMap texts = {{"p", text}};
    EXPECT_EQ(PartitionedBy(type).Serialize({value}), texts);
    EXPECT_TRUE(PartitionedBy(type).Parse(texts) == PartitionValues{value}) << text.value_or("NULL");
  }
}

TEST(PartitionValues, OtherWritersSpellingsAreRead) {
  EXPECT_TRUE(PartitionedBy({kString}).Parse({{"p", ""}}) == PartitionValues(1));
  EXPECT_TRUE(PartitionedBy({kInt}).Parse({}) == PartitionValues(1));
  EXPECT_TRUE(PartitionedBy(Decimal(12, 10)).Parse({{"P", "0E-10"}}) == PartitionValues{Int128{0}});
  EXPECT_TRUE(PartitionedBy({kTimestampTz}).Parse({{"p", "1970-01-01 00:00:01"}}) ==
              PartitionValues{1'000'000L});
  EXPECT_FALSE(PartitionedBy({kInt}).Parse({{"p", "soon"}}));
}

TEST(PartitionValues, ThoseThatWouldNotComeBackAreRefused) {
  EXPECT_THAT([] { PartitionedBy({kString}).Folder({""}); }, Fails(ErrorCode::kBadValue, "NULLIF(p"));
  EXPECT_THAT([] { PartitionedBy({kBinary}).Folder({""}); }, Fails(ErrorCode::kBadValue, "NULLIF(p"));
  EXPECT_THAT([] { PartitionedBy({kBinary}).Folder({"\xff"}); }, Fails(ErrorCode::kBadValue, "hex(p)"));
  EXPECT_THAT([] { PartitionedBy({kDate}).Folder({3'000'000L}); }, Fails(ErrorCode::kBadValue, "9999"));
}

std::string WriteStats(const Type& type, ColumnStats stats) {
  const TableDefinition definition{.schema = MakeSchema({{"c", type}})};
  stats.field = definition.schema.columns[0].id;
  return StatsWriter(definition).Write({.record_count = 2, .stats = {stats}}).value();
}

// The lower and the upper bound as text, or "?".
std::vector<std::string> ReadBounds(const Type& type, const std::string& lower, const std::string& upper) {
  const StatsReader reader(MakeSchema({{"c", type}}).columns, [](FieldId) { return true; });
  const FileStats stats = reader.Read(R"({"minValues":{"c":)" + lower + R"( },"maxValues":{"c":)" + upper +
                                      R"(},"nullCount":{"c":0}})");
  const auto text = [&](const std::optional<Value>& bound) { return bound ? ToText(*bound, type) : "?"; };
  return {text(stats.columns.at(0).lower), text(stats.columns.at(0).upper)};
}

TEST(Stats, NumbersAreWrittenExactly) {
  EXPECT_EQ(
      WriteStats(Decimal(38, 0),
                 {.lower = Int128{-1}, .upper = Int128{9'007'199'254'740'993}, .null_count = 1}),
      R"({"numRecords":2,"minValues":{"c":-1},"maxValues":{"c":9007199254740993},"nullCount":{"c":1}})");
  EXPECT_THAT(WriteStats({kFloat}, {.upper = double{1.1F}, .nan_count = 0}), HasSubstr("1.100000023841858"));
}

TEST(Stats, FloatsThatMayHoldNanOrInfinityHaveNoSuchBound) {
  EXPECT_THAT(WriteStats({kDouble}, {.lower = 1.0, .upper = 1.0, .nan_count = 1}), Not(HasSubstr("\"c\"")));
  EXPECT_THAT(WriteStats({kDouble}, {.lower = 1.0, .upper = 1.0}), Not(HasSubstr("\"c\"")));
  EXPECT_THAT(WriteStats({kDouble}, {.lower = 1.5, .upper = kInfinity, .nan_count = 0}),
              HasSubstr(R"("minValues":{"c":1.5},"maxValues":{})"));
  EXPECT_THAT(ReadBounds({kDouble}, "1.5", R"("NaN")"), ElementsAre("1.5", "?"));
}

TEST(Stats, TimestampsAreWidenedToMilliseconds) {
  EXPECT_THAT(WriteStats({kTimestampTz}, {.lower = -1L, .upper = 500L}),
              HasSubstr(R"({"c":"1969-12-31T23:59:59.999Z"},"maxValues":{"c":"1970-01-01T00:00:00.001Z"})"));
  EXPECT_THAT(WriteStats({kTimestamp}, {.lower = 0L, .upper = std::numeric_limits<std::int64_t>::max()}),
              HasSubstr(R"({"c":"1970-01-01T00:00:00.000"},"maxValues":{})"));
  EXPECT_THAT(
      ReadBounds({kTimestampTz}, R"("2026-01-01T01:00:00.000+01:00")", R"("2026-01-01T00:00:00.000Z")"),
      ElementsAre("2026-01-01T00:00:00Z", "2026-01-01T00:00:00.000999Z"));
}

TEST(Stats, StringsAreCutAtCodePointsAndStayBounds) {
  const std::string prefix = std::string(31, 'a') + "é";
  const std::string last(kLastCodePoint);
  EXPECT_THAT(WriteStats({kString}, {.lower = prefix + "z", .upper = prefix + "😀"}),
              HasSubstr(prefix + R"("},"maxValues":{"c":")" + prefix + last + '"'));
  EXPECT_THAT(WriteStats({kString}, {.upper = prefix + last + "z"}), HasSubstr(prefix + last + last + '"'));
  EXPECT_THAT(ReadBounds({kString}, R"("a\"")", R"("b\ufffd")"), ElementsAre("a\"", "b" + last));
}

TEST(Stats, DecimalsThatMayHaveBeenDoublesAreWidened) {
  EXPECT_THAT(ReadBounds(Decimal(5, 2), "-999.99", "1.5"), ElementsAre("-999.99", "1.50"));
  EXPECT_THAT(ReadBounds(Decimal(5, 2), "1.1000000000000001", "1.1499999999999999"),
              ElementsAre("1.09", "1.16"));
  EXPECT_GT(ReadBounds(Decimal(20, 0), "0", "9007199254740992.0")[1], "9007199254740993");
  EXPECT_THAT(ReadBounds(Decimal(38, 0), "-9223372036854775808", "9223372036854775807"),
              ElementsAre("?", "?"));
}

TEST(Stats, WhatCannotBeUnderstoodIsUnknown) {
  EXPECT_THAT(ReadBounds({kInt}, "{}", R"("soon")"), ElementsAre("?", "?"));
  const StatsReader reader(MakeSchema({{"c", {kInt}}}).columns, [](FieldId) { return true; });
  for (const char* json : {"", "[]", "null", R"({"numRecords":-1})", R"({"numRecords":3,"minValues":{"c)"}) {
    EXPECT_EQ(reader.Read(json).record_count, std::nullopt) << json;
    EXPECT_TRUE(reader.Read(json).columns.empty()) << json;
  }
}

TEST(Stats, KeepTheirDigitsWhenMarkedAsWide) {
  EXPECT_EQ(WithWideBounds(R"({"numRecords":2,"tightBounds":true,"maxValues":{"c":9007199254740993.10}})"),
            R"({"numRecords":2,"maxValues":{"c":9007199254740993.10},"tightBounds":false})");
}

TEST(Stats, OfAWidenedFloatCoverItsValueAsADouble) {
  const Schema schema = MakeSchema({{"c", {kDouble}}});
  const StatsReader reader(schema.columns, [](FieldId) { return true; }, {schema.columns[0].id});
  const FileStats stats = reader.Read(R"({"minValues":{"c":0.7},"maxValues":{"c":3.4}})");
  EXPECT_EQ(stats.columns.at(0).lower, Value(double{0.7F}));
  EXPECT_EQ(stats.columns.at(0).upper, Value(double{3.4F}));
}

TEST(Vectors, AreFoundAsTheProtocolsExamplesSay) {
  EXPECT_EQ(VectorLocation("/t", {"u", "ab^-aqEH.-t@S}K{vb[*k^"}),
            "/t/ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin");
  EXPECT_EQ(VectorLocation("/t", {"p", "s3://other/a%20b.bin"}), "s3://other/a b.bin");
  EXPECT_EQ(VectorLocation("/t", {"i", "00000"}), std::nullopt);
  for (const DeletionVector& vector : std::vector<DeletionVector>{{"x", "^-aqEH.-t@S}K{vb[*k^"},
                                                                  {"u", "short"},
                                                                  {"u", std::string(20, '#')},
                                                                  {"u", std::string(20, '~')},
                                                                  {"i", "0000"},
                                                                  {"i", "00000", {}, 5},
                                                                  {"p", "/v", -1},
                                                                  {"p", "/v", 1, -1}}) {
    EXPECT_THAT([&] { DeletesOf("/t", {.deletion_vector = vector}); },
                Fails(ErrorCode::kCorrupt, "deletion vector"));
  }
}

TEST(Stats, CoverTheIndexedColumnsNestedOnesToo) {
  const Type pair{.kind = kStruct,
                  .children = {{.name = "x", .type = {kInt}}, {.name = "y", .type = {kInt}}}};
  TableDefinition definition = Partitioned({{"p", {kInt}}, {"s", pair}, {"z", {kInt}}});
  DataFile file{.record_count = 1};
  ForEachLeaf(definition.schema.columns,
              [&](const Field& leaf) { file.stats.push_back({.field = leaf.id, .null_count = 0}); });
  const auto write = [&](const Properties& properties) {
    definition.properties = properties;
    return *StatsWriter(definition).Write(file);
  };
  EXPECT_THAT(write({}), HasSubstr(R"("nullCount":{"s":{"x":0,"y":0},"z":0})"));
  EXPECT_THAT(write({{"delta.dataSkippingNumIndexedCols", "1"}}), HasSubstr(R"("nullCount":{"s":{"x":0}})"));
  EXPECT_THAT(write({{"delta.dataSkippingStatsColumns", "`S`.y, z"}}),
              HasSubstr(R"("nullCount":{"s":{"y":0},"z":0})"));

  const FieldId y = definition.schema.columns[1].type.children[1].id;
  const FileStats read =
      StatsReader(definition.schema.columns, [&](FieldId id) { return id == y; }).Read(write({}));
  ASSERT_EQ(read.columns.size(), 1);
  EXPECT_EQ(read.columns[0].field, y);
  EXPECT_EQ(read.columns[0].value_count, 1);
}

}  // namespace
}  // namespace lochan::delta
