#include "sql/spark_text.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "sql/parsing.h"

namespace lochan::sql {
namespace {

using testing::ElementsAre;

std::string StoredCheck(const std::string& typed) {
  return Parse<CreateTable>("CREATE TABLE t (a INT, CHECK (" + typed + "))").checks.at(0).condition;
}

std::string StoredDefault(const std::string& typed) {
  const auto table = Parse<CreateTable>("CREATE TABLE t (a STRING DEFAULT " + typed + ")");
  return table.columns.at(0).options.default_value.value().source;
}

TEST(SparkText, IsStoredAsEveryReleaseOfSparkReadsIt) {
  EXPECT_EQ(StoredCheck("\"a b\" /* why */ <> 'it''s' -- so\n"), R"(`a b` <> 'it\'s')");
  EXPECT_EQ(StoredCheck(R"(a RLIKE '\\d' OR a RLIKE r'\d')"), R"(a RLIKE '\\d' OR a RLIKE '\\d')");
  EXPECT_EQ(StoredDefault(R"('C:\new')"), R"('C:\\new')");
  EXPECT_EQ(StoredDefault(R"("it's")"), R"('it\'s')");
}

TEST(SparkText, SurvivesBeingShownAndTypedAgain) {
  for (const std::string stored : {R"('it\'s')", R"('a\\')", R"('\\u0027')", R"(concat('\\\'', `b`))"}) {
    EXPECT_EQ(StoredCheck(TypedSource(stored, Quoting::kRule)), stored);
    EXPECT_EQ(StoredDefault(TypedSource(stored, Quoting::kDefault)), stored);
  }
  EXPECT_EQ(TypedSource(R"(a = "say \"it's\"")", Quoting::kRule), R"(a = 'say "it''s"')");
}

TEST(SparkText, NamesOnlyWhatMayBeAColumn) {
  using Parts = std::vector<std::string>;
  EXPECT_THAT(NamesIn(R"(concat(s . `x y`, "b", CAST(c AS date), DATE '2026-01-01'))"),
              testing::IsSupersetOf({Parts{"s", "x y"}, Parts{"c"}}));
  for (const char* text : {"CAST(c AS day)", "INTERVAL 1 day", "extract(day FROM c)", "day(c)", "\"day\""})
    EXPECT_THAT(NamesIn(text), testing::Not(testing::Contains(ElementsAre("day")))) << text;
}

}  // namespace
}  // namespace lochan::sql
