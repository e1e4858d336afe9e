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
