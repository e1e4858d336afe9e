"""Spark and Lochan read each other's partitioned folders, and the tables that the other makes of them."""

import pytest

ROWS = "SELECT * FROM (VALUES (1, 'a/b: 5%', 1), (2, 'b +x', 1), (3, 'b +x', 2), (4, NULL, 2)) v(id, p, n)"
EXPECTED = [[1, "a/b: 5%", 1], [2, "b +x", 1], [3, "b +x", 2], [4, None, 2]]


def write_with_spark(spark, folder, kind="parquet"):
    spark.sql(
        "USE spark_catalog",
        f"CREATE TABLE default.plain USING {kind} PARTITIONED BY (p, n) LOCATION '{folder}' AS {ROWS}",
        "DROP TABLE default.plain",
    )


def rows_of(table):
    return f"SELECT id, p, n FROM {table} ORDER BY id"


@pytest.mark.parametrize("kind", ["parquet", "orc", "json"])
def test_lochan_reads_the_folders_of_spark(lake, spark, kind):
    write_with_spark(spark, lake.folder / "raw", kind)
    assert lake.sql(rows_of(f"{kind}.`raw`")) == EXPECTED


@pytest.mark.parametrize("kind", ["orc", "json"])
def test_spark_reads_the_folders_of_lochan(lake, spark, kind):
    lake.sql(f"COPY ({ROWS}) TO 'out' (FORMAT {kind}, PARTITION_BY (p, n))")
    assert spark.sql("USE spark_catalog", rows_of(f"{kind}.`{lake.folder}/out`")) == EXPECTED


def test_spark_reads_the_types_of_our_orc(lake, spark):
    values = """1.5::FLOAT AS f, -12345678901234567890.5 AS d, DATE '1969-12-31' AS day, [{n: 1}, NULL] AS l,
                map(['é'], [true]) AS m, TIMESTAMPTZ '1960-01-01 10:00:00.000001Z' AS t"""
    lake.sql(f"COPY (SELECT {values}) TO 'a.orc'")
    assert spark.sql("USE spark_catalog", f"SELECT * FROM orc.`{lake.folder}/a.orc`") == lake.sql(f"SELECT {values}")


def test_spark_reads_and_converts_what_copy_wrote(lake, spark):
    folder = lake.folder / "out"
    lake.sql(f"COPY ({ROWS}) TO 'out' (FORMAT parquet, PARTITION_BY (p, n))")
    assert spark.sql("USE spark_catalog", rows_of(f"parquet.`{folder}`")) == EXPECTED
    spark.sql(f"CONVERT TO DELTA parquet.`{folder}` PARTITIONED BY (p STRING, n INT)")
    assert spark.agrees(rows_of(f"delta.`{folder}`")) == EXPECTED


def test_spark_changes_a_folder_that_became_delta(lake, spark):
    folder = lake.folder / "raw"
    write_with_spark(spark, folder)
    lake.sql("CONVERT TO DELTA parquet.`raw` PARTITIONED BY (p STRING, n INT)")
    spark.sql(f"DELETE FROM delta.`{folder}` WHERE id = 2")
    assert spark.agrees(rows_of(f"delta.`{folder}`")) == [row for row in EXPECTED if row[0] != 2]


def test_spark_changes_a_folder_that_became_iceberg(lake, spark):
    write_with_spark(spark, lake.folder / "raw")
    lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'; CALL system.migrate('t')")
    spark.sql("USE lochan", "DELETE FROM default.t WHERE id = 2")
    assert spark.agrees(rows_of("default.t")) == [row for row in EXPECTED if row[0] != 2]
