// Scripts, queries and their respelling. What the respelled queries mean is tested in tests/sql.
#include <gmock/gmock.h>

#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "sql/parsing.h"

namespace lochan::sql {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string Respelled(std::string_view query, const Parameters& parameters = {}) {
  return Parse<Query>(query, parameters).text.Text();
}

std::string Repeat(std::string_view text, std::size_t count) {
  std::string repeated;
  for (std::size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

TEST(Script, StatementsBeforeABadOneAreReturned) {
  const Parameters none;
  ScriptParser parser(";; SELECT ';' -- ;\n; /* ; */ USE a; SELECT 'open", none);
  EXPECT_EQ(std::get<Query>(*parser.Next()).text.Text(), "SELECT ';'");
  EXPECT_EQ(parser.StatementOffset(), 3);
  EXPECT_TRUE(std::holds_alternative<Use>(*parser.Next()));
  EXPECT_THROW(parser.Next(), Error);
}

TEST(Script, CommentsAloneAreNoStatement) {
  const Parameters none;
  for (const char* script : {"", ";", "-- a", "\xef\xbb\xbf /* a */ ;\n"}) {
    EXPECT_FALSE(ScriptParser(script, none).Next()) << script;
  }
}

TEST(Script, EndsAtASemicolonOutsideQuotesAndComments) {
  for (const char* text : {"SELECT 1;", "SELECT 1; -- it's done", "SELECT `a'`;\n", "SELECT '\\';"}) {
    EXPECT_TRUE(EndsStatement(text)) << text;
  }
  for (const char* text :
       {"", "SELECT 1; SELECT", "SELECT ';", "SELECT 1 -- ;", "; /* ;", "SELECT $a$;", "E'\\';"}) {
    EXPECT_FALSE(EndsStatement(text)) << text;
  }
}

TEST(Script, ALoneQueryOrNameHasNothingAfterIt) {
  EXPECT_EQ(ParseQuery("SELECT 1;").Text(), "SELECT 1");
  EXPECT_THROW(ParseQuery("SELECT 1; DROP TABLE t"), Error);
  EXPECT_THROW(ParseQuery("SELECT 1;; DROP TABLE t"), Error);
  EXPECT_THROW(ParseQuery("WITH a AS (SELECT 1) DELETE FROM t"), Error);
  EXPECT_THAT(ParseName("default.`a.b``c`.\"D\"").parts, ElementsAre("default", "a.b`c", "D"));
  for (const char* text : {"", "a b", "a.", "my-table", "a;b", "``"})
    EXPECT_THROW(ParseName(text), Error) << text;
}

TEST(Script, BadTextIsASyntaxError) {
  ExpectError("SELECT 'it\\'s'", ErrorCode::kSyntax, "backslash");
  ExpectError("SELECT `a", ErrorCode::kSyntax, "name never ends");
  ExpectError("SELECT 1 /* /* */", ErrorCode::kSyntax, "comment never ends");
  ExpectError("SELECT (1; SELECT 2)", ErrorCode::kSyntax, "( is never closed");
  ExpectError("SELECT [1)", ErrorCode::kSyntax, ") closes nothing");
  ExpectError(std::string("DELETE FROM t WHERE a\0 AND b", 28), ErrorCode::kSyntax, "NUL");
  ExpectError("SELECT E'\\0'", ErrorCode::kSyntax, "NUL");
  ExpectError("SELECT 'caf\xe9'", ErrorCode::kSyntax, "UTF-8");
  ExpectError("SELECT X'0g'", ErrorCode::kSyntax, "hexadecimal");
  ExpectError("SELEC 1", ErrorCode::kSyntax, "found SELEC");
}

TEST(Script, NestingHasLimits) {
  EXPECT_NO_THROW(Respelled("SELECT " + Repeat("array(", 200) + Repeat(")", 200)));
  ExpectError("SELECT " + Repeat("(", 201), ErrorCode::kLimit, "200");
  ExpectError("SELECT 1::" + Repeat("ARRAY<", 100'000), ErrorCode::kLimit, "100");
  ExpectError("SELECT 1::INT" + Repeat("[]", 100'000), ErrorCode::kLimit, "100");
  ExpectError(Repeat("DESCRIBE ", 100'000), ErrorCode::kSyntax, "expected");
}

TEST(Position, CountsCharactersAndShowsTheLine) {
  EXPECT_EQ(DescribePosition("a\r\n\té x\r\nb", 7), "line 2, column 4\n     é x\n       ^");
  EXPECT_THAT(DescribePosition("", 9), StartsWith("line 1, column 1"));
  EXPECT_THAT(ErrorOf("DROP TABLE\n\n").Text().where, StartsWith("line 1, column 11"));
}

TEST(Position, ShowsAPartOfALongLine) {
  const std::string shown = DescribePosition(Repeat("é", 1000) + "X" + Repeat("é", 1000), 2000);
  EXPECT_THAT(shown, StartsWith("line 1, column 1001\n    ..." + Repeat("é", 30) + "X"));
  EXPECT_THAT(shown, EndsWith("é...\n" + std::string(37, ' ') + "^"));
}

TEST(Respell, OffsetsLeadBackToTheScript) {
  const std::string script =
      "SELECT `a b`, /* note */ first, array(1L, second) FROM t VERSION AS OF 3 x WHERE third";
  const SqlText text = Parse<Query>(script).text;
  for (const char* word : {"SELECT", "first", "second", "3", "WHERE", "third"}) {
    EXPECT_EQ(text.SourceOffset(text.Text().find(word)), script.find(word)) << word;
  }
  EXPECT_EQ(text.SourceOffset(text.Text().find("\"t\"")), script.find("t VERSION"));
}

TEST(Respell, DuckDbSyntaxIsUntouched) {
  for (const char* query : {
           "SELECT {a: 1, b:c, 'd' :e}, x[1:n], x[:n], x[a:b:c], x[a:-:c], x[::2], n: 1",
           "SELECT list_transform(l, lambda x:x + 1), list_filter(l, x -> x > 1), [x FOR x IN l IF x]",
           "SELECT a = ANY (SELECT 1), a LIKE ANY (l), array(SELECT 1), array[1], map(k, v), MAP {1: 2}",
           "SELECT extract(year FROM d), trim(BOTH FROM s), substring(s FROM a FOR b), a IS DISTINCT FROM b",
           "SELECT date_sub('day', a, b), datediff('day', a, b), date_add(a, b), trunc(a, 2)",
           "SELECT INTERVAL 1 DAY, INTERVAL '2 days', INTERVAL (n) HOUR, a AT TIME ZONE 'UTC', a ISNULL",
           "SELECT mode() WITHIN GROUP (ORDER BY a DESC), left(s, 1), CASE WHEN a THEN b END.c, a >> 1 <= 2",
           "FROM 'file.csv' f, read_csv('x', header => true) JOIN range(3) r(i) USING (i) ORDER BY * DESC",
           "SELECT a, b, FROM range(1) GROUP BY a, b, LIMIT 10% OFFSET 1",
           "WITH string(a) AS (SELECT 1) SELECT 'a'\n'b', 1_000, 1.e3, $1",
       }) {
    EXPECT_EQ(Respelled(query), query);
  }
}

TEST(Respell, NamesAndStringsAreInPlainQuotes) {
  EXPECT_EQ(Respelled(R"(SELECT `a"b`, `it's`, "c", E'\'', $x$'$x$, r'\')"),
            R"(SELECT "a""b", "it's", "c", '''', '''', '\')");
  EXPECT_EQ(Respelled("SELECT `a`\"b\", 1-/**/-2,\u00a0c -- end"), "SELECT \"a\" \"b\", 1- -2, c");
}

TEST(Respell, ReservedWordsServeAsNames) {
  EXPECT_EQ(
      Respelled("SELECT any, default, end - 1, desc, left, order.id, t.from, 1 value ORDER BY group DESC"),
      R"(SELECT "any", "default", "end" - 1, "desc", "left", "order".id, t."from", 1 "value" )"
      R"(ORDER BY "group" DESC)");
}

TEST(Respell, TablesAreQuotedWhereverTheyStand) {
  EXPECT_EQ(
      Respelled("FROM a, (b JOIN temp.c ON x IN (1, y)), n: d WHERE e IN (FROM f) ORDER BY g, h"),
      R"(FROM "a", ("b" JOIN "lochan"."temp"."c" ON x IN (1, y)), n: "d" WHERE e IN (FROM "f") ORDER BY g, h)");
}

TEST(Respell, MetadataTablesJoinTheirTable) {
  EXPECT_EQ(Respelled("SELECT s.t.files FROM s.t.Files"),
            R"(SELECT s.t.files FROM "s"."t$Files" AS "Files")");
  EXPECT_EQ(Respelled("FROM lochan.s.t.snapshots x"), R"(FROM "lochan"."s"."t$snapshots" AS "x")");
  EXPECT_EQ(Respelled("FROM lochan.s.files, t.files"), R"(FROM "lochan"."s"."files", "t"."files")");
}

TEST(Respell, TimeTravelFollowsTheAlias) {
  EXPECT_EQ(Respelled("FROM t VERSION AS OF 3 a"), R"(FROM "t" AS "a" AT (VERSION => 3))");
  EXPECT_EQ(Respelled("FROM t a FOR SYSTEM_VERSION AS OF \"main\""),
            R"(FROM "t" AS "a" AT (VERSION => 'main'))");
  EXPECT_EQ(Respelled("FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2026-02-01' AS a(b) WHERE 1"),
            R"(FROM "t" AS "a"("b") AT (TIMESTAMP => TIMESTAMP '2026-02-01') WHERE 1)");
  EXPECT_EQ(Respelled("FROM t TIMESTAMP AS OF now() - INTERVAL 1 DAY a"),
            R"(FROM "t" AS "a" AT (TIMESTAMP => now() - INTERVAL 1 DAY))");
  ExpectError("FROM t VERSION AS OF WHERE a", ErrorCode::kSyntax, "expected a value");
}

TEST(Respell, ParametersBecomeStrings) {
  const Parameters parameters = {.named = {{"p", "x'; --"}}};
  EXPECT_EQ(
      Respelled("SELECT :p, [:p], DATE :p, a=:p, {k: :p}, ':p', :p::INT", parameters),
      "SELECT 'x''; --', ['x''; --'], DATE 'x''; --', a='x''; --', {k: 'x''; --'}, ':p', 'x''; --'::INT");
  ExpectError("SELECT 1 WHERE d = :day", ErrorCode::kSyntax, "--param day=");
}

TEST(Respell, ShowIsASubquery) {
  EXPECT_EQ(Respelled("FROM (SHOW TABLES LIKE :p)", {.named = {{"p", "a*"}}}),
            "FROM (SELECT * FROM lochan_show('SHOW TABLES LIKE ''a*'''))");
  EXPECT_THAT(Respelled("DESC SELECT 1"), HasSubstr("AS name"));
  ExpectError("FROM (SHOW NOTHING)", ErrorCode::kSyntax, "found NOTHING");
}

TEST(Mangled, StatementsThrowNothingButError) {
  // Spaces part the pieces to mangle, and # ends a script.
  std::istringstream samples(R"sql(
    CREATE OR REPLACE TABLE a.b ( id INT NOT NULL , s STRUCT < a : ARRAY < MAP < STRING , INT > > >
    COMMENT 'c' ) USING DELTA PARTITIONED BY ( bucket ( 4 , id ) , d DATE ) WITH ( partitioning = ARRAY
    [ 'day(d)' ] , a.b = 1 ) #

    WITH c AS ( SELECT 1L ) MERGE INTO t d USING s VERSION AS OF 3 x ON d.id <=> x.id WHEN MATCHED AND
    CASE WHEN a THEN b END THEN UPDATE SET ( a , b ) = ( 1 , DEFAULT ) WHEN NOT MATCHED THEN INSERT ( a
    ) VALUES ( :p ) #

    INSERT INTO t PARTITION ( p = 1 ) REPLACE WHERE a RLIKE 'x' VALUES ( X'00' , E'\x41' ) , ( $$a$$ , -
    1D ) #

    SELECT struct ( a , 1 AS b ) , map ( 'a' , 1 ) , named_struct ( 'a' , 1 ) , CAST ( a AS TIMESTAMP (
    6 ) ) , date_format ( d , 'yyyy''T''' ) , collect_set ( a ) OVER w , dateadd ( DAY , 1 , d ) ,
    INTERVAL - 1 DAY 2 HOURS FROM ( DESCRIBE t ) , VALUES ( 1 ) v LATERAL VIEW OUTER explode ( l ) e AS
    x #

    COPY INTO t FROM 'x' FILES = ( 'a' ) FORMAT_OPTIONS ( 'a' = 'b' ) ; COPY t ( a ) TO 'x' ( FORMAT csv
    ) #

    CALL system.rollback_to_snapshot ( table => 't' , 1 ) ; SET a.b = 1 GB ; EXPLAIN DESC HISTORY t
    LIMIT 1 #

    ALTER TABLE t ADD COLUMNS ( a INT [ ] ) ; UPDATE t SET a = b :: MAP < INT , INT > FROM u WHERE `c`
    -- d #)sql");
  std::vector<std::vector<std::string>> scripts(1);
  for (std::string word; samples >> word;) {
    if (word == "#") {
      scripts.emplace_back();
    } else {
      scripts.back().push_back(word);
    }
  }
  scripts.pop_back();
  std::mt19937 random(20260201);
  const auto pick = [&random](auto& items) -> auto& { return items[random() % items.size()]; };
  const Parameters parameters = {.named = {{"p", "v"}}};
  int parsed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::vector<std::string> words = pick(scripts);
    for (auto edits = random() % 4; edits > 0; --edits) {
      std::string& word = pick(words);
      const std::vector<std::string> changes = {"", pick(pick(scripts)), word + " " + pick(words),
                                                word.substr(0, word.size() / 2),
                                                word + static_cast<char>(random())};
      word = pick(changes);
    }
    std::string script;
    for (const std::string& word : words) script += word + (random() % 50 == 0 ? "" : " ");
    try {
      EndsStatement(script);
      for (ScriptParser parser(script, parameters); parser.Next();) ++parsed;
    } catch (const Error& error) {
      ASSERT_THAT(error.Text().where, StartsWith("line ")) << script;
    }
  }
  EXPECT_GT(parsed, 2'000);
}

}  // namespace
}  // namespace lochan::sql
