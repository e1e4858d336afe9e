// Table statements under each of their spellings.
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "sql/parsing.h"

namespace lochan::sql {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

std::vector<std::string> Terms(const CreateTable& table) {
  std::vector<std::string> terms;
  terms.reserve(table.partitioning.size());
  for (const PartitionTerm& term : table.partitioning) {
    terms.push_back(term.transform + " " + term.column.parts.back() + " " + std::to_string(term.argument));
  }
  return terms;
}

std::vector<std::string> Texts(const std::vector<Assignment>& assignments) {
  std::vector<std::string> texts;
  for (const Assignment& assignment : assignments) {
    std::string text;
    for (const std::string& part : assignment.column.parts) text += (text.empty() ? "" : ".") + part;
    texts.push_back(text + "=" + assignment.value.value_or("DEFAULT").Text());
  }
  return texts;
}

ColumnDefinition ColumnOfType(const std::string& type) {
  return Parse<CreateTable>("CREATE TABLE t (c " + type + ")").columns.at(0);
}

TEST(CreateTable, TakesSparkClausesInAnyOrder) {
  const auto table = Parse<CreateTable>(
      "CREATE EXTERNAL TABLE IF NOT EXISTS s.t (id LONG NOT NULL COMMENT \"key\", any DATE,) COMMENT 'c' "
      "TBLPROPERTIES (delta.appendOnly = TRUE, 'a b' 'c', format-version = 2, n = -1) LOCATION :place "
      "PARTITIONED BY (days(any), bucket(16, id), truncate(id, 4), region STRING) USING Delta",
      {.named = {{"place", "/data"}}});
  EXPECT_THAT(table.name.parts, ElementsAre("s", "t"));
  EXPECT_EQ(table.if_exists, IfExists::kSkip);
  ASSERT_EQ(table.columns.size(), 3);
  EXPECT_TRUE(table.columns[0].options.not_null);
  EXPECT_EQ(table.columns[0].options.comment, "key");
  EXPECT_EQ(table.format, "delta");
  EXPECT_EQ(table.location, "/data");
  EXPECT_EQ(table.comment, "c");
  EXPECT_THAT(Terms(table), ElementsAre("day any 0", "bucket id 16", "truncate id 4", "identity region 0"));
  EXPECT_THAT(table.properties, ElementsAre(Pair("a b", "c"), Pair("delta.appendOnly", "true"),
                                            Pair("format-version", "2"), Pair("n", "-1")));
}

TEST(CreateTable, TakesAthenasProperties) {
  const auto table = Parse<CreateTable>(
      "CREATE TABLE t (a, b) WITH (table_type = 'ICEBERG', is_external = false, location = 'x', format = "
      "'PARQUET', "
      "partitioning = ARRAY['month(a)', 'bucket(b, 2)', '\"c d\"']) AS SELECT 1, 2 WITH NO DATA");
  EXPECT_EQ(table.format, "iceberg");
  EXPECT_EQ(table.location, "x");
  EXPECT_THAT(table.properties, IsEmpty());
  EXPECT_THAT(Terms(table), ElementsAre("month a 0", "bucket b 2", "identity c d 0"));
  EXPECT_EQ(table.query->Text(), R"(SELECT * FROM (SELECT * FROM (SELECT 1, 2) AS query("a", "b")) LIMIT 0)");
}

TEST(CreateTable, TellsAQueryFromColumnsAndProperties) {
  EXPECT_EQ(Parse<CreateTable>("REPLACE TABLE t (SELECT 1)").query->Text(), "(SELECT 1)");
  EXPECT_TRUE(Parse<CreateTable>("CREATE TABLE t WITH a AS (SELECT 1) FROM a").query);
  for (const std::string word :
       {"table", "from", "values", "select", "primary", "check", "constraint", "pivot"}) {
    EXPECT_EQ(Parse<CreateTable>("CREATE TABLE t (a INT, " + word + " INT)").columns.size(), 2) << word;
  }
}

TEST(CreateTable, RefusesContradictions) {
  ExpectError("CREATE OR REPLACE TABLE IF NOT EXISTS t (a INT)", ErrorCode::kSyntax, "contradict");
  ExpectError("CREATE TABLE t USING DELTA TBLPROPERTIES (table_type = 'ICEBERG')", ErrorCode::kSyntax,
              "both");
  ExpectError("CREATE TABLE t LOCATION 'a' OPTIONS (path 'b')", ErrorCode::kSyntax, "twice");
  ExpectError("CREATE TABLE t TBLPROPERTIES (a = 1, a = 2)", ErrorCode::kSyntax, "twice");
  ExpectError("CREATE TABLE t PARTITIONED BY (bucket(9999999999, a))", ErrorCode::kSyntax,
              "number of buckets");
  ExpectError("CREATE TABLE t AS WITH a AS (SELECT 1) DELETE FROM u", ErrorCode::kSyntax, "expected a query");
}

TEST(Types, HaveTheEnginesSpelling) {
  for (const auto& [typed, expected] : std::vector<std::pair<std::string, std::string>>{
           {"string", "VARCHAR"},
           {"DECIMAL", "DECIMAL(10,0)"},
           {"numeric(5,2)", "numeric(5,2)"},
           {"double precision", "DOUBLE"},
           {"ARRAY<ARRAY<byte>>", "TINYINT[][]"},
           {"ARRAY(ROW(a varbinary))", R"(STRUCT("a" BLOB)[])"},
           {"MAP<short,STRUCT<order:long, `a\"b` INT[]>>",
            R"(MAP(SMALLINT, STRUCT("order" BIGINT, "a""b" INT[])))"},
           {"TIMESTAMP(6) WITH TIME ZONE", "TIMESTAMPTZ"},
           {"timestamp_ltz", "TIMESTAMPTZ"},
           {"timestamp_ntz", "TIMESTAMP"},
           {"TIMESTAMP WITHOUT TIME ZONE", "TIMESTAMP"},
           {"ENUM('a', 'b')", "ENUM('a', 'b')"},
       }) {
    EXPECT_EQ(ColumnOfType(typed).type_if_zoneless.Text(), expected);
    EXPECT_EQ(ColumnOfType(typed).type_if_instant.Text(), expected);
  }
}

TEST(Types, PlainTimestampIsTheFormatsOwn) {
  const ColumnDefinition column = ColumnOfType("ARRAY<TIMESTAMP(3)>");
  EXPECT_EQ(column.type_if_zoneless.Text(), "TIMESTAMP[]");
  EXPECT_EQ(column.type_if_instant.Text(), "TIMESTAMPTZ[]");
}

TEST(Ddl, OtherStatements) {
  EXPECT_THAT(Parse<CreateSchema>("CREATE DATABASE d COMMENT 'c' WITH DBPROPERTIES (a = 1)").properties,
              ElementsAre(Pair("a", "1"), Pair("comment", "c")));
  EXPECT_TRUE(Parse<DropSchema>("DROP NAMESPACE IF EXISTS d CASCADE").cascade);
  EXPECT_TRUE(Parse<Drop>("DROP TABLE t PURGE").purge);
  EXPECT_EQ(Parse<AlterTable>("ALTER TABLE t ADD COLUMNS (a INT, b MAP<INT, INT>)").alterations.size(), 2);
  EXPECT_TRUE(
      std::get<AddColumn>(Parse<AlterTable>("ALTER TABLE t ADD COLUMN IF NOT EXISTS a INT").alterations.at(0))
          .if_not_exists);
  EXPECT_THAT(Parse<Rename>("ALTER VIEW v RENAME TO s.w").to.parts, ElementsAre("s", "w"));
  EXPECT_THAT(Parse<SetProperties>("COMMENT ON TABLE t IS 'c'").properties,
              ElementsAre(Pair("comment", "c")));
  EXPECT_THAT(Parse<UnsetProperties>("ALTER TABLE t UNSET TBLPROPERTIES (a.b, 'c')").keys,
              ElementsAre("a.b", "c"));
  const auto view =
      Parse<CreateView>("CREATE TEMP VIEW v (a) AS SELECT /* c */ `x` = :p", {.named = {{"p", "1"}}});
  EXPECT_TRUE(view.temporary);
  EXPECT_EQ(view.source, "SELECT /* c */ `x` = '1'");
}

TEST(Insert, Clauses) {
  const auto insert =
      Parse<Insert>("INSERT OVERWRITE TABLE t PARTITION (p = \"x\", q) (a, b) VALUES (1, DEFAULT)");
  EXPECT_TRUE(insert.overwrite);
  EXPECT_THAT(Texts(insert.partition), ElementsAre("p='x'", "q=DEFAULT"));
  EXPECT_EQ(insert.columns.size(), 2);
  EXPECT_FALSE(std::get<ValuesList>(insert.rows).at(0).at(1));

  const auto replace = Parse<Insert>(
      "INSERT WITH SCHEMA EVOLUTION INTO t BY NAME REPLACE WHERE a IN (SELECT 1) AND b IS DISTINCT FROM c "
      "SELECT 2");
  EXPECT_TRUE(replace.by_name && replace.evolve_schema);
  EXPECT_EQ(replace.replace_where->Text(), "a IN (SELECT 1) AND b IS DISTINCT FROM c");
  EXPECT_EQ(std::get<SqlText>(replace.rows).Text(), "SELECT 2");
}

TEST(Insert, RowsThatAreNoBareListAreAQuery) {
  const auto rows = [](std::string_view text) { return std::get<SqlText>(Parse<Insert>(text).rows).Text(); };
  EXPECT_EQ(rows("INSERT INTO t VALUES (1) UNION SELECT 2"), "VALUES (1) UNION SELECT 2");
  EXPECT_EQ(rows("WITH a AS (SELECT 1) INSERT INTO t (SELECT 2)"), "WITH a AS (SELECT 1) (SELECT 2)");
  ExpectError("INSERT INTO t VALUES (1, 2), (3)", ErrorCode::kSyntax, "number of values");
  ExpectError("INSERT INTO t VALUES (1) (2)", ErrorCode::kSyntax, "comma");
}

TEST(Insert, ALongListIsReadInOnePass) {
  std::string script = "INSERT INTO t VALUES (0, 'a')";
  for (int row = 1; row < 100'000; ++row) script += ", (" + std::to_string(row) + ", 'a')";
  const auto rows = std::get<ValuesList>(Parse<Insert>(script).rows);
  ASSERT_EQ(rows.size(), 100'000);
  EXPECT_EQ(rows.back()[0]->SourceOffset(0), script.rfind("99999"));
}

TEST(Update, Clauses) {
  const auto update = Parse<Update>(
      "UPDATE t d SET d.a = x IS DISTINCT FROM y, (b, end) = (1, DEFAULT), c = m::MAP<INT, INT> FROM u WHERE "
      "true");
  EXPECT_EQ(update.target.alias, "d");
  EXPECT_THAT(Texts(update.assignments),
              ElementsAre("d.a=x IS DISTINCT FROM y", "b=1", "end=DEFAULT", "c=m::MAP(INT, INT)"));
  EXPECT_EQ(update.from->Text(), "\"u\"");
}

TEST(Delete, NothingMayFollowOrReplaceTheCondition) {
  EXPECT_EQ(Parse<Delete>("DELETE FROM t x USING u WHERE limit > 1").where->Text(), "\"limit\" > 1");
  for (const char* text : {"DELETE FROM t WHERE", "DELETE FROM t WHER a = 1", "DELETE FROM t WHERE a LIMIT 1",
                           "DELETE FROM t WHERE a, b", "DELETE FROM t WHERE a UNION SELECT 1",
                           "UPDATE t SET a = 1 LIMIT 1", "DELETE FROM t VERSION AS OF 1"}) {
    ExpectError(text, ErrorCode::kSyntax, "expected");
  }
}

TEST(Merge, Clauses) {
  const auto merge = Parse<Merge>(
      "WITH c AS (SELECT 1) MERGE INTO t d USING x.s ON d.id = s.id "
      "WHEN MATCHED AND CASE WHEN a THEN b END THEN UPDATE SET a = CASE WHEN a THEN 1 END "
      "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED BY TARGET AND a THEN INSERT VALUES (1) "
      "WHEN NOT MATCHED THEN INSERT BY NAME WHEN NOT MATCHED BY SOURCE THEN DO NOTHING");
  EXPECT_EQ(merge.ctes.Text(), "c AS (SELECT 1)");
  EXPECT_EQ(merge.source.qualifier.Text(), R"("x"."s")");
  EXPECT_THAT(merge.names_in_on, ElementsAre("d", "id", "s", "id"));
  ASSERT_EQ(merge.clauses.size(), 5);
  EXPECT_EQ(merge.clauses[0].condition->Text(), "CASE WHEN a THEN b END");
  EXPECT_THAT(Texts(merge.clauses[0].assignments), ElementsAre("a=CASE WHEN a THEN 1 END"));
  EXPECT_TRUE(merge.clauses[1].star && merge.clauses[3].star);
  EXPECT_THAT(Texts(merge.clauses[2].assignments), ElementsAre("=1"));
  EXPECT_EQ(merge.clauses[4].action, MergeClause::Action::kNothing);
  ExpectError("MERGE INTO t USING s ON true WHEN MATCHED THEN INSERT *", ErrorCode::kSyntax,
              "UPDATE or DELETE");
}

TEST(Merge, SourceAlias) {
  for (const auto& [source, alias] :
       std::vector<std::pair<std::string, std::string>>{{"(SELECT 1) AS a(b)", "a"},
                                                        {"s VERSION AS OF 1 a", "a"},
                                                        {"VALUES (1), (2) a(b)", "a"},
                                                        {"'f.csv' a", "a"},
                                                        {"(SELECT 1)", ""},
                                                        {"a JOIN b ON true", ""}}) {
    const auto merge = Parse<Merge>("MERGE INTO t USING " + source + " ON true WHEN MATCHED THEN DELETE");
    EXPECT_EQ(merge.source.qualifier.Text(), alias.empty() ? "" : QuoteName(alias));
  }
}

TEST(Copy, IntoAndTo) {
  const auto into = Parse<CopyInto>(
      "COPY INTO t FROM 'in/' FILEFORMAT = CSV FILES = ('a', 'b') PATTERN = '*.csv' "
      "FORMAT_OPTIONS ('Header' = 'true') COPY_OPTIONS ('mergeSchema' = 'true')");
  EXPECT_EQ(into.file_format, "csv");
  EXPECT_THAT(into.files, ElementsAre("a", "b"));
  EXPECT_THAT(into.options, ElementsAre(Pair("header", "true"), Pair("mergeschema", "true")));
  const auto to = Parse<CopyTo>("COPY t (a) TO 'out' WITH (HEADER, PARTITION_BY (a, `b`))");
  EXPECT_EQ(to.query.Text(), "SELECT a FROM \"t\"");
  EXPECT_TRUE(to.options.at("header").Empty());
  EXPECT_EQ(to.options.at("partition_by").Text(), "(a, \"b\")");
}

TEST(Call, TakesArgumentsByPositionOrName) {
  const auto call = Parse<CallProcedure>("CALL catalog.system.p(\"s.t\", Snapshot_Id => 7)");
  EXPECT_THAT(call.procedure.parts, ElementsAre("catalog", "system", "p"));
  ASSERT_EQ(call.arguments.size(), 2);
  EXPECT_EQ(call.arguments[0].name, "");
  EXPECT_EQ(call.arguments[0].value.Text(), "'s.t'");
  EXPECT_EQ(call.arguments[1].name, "snapshot_id");
  EXPECT_TRUE(Parse<CallProcedure>("CALL p()").arguments.empty());
}

TEST(Session, SetAndUse) {
  EXPECT_EQ(Parse<Set>("SET Spark.sql.x=1GB").name, "spark.sql.x");
  EXPECT_EQ(Parse<Set>("SET SESSION memory_limit TO 1 GB").value, "1 GB");
  EXPECT_EQ(Parse<Set>("SET TIME ZONE 'Asia/Tokyo'").name, "timezone");
  EXPECT_FALSE(Parse<Set>("RESET threads").value);
  EXPECT_THAT(Parse<Use>("USE DATABASE d").space.parts, ElementsAre("d"));
  EXPECT_THAT(Parse<Use>("USE schema").space.parts, ElementsAre("schema"));
  EXPECT_TRUE(Parse<Explain>("EXPLAIN ANALYZE FROM t").analyze);
}

TEST(Show, WordsOfTheStatementCanNameTables) {
  EXPECT_EQ(Parse<Show>("DESC TABLE EXTENDED t").kind, Show::Kind::kExtended);
  EXPECT_EQ(Parse<Show>("DESCRIBE HISTORY history").kind, Show::Kind::kHistory);
  for (const char* text : {"DESCRIBE history", "DESCRIBE detail.t", "DESCRIBE query", "SHOW COLUMNS IN t"}) {
    EXPECT_EQ(Parse<Show>(text).kind, Show::Kind::kColumns) << text;
  }
  EXPECT_EQ(Parse<Show>("SHOW TABLES FROM d 'a*'").argument, "a*");
}

TEST(AlterTable, AddsAndDropsFormats) {
  EXPECT_EQ(Parse<ChangeMirror>("ALTER TABLE t ADD FORMAT Delta").format, "delta");
  EXPECT_TRUE(Parse<ChangeMirror>("ALTER TABLE t DROP FORMAT ICEBERG").drop);
  EXPECT_EQ(Parse<AlterTable>("ALTER TABLE t ADD COLUMN format STRING").alterations.size(), 1U);
  ExpectError("ALTER TABLE t ADD FORMAT", ErrorCode::kSyntax, "DELTA or ICEBERG");
}

TEST(Refusals, NameTheFeature) {
  for (const auto& [text, feature] : std::vector<std::pair<std::string, std::string>>{
           {"SAVEPOINT a", "SAVEPOINT"},
           {"reorg table t apply (purge)", "REORG"},
           {"PRAGMA version", "PRAGMA"},
           {"CREATE TABLE t (a INT, CONSTRAINT c UNIQUE (a))", "UNIQUE"},
           {"CREATE TABLE t (a TIMESTAMP(12))", "fraction digits"},
           {"CREATE TABLE t DEEP CLONE u", "DEEP CLONE"},
           {"CREATE TABLE t (a INT) CLUSTER BY AUTO", "CLUSTER BY AUTO"},
           {"CREATE TABLE t WITH (format = 'ORC') AS SELECT 1", "orc"},
           {"CREATE MATERIALIZED VIEW v SCHEDULE EVERY 1 HOUR AS SELECT 1", "SCHEDULE"},
           {"COPY t FROM 'x.csv'", "COPY INTO"},
           {"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", "ON CONFLICT"},
           {"INSERT INTO t SELECT * FROM u RETURNING *", "RETURNING"},
           {"DELETE FROM t RETURNING a", "RETURNING"},
           {"WITH a AS (DELETE FROM t) SELECT 1", "inside WITH"},
           {"EXPLAIN ANALYZE DELETE FROM t", "EXPLAIN DELETE"},
       }) {
    ExpectError(text, ErrorCode::kUnsupported, feature);
  }
}

}  // namespace
}  // namespace lochan::sql
