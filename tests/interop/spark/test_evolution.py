"""Spark and Lochan change the columns, partitioning and sort order of each other's Iceberg tables."""

import json
from decimal import Decimal

import pytest

TABLE = 'Table t = catalog.loadTable(TableIdentifier.of("default", "{}"));'
COLUMNS = """id INT NOT NULL, price DECIMAL(6,2), f FLOAT, note STRING, ts TIMESTAMP_NTZ,
             s STRUCT<a: INT, b: STRING COMMENT 'inner'>, l ARRAY<STRUCT<a: INT, b: INT>>,
             m MAP<STRING, STRUCT<a: INT>>"""
ROW = """(1, 1.5, 0.5, 'old', CAST('2026-03-26 10:00:00' AS TIMESTAMP_NTZ), named_struct('a', 1, 'b', 'x'),
          array(named_struct('a', 2, 'b', 3)), map('k', named_struct('a', 4)))"""
ALTERATIONS = [
    "RENAME COLUMN id TO uid",
    "ALTER COLUMN uid TYPE BIGINT",
    "ALTER COLUMN price TYPE DECIMAL(20,2)",
    "ALTER COLUMN f TYPE DOUBLE",
    "DROP COLUMN note",
    "ADD COLUMNS (note STRING COMMENT 'new' AFTER uid, s.c INT FIRST, m.value.b INT)",
    "RENAME COLUMN s.a TO z",
    "DROP COLUMN l.element.b",
    "ALTER COLUMN l.element.a TYPE BIGINT",
    "SET IDENTIFIER FIELDS uid",
    "ADD PARTITION FIELD truncate(2, s.b)",
    "ADD PARTITION FIELD hours(ts) AS by_hour",
    "DROP PARTITION FIELD by_hour",
    "REPLACE PARTITION FIELD ts_day WITH month(ts)",
    "ADD PARTITION FIELD hour(ts)",
    "WRITE ORDERED BY price DESC, bucket(4, uid)",
    "WRITE UNORDERED",
    "WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY s.z NULLS LAST",
]


def metadata(lake, table):
    return json.loads(max((lake.path / "default" / table / "metadata").glob("*.metadata.json")).read_text())


def outline(lake, spark, table):
    """What Iceberg's library makes of a table. The engines number nested fields in different orders."""
    described = spark.java(
        TABLE.format(table)
        + """return t.schema().asStruct().toString().replaceAll("[0-9]+: ", "") + t.schema().identifierFieldNames()
                    + t.sortOrder().orderId() + t.properties().get("write.distribution-mode");"""
    )
    stored = metadata(lake, table)
    specs = [[(f["field-id"], f["name"], f["transform"]) for f in spec["fields"]] for spec in stored["partition-specs"]]
    return described, specs, stored["default-spec-id"], lake.sql(f"SHOW TBLPROPERTIES {table} ('sort-order')")


def test_the_same_statements_give_the_same_table(lake, spark):
    for table, engine, other in ("ours", lake, spark), ("theirs", spark, lake):
        engine.sql(f"CREATE TABLE {table} ({COLUMNS}) USING ICEBERG PARTITIONED BY (day(ts), bucket(4, id))")
        engine.sql(f"INSERT INTO {table} VALUES {ROW}")
        for alteration in ALTERATIONS:
            engine.sql(f"ALTER TABLE {table} {alteration}")
        other.sql(f"INSERT INTO {table} SELECT uid + 5000000000, 'new', price, f, ts, s, l, m FROM {table}")
        rest = [Decimal("1.50"), Decimal("0.5"), "2026-03-26T10:00:00", {"c": None, "z": 1, "b": "x"}, [{"a": 2}]]
        rest.append([["k", {"a": 4, "b": None}]])
        everything = f"SELECT * FROM {table} WHERE ts = '2026-03-26 10:00:00' AND s.b = 'x' ORDER BY uid"
        assert spark.agrees(everything) == [[1, None, *rest], [5000000001, "new", *rest]]
        other.sql(f"UPDATE {table} SET note = 'changed' WHERE uid = 1")
        assert spark.agrees(f"SELECT note FROM {table} WHERE uid = 1") == [["changed"]]
    assert outline(lake, spark, "ours") == outline(lake, spark, "theirs")


def test_defaults(lake, spark):
    lake.sql("""CREATE TABLE t (id INT, s STRUCT<a: INT>); INSERT INTO t VALUES (1, {a: 1});
                ALTER TABLE t ADD COLUMNS (n BIGINT NOT NULL DEFAULT 7, f FLOAT DEFAULT 2, d DECIMAL(5,2) DEFAULT 1.5,
                  on_day DATE DEFAULT '1969-12-31', instant TIMESTAMP_LTZ DEFAULT '2026-01-01 09:00:00.5+09',
                  words STRING DEFAULT 'é', raw BINARY DEFAULT X'00ff', s.b BOOLEAN DEFAULT true);
                ALTER TABLE t ALTER COLUMN n SET DEFAULT 8""")
    spark.java(
        TABLE.format("t")
        + """t.updateSchema().addColumn("theirs", org.apache.iceberg.types.Types.DoubleType.get(),
                                        org.apache.iceberg.expressions.Literal.of(0.25)).commit(); return 0;"""
    )
    spark.sql("REFRESH TABLE t", "INSERT INTO t (id, s) VALUES (2, named_struct('a', 1, 'b', true))")
    lake.sql("INSERT INTO t (id, s) VALUES (3, {a: 1})")
    one, two, three = spark.agrees("SELECT * FROM t ORDER BY id")
    assert (one[1:3], two[2], three[1:3]) == ([{"a": 1, "b": True}, 7], 8, [{"a": 1, "b": True}, 8])
    assert one[3:] == two[3:] == three[3:]
    assert one[3:] == [2, Decimal("1.5"), "1969-12-31", "2026-01-01T00:00:00.500000Z", "é", "00ff", Decimal("0.25")]


@pytest.mark.parametrize("file_format", ["orc", "avro"])
def test_other_file_formats_follow_their_columns(lake, spark, file_format):
    spark.sql(
        "CREATE TABLE t (id INT, s STRUCT<a: INT>, l ARRAY<STRUCT<a: INT>>) USING ICEBERG "
        f"TBLPROPERTIES ('write.format.default' = '{file_format}')",
        "INSERT INTO t VALUES (1, named_struct('a', 1), array(named_struct('a', 2), NULL)), (2, NULL, NULL)",
    )
    lake.sql("""ALTER TABLE t ADD COLUMNS (c INT DEFAULT 7, s.b INT DEFAULT 8); ALTER TABLE t DROP COLUMN s.a;
                ALTER TABLE t RENAME COLUMN l.a TO z; ALTER TABLE t ALTER COLUMN id TYPE BIGINT""")
    assert lake.sql("SELECT * FROM t WHERE c = 7 ORDER BY id") == [
        [1, {"b": 8}, [{"z": 2}, None], 7],
        [2, None, None, 7],
    ]
    assert lake.sql("SELECT id FROM t WHERE s.b IS NULL") == [[2]]


def test_overwrites_and_a_dropped_partition_column(lake, spark):
    spark.sql(
        "CREATE TABLE t (a INT, b STRING, n INT) USING ICEBERG PARTITIONED BY (a)",
        "INSERT INTO t VALUES (1, 'x', 1), (1, 'y', 2), (2, 'x', 3), (2, 'y', 4)",
    )
    lake.sql("""ALTER TABLE t ADD PARTITION FIELD b; SET spark.sql.sources.partitionOverwriteMode = dynamic;
                INSERT OVERWRITE t VALUES (1, 'x', 5)""")
    assert spark.agrees("SELECT n FROM t ORDER BY n") == [[2], [3], [4], [5]]
    lake.sql("""ALTER TABLE t DROP PARTITION FIELD a; ALTER TABLE t DROP COLUMN a; DELETE FROM t WHERE n = 2;
                ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read'); DELETE FROM t WHERE n = 3""")
    spark.sql("INSERT INTO t VALUES ('x', 6)")
    assert spark.agrees("SELECT * FROM t ORDER BY n") == [["y", 4], ["x", 5], ["x", 6]]


def test_void_fields_of_a_table_that_began_in_version_1(lake, spark):
    spark.sql(
        "CREATE TABLE t (a INT, b INT, n INT) USING ICEBERG PARTITIONED BY (a, b) "
        "TBLPROPERTIES ('format-version' = '1')",
        "INSERT INTO t VALUES (1, 1, 1)",
        "ALTER TABLE t DROP PARTITION FIELD a",
        "ALTER TABLE t DROP PARTITION FIELD b",
    )
    lake.sql("""ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2'); INSERT INTO t VALUES (2, 2, 2);
                ALTER TABLE t ADD PARTITION FIELD a; INSERT INTO t VALUES (3, 3, 3)""")
    spark.sql("INSERT INTO t VALUES (4, 4, 4)")
    assert spark.agrees("SELECT n FROM t WHERE a IN (1, 2, 3, 4) AND b > 0 ORDER BY n") == [[1], [2], [3], [4]]
    lake.sql("ALTER TABLE t DROP COLUMN b; INSERT INTO t VALUES (5, 5)")
    assert spark.agrees("SELECT n FROM t WHERE a >= 4 ORDER BY n") == [[4], [5]]


def test_spark_reads_a_promoted_date_after_the_rewrite_that_the_warning_names(lake, spark):
    lake.sql("CREATE TABLE t (d DATE) TBLPROPERTIES ('format-version' = '3'); INSERT INTO t VALUES ('2026-02-01')")
    rewrite = "INSERT OVERWRITE default.t SELECT * FROM default.t"
    assert rewrite in lake.run("sql", "-c", "ALTER TABLE t ALTER COLUMN d TYPE TIMESTAMP_NTZ").stderr
    lake.sql(rewrite)
    assert spark.agrees("SELECT d FROM t WHERE d > '2026-01-01'") == [["2026-02-01T00:00:00"]]
