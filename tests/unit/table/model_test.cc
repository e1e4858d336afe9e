#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "base/text.h"
#include "support/error_code.h"
#include "table/calendar.h"
#include "table/partitioning.h"
#include "table/predicate.h"

namespace lochan::testing {
namespace {

using ::testing::ElementsAre;
using enum TypeKind;

Type Decimal(int precision, int scale) { return {.kind = kDecimal, .precision = precision, .scale = scale}; }

// "refused" if the text is not a value of the type.
std::string Respell(std::string_view text, const Type& type) {
  const std::optional<Value> value = FromText(text, type);
  return value ? ToText(*value, type) : "refused";
}

std::string Applied(Transform transform, std::string_view text, const Type& type) {
  return ToText(transform.Apply(FromText(text, type).value(), type), transform.ResultType(type));
}

Schema Shop() {
  Schema schema;
  schema.AddColumn({.name = "Id", .type = {kLong}});
  const Field tags{.name = "tags",
                   .type = Type{.kind = kList, .children = {{.name = "element", .type = {kString}}}}};
  schema.AddColumn({.name = "the place",
                    .type = Type{.kind = kStruct, .children = {{.name = "city", .type = {kString}}, tags}}});
  schema.AddColumn({.name = "at", .type = {kTimestamp}});
  return schema;
}

constexpr FieldId kId{1};
constexpr FieldId kPlace{2};
constexpr FieldId kCity{3};
constexpr FieldId kTag{5};
constexpr FieldId kAt{6};

TEST(Schema, NumbersAndFindsFieldsAtAnyDepth) {
  const Schema schema = Shop();
  EXPECT_EQ(schema.last_id, kAt);
  EXPECT_EQ(schema.FindColumn("ID")->id, kId);
  EXPECT_EQ(schema.FindColumn("city"), nullptr);
  EXPECT_EQ(schema.FindField(kCity)->name, "city");
  EXPECT_EQ(schema.DottedName(kTag), "the place.tags.element");
  EXPECT_TRUE(schema.PathTo(FieldId{99}).empty());
  std::vector<FieldId> leaves;
  ForEachLeaf(schema.columns, [&](const Field& leaf) { leaves.push_back(leaf.id); });
  EXPECT_THAT(leaves, ElementsAre(kId, kCity, kAt));
}

TEST(Schema, RefusesATakenNameAndStaysAsItWas) {
  Schema schema = Shop();
  const Field twins{.name = "s", .type = Type{.kind = kStruct, .children = {{.name = "a"}, {.name = "A"}}}};
  EXPECT_EQ(CodeOf([&] { schema.AddColumn({.name = "id"}); }), ErrorCode::kAlreadyExists);
  EXPECT_EQ(CodeOf([&] { schema.AddColumn(twins); }), ErrorCode::kAlreadyExists);
  EXPECT_TRUE(schema == Shop());
}

TEST(Schema, SpellsTypesAndNamesAsSql) {
  EXPECT_EQ(TypeName(Shop().columns[1].type), "STRUCT<city: STRING, tags: ARRAY<STRING>>");
  EXPECT_EQ(TypeName(Decimal(10, 2)), "DECIMAL(10,2)");
  EXPECT_EQ(DisplayName("sold_on2"), "sold_on2");
  EXPECT_EQ(DisplayName("1x"), "`1x`");
  EXPECT_EQ(DisplayName("a`b"), "`a``b`");
}

TEST(Value, OrdersAsSqlDoes) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(Compare(-0.0, 0.0) == 0);
  EXPECT_TRUE(Compare(std::nan(""), infinity) > 0);
  EXPECT_TRUE(Compare(-std::nan(""), std::nan("")) == 0);
  const std::vector<std::string> rising = {"z", "é", "\uFFFD", "\U0001F600"};
  for (std::size_t i = 1; i < rising.size(); ++i) EXPECT_TRUE(Compare(rising[i - 1], rising[i]) < 0);
}

TEST(Value, ReadsBackWhatItWrites) {
  const std::vector<std::pair<Type, std::vector<std::string>>> samples = {
      {{kBoolean}, {"true", "false"}},
      {{kByte}, {"-128", "127"}},
      {{kLong}, {"-9223372036854775808", "9007199254740993"}},
      {{kFloat}, {"0.1", "3.4028235e+38", "-0", "NaN"}},
      {{kDouble}, {"0.1", "5e-324", "Infinity", "-Infinity"}},
      {Decimal(5, 2), {"0.00", "-0.05", "1.50", "-999.99"}},
      {Decimal(38, 0), {"0", "-" + std::string(38, '9')}},
      {Decimal(38, 38), {"0." + std::string(38, '9')}},
      {{kDate}, {"1970-01-01", "2024-02-29", "0001-01-01", "-0001-12-31", "+5881580-07-11"}},
      {{kTime}, {"00:00:00", "23:59:59.999999"}},
      {{kTimestamp}, {"1969-12-31T23:59:59.999999", "-290308-12-21T19:59:05.224192"}},
      {{kTimestampTz}, {"2026-02-01T00:00:00Z", "+294247-01-10T04:00:54.775807Z"}},
      {{kString}, {"", "null"}},
      {{kUuid}, {"f79c3e09-677c-4bbd-a479-3f349cb785e7"}},
      {{kBinary}, {"", "00ff"}},
  };
  for (const auto& [type, texts] : samples) {
    for (const std::string& text : texts) EXPECT_EQ(Respell(text, type), text);
  }
}

TEST(Value, ReadsOtherWritersSpellings) {
  EXPECT_EQ(Respell("1969-12-31 23:59:59.999999999", {kTimestampTz}), "1969-12-31T23:59:59.999999Z");
  EXPECT_EQ(Respell("2026-02-01T00:00:00.5+05:30", {kTimestampTz}), "2026-01-31T18:30:00.500000Z");
  EXPECT_EQ(Respell("2026-02-01 00:00:00-08", {kTimestampTz}), "2026-02-01T08:00:00Z");
  EXPECT_EQ(Respell("2026-02-01T00:00:00.000Z", {kTimestamp}), "2026-02-01T00:00:00");
  EXPECT_EQ(Respell("1.5E+2", Decimal(5, 2)), "150.00");
  EXPECT_EQ(Respell("-1500e-4", Decimal(5, 2)), "-0.15");
  EXPECT_EQ(Respell("0E-18", Decimal(5, 2)), "0.00");
}

TEST(Value, RefusesTextThatIsNotExactlyAValue) {
  const std::vector<std::pair<Type, std::vector<std::string>>> samples = {
      {{kBoolean}, {"", "1"}},
      {{kInt}, {"", "2147483648", "1.0", " 1", "null"}},
      {{kFloat}, {"1e39", "1x"}},
      {Decimal(5, 2), {"", ".", "-", "1.005", "1000", "1e", "1.2.3", "1e2147483647"}},
      {{kDate}, {"", "2026-02-29", "2026-13-01", "2026-1-1", "2026-01-01x", "+9999999-01-01"}},
      {{kTime}, {"24:00:01", "12:00", "12:00:00."}},
      {{kTimestamp}, {"2026-02-01", "2026-02-01T00:00:00+01:00", "+294248-01-01T00:00:00"}},
      {{kUuid}, {"f79c3e09677c4bbda4793f349cb785e7", "f79c3e09-677c-4bbd-a479-3f349cb785--"}},
      {{.kind = kFixed, .length = 2}, {"00", "0000f", "00zz"}},
  };
  for (const auto& [type, texts] : samples) {
    for (const std::string& text : texts) EXPECT_EQ(Respell(text, type), "refused") << text;
  }
}

TEST(Value, DecimalBytesAreAsFewAsKeepTheSign) {
  EXPECT_EQ(ToHex(DecimalBytes(0)), "00");
  EXPECT_EQ(ToHex(DecimalBytes(128)), "0080");
  EXPECT_EQ(ToHex(DecimalBytes(-128)), "80");
  EXPECT_EQ(ToHex(DecimalBytes(-129)), "ff7f");
}

TEST(Calendar, DaysAndMonthsAgreeAcrossCycles) {
  EXPECT_EQ(ParseDate("2000-03-01"), 11'017);
  EXPECT_EQ(ParseDate("0001-01-01"), -719'162);
  for (std::int64_t month = -10'000; month < 10'000; ++month) {
    ASSERT_EQ(MonthOfDay(FirstDayOfMonth(month)), month);
    ASSERT_EQ(MonthOfDay(FirstDayOfMonth(month) - 1), month - 1);
  }
}

// From appendix B of the Iceberg spec.
TEST(Transform, BucketHashesAsTheSpecDoes) {
  const std::vector<std::tuple<Type, std::string, std::int32_t>> vectors = {
      {{kInt}, "34", 2017239379},
      {{kLong}, "34", 2017239379},
      {Decimal(4, 2), "14.20", -500754589},
      {{kDate}, "2017-11-16", -653330422},
      {{kTime}, "22:31:08", -662762989},
      {{kTimestamp}, "2017-11-16T22:31:08", -2047944441},
      {{kTimestamp}, "2017-11-16T22:31:08.000001", -1207196810},
      {{kTimestampTz}, "2017-11-16T14:31:08-08:00", -2047944441},
      {{kString}, "iceberg", 1210000089},
      {{kUuid}, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
      {{.kind = kFixed, .length = 4}, "00010203", -188683207},
      {{kBinary}, "00010203", -188683207},
  };
  constexpr std::int32_t kMost = std::numeric_limits<std::int32_t>::max();
  for (const auto& [type, text, hash] : vectors) {
    EXPECT_EQ(Applied({TransformKind::kBucket, kMost}, text, type), std::to_string(hash & kMost)) << text;
    EXPECT_EQ(Applied({TransformKind::kBucket, 10}, text, type), std::to_string((hash & kMost) % 10)) << text;
  }
}

TEST(Transform, TruncateFloorsAndCountsCodePoints) {
  const auto truncate = [](std::int32_t width) { return Transform{TransformKind::kTruncate, width}; };
  EXPECT_EQ(Applied(truncate(10), "-1", {kInt}), "-10");
  EXPECT_EQ(Applied(truncate(10), "-2147483648", {kInt}), "2147483646");
  EXPECT_EQ(Applied(truncate(10), "-2147483648", {kLong}), "-2147483650");
  EXPECT_EQ(Applied(truncate(50), "10.65", Decimal(4, 2)), "10.50");
  EXPECT_EQ(Applied(truncate(50), "-0.01", Decimal(4, 2)), "-0.50");
  EXPECT_EQ(Applied(truncate(1), "éa", {kString}), "é");
  EXPECT_EQ(Applied(truncate(5), "éa", {kString}), "éa");
  EXPECT_EQ(Applied(truncate(1), "c3a961", {kBinary}), "c3");
}

TEST(Transform, TimeFloors) {
  const std::string before = "1969-12-31T23:59:59.999999Z";
  for (const TransformKind kind : {TransformKind::kYear, TransformKind::kMonth, TransformKind::kHour}) {
    EXPECT_EQ(Applied({kind}, before, {kTimestampTz}), "-1");
    EXPECT_TRUE(IsNull(Transform{kind}.Apply({}, {kTimestampTz})));
  }
  EXPECT_EQ(Applied({TransformKind::kDay}, before, {kTimestampTz}), "1969-12-31");
  EXPECT_EQ(Applied({TransformKind::kMonth}, "2026-02-28", {kDate}), "673");
  EXPECT_EQ(CodeOf([] { Applied({TransformKind::kHour}, "+290000-01-01T00:00:00", {kTimestamp}); }),
            ErrorCode::kBadValue);
}

TEST(PartitionField, IsNamedAndSpelled) {
  const Schema schema = Shop();
  const PartitionField city = MakePartitionField(schema, kCity, {TransformKind::kTruncate, 2});
  EXPECT_EQ(city.name, "the place.city_trunc");
  EXPECT_EQ(PartitionFieldSql(city, schema), "truncate(2, `the place`.city)");
  EXPECT_EQ(PartitionFieldSql(MakePartitionField(schema, kId, {}), schema), "Id");
  const auto text = [&](TransformKind kind, const Value& value) {
    return PartitionValueText(value, MakePartitionField(schema, kAt, {kind}), schema);
  };
  EXPECT_EQ(text(TransformKind::kYear, 56L), "2026");
  EXPECT_EQ(text(TransformKind::kMonth, -1L), "1969-12");
  EXPECT_EQ(text(TransformKind::kHour, -1L), "1969-12-31-23");
  EXPECT_EQ(text(TransformKind::kDay, {}), "null");
}

TEST(PartitionField, RefusesWhatCannotBeComputed) {
  const std::vector<std::pair<FieldId, Transform>> samples = {{kId, {TransformKind::kMonth}},
                                                              {kId, {TransformKind::kBucket, 0}},
                                                              {kAt, {TransformKind::kTruncate, 1}},
                                                              {kPlace, {}},
                                                              {kTag, {}}};
  for (const auto& sample : samples) {
    EXPECT_EQ(CodeOf([&] { MakePartitionField(Shop(), sample.first, sample.second); }), ErrorCode::kInvalid);
  }
}

TEST(Predicate, DropsConstantsAndListsItsFields) {
  using Op = Predicate::Op;
  const Predicate id{.op = Op::kIsNull, .field = kId};
  const Predicate city{.op = Op::kNotNull, .field = kCity};
  EXPECT_EQ(Predicate::And({}).op, Op::kTrue);
  EXPECT_EQ(Predicate::And({id, {Op::kTrue}}).op, Op::kIsNull);
  EXPECT_EQ(Predicate::And({id, {Op::kFalse}}).op, Op::kFalse);
  EXPECT_EQ(Predicate::Or({id, {Op::kTrue}}).op, Op::kTrue);
  EXPECT_THAT(Predicate::Or({Predicate::And({id, city}), {Op::kUnknown}, id}).Fields(),
              ElementsAre(kId, kCity));
}

}  // namespace
}  // namespace lochan::testing
