"""Spark and Lochan take turns on the same tables: every plain type, partitions, changes to rows, and history."""

from decimal import Decimal

import pytest

from conftest import without_hudi

# A column's type, and a value in SQL that both read alike.
COLUMNS = {
    "flag": ("BOOLEAN", "true"),
    "tiny": ("TINYINT", "-128"),
    "small": ("SMALLINT", "32767"),
    "whole": ("INT", "-2147483648"),
    "big": ("BIGINT", "9007199254740993"),
    "single": ("FLOAT", "1.1"),
    "precise": ("DOUBLE", "-0.1"),
    "d5": ("DECIMAL(5,2)", "1.28"),
    "d18": ("DECIMAL(18,0)", "-999999999999999999"),
    "d20": ("DECIMAL(20,2)", "-123456789012345678.90"),
    "d38": ("DECIMAL(38,10)", "1234567890123456789012345678.0123456789"),
    "on_day": ("DATE", "DATE '1969-12-31'"),
    "at_local": ("TIMESTAMP_NTZ", "CAST('1969-12-31 23:59:59.999999' AS TIMESTAMP_NTZ)"),
    "at_utc": ("TIMESTAMP_LTZ", "CAST('2026-01-01 01:00:00+01:00' AS TIMESTAMP_LTZ)"),
    "words": ("STRING", "'Đà Nẵng/😀 %20 + a long way past sixteen'"),
    "raw": ("BINARY", "unhex('00ff')"),
    "items": ("ARRAY<INT>", "array(1, NULL)"),
    "counts": ("MAP<STRING, ARRAY<INT>>", "map_from_entries(array(named_struct('key', 'a', 'value', array(2))))"),
    "place": (
        "STRUCT<city: STRING, spot: STRUCT<x: INT>>",
        "named_struct('city', 'Vic', 'spot', named_struct('x', 3))",
    ),
}
PARTITIONS = {
    "iceberg": "flag, d5, words, day(at_local), hour(at_utc), month(on_day), bucket(4, big), truncate(10, whole), "
    "bucket(3, d20), truncate(1, raw)",
    "delta": "flag, big, d5, on_day, at_local, at_utc, words",
}


@pytest.fixture(params=["lochan", "spark"])
def turns(request, lake, spark):
    """The two engines, the one that creates the table first."""
    return (lake, spark) if request.param == "lochan" else (spark, lake)


@pytest.fixture
def t(lake, spark, table_format):
    """A name for a table that both engines take."""
    if table_format == "iceberg":
        return "default.t"
    spark.sql("USE spark_catalog")
    return f"delta.`{lake.folder}/t`"


@without_hudi("another Spark has it")
def test_every_type_is_stored_partitioned_and_filtered_alike(spark, turns, t, table_format, using):
    first, second = turns
    declarations = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
    values = ", ".join(value for _, value in COLUMNS.values())
    nulls = ", NULL" * len(COLUMNS)
    first.sql(f"CREATE TABLE {t} (id INT, {declarations}) {using} PARTITIONED BY ({PARTITIONS[table_format]})")
    first.sql(f"INSERT INTO {t} VALUES (1, {values}), (2{nulls})")
    second.sql(f"INSERT INTO {t} VALUES (3, {values}), (4{nulls})")

    one, two, three, four = (row[1:] for row in spark.agrees(f"SELECT * FROM {t} ORDER BY id"))
    assert one == three
    assert one[:8] == [True, -128, 32767, -(2**31), 2**53 + 1, Decimal("1.1"), Decimal("-0.1"), Decimal("1.28")]
    assert two == four == [None] * len(COLUMNS)

    # Each engine skips files by the other's partition values and bounds.
    primitives = {name: column for name, column in COLUMNS.items() if "<" not in column[0]}
    equal = " AND ".join(f"{name} = CAST({value} AS {kind})" for name, (kind, value) in primitives.items())
    assert spark.agrees(f"SELECT id FROM {t} WHERE {equal} ORDER BY id") == [[1], [3]]
    null = " AND ".join(f"{name} IS NULL" for name in COLUMNS)
    assert spark.agrees(f"SELECT id FROM {t} WHERE {null} ORDER BY id") == [[2], [4]]


@without_hudi("another Spark has it")
def test_changes_time_travel_and_restore(lake, spark, turns, t, table_format, using):
    first, second = turns
    everything = f"SELECT * FROM {t} ORDER BY id"
    first.sql(f"CREATE TABLE {t} (id INT, p STRING, n INT) {using} PARTITIONED BY (p)")
    first.sql(f"INSERT INTO {t} VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, NULL, 0)")
    loaded = lake.version(t)
    second.sql(f"UPDATE {t} SET n = 1, p = 'b' WHERE id = 2")
    first.sql(f"DELETE FROM {t} WHERE id = 3")
    second.sql(f"""MERGE INTO {t} d USING (SELECT * FROM (VALUES (1, 'a', 7), (5, 'c', 7)) v(id, p, n)) s ON d.id = s.id
                   WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    assert spark.agrees(everything) == [[1, "a", 7], [2, "b", 1], [4, None, 0], [5, "c", 7]]

    original = [[1, "a", 0], [2, "a", 0], [3, "b", 0], [4, None, 0]]
    assert spark.agrees(f"SELECT * FROM {t} VERSION AS OF {loaded} ORDER BY id") == original
    if first is spark and table_format == "iceberg":  # Spark has no RESTORE for Iceberg.
        spark.sql(f"CALL system.rollback_to_snapshot('{t}', {loaded})")
    else:
        first.sql(f"RESTORE TABLE {t} TO VERSION AS OF {loaded}")
    second.sql(f"INSERT OVERWRITE {t} PARTITION (p = 'a') VALUES (6, 6)")
    assert spark.agrees(everything) == [[3, "b", 0], [4, None, 0], [6, "a", 6]]


def test_iceberg_java_reads_the_types_that_spark_lacks(lake, spark):
    lake.sql("CREATE TABLE t (at TIME, tag UUID); INSERT INTO t VALUES ('23:59:59.000001', repeat('0a', 16)::UUID)")
    read = """Table table = catalog.loadTable(TableIdentifier.of("default", "t"));
              return IcebergGenerics.read(table).build().iterator().next();"""
    assert spark.java(read) == "Record(23:59:59.000001, 0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a)"


@pytest.mark.parametrize("clause", ["", "PARTITIONED BY (tag)"])
def test_spark_finds_uuids_on_both_sides_of_the_sign_bit(lake, spark, clause):
    low, high = (f"{digit}0000000-0000-4000-8000-000000000000" for digit in "1f")
    lake.sql(f"CREATE TABLE t (id INT, tag UUID) {clause}; INSERT INTO t VALUES (1, '{low}'), (2, '{high}')")
    assert spark.agrees(f"SELECT id FROM t WHERE tag = '{low}'") == [[1]]
    assert spark.agrees(f"SELECT id FROM t WHERE tag = '{high}'") == [[2]]


def test_spark_reads_our_fixed_columns(lake, spark):
    spark.java("""catalog.createTable(TableIdentifier.of("default", "t"),
                      new Schema(Types.NestedField.optional(1, "code", Types.FixedType.ofLength(2))));""")
    lake.sql("""INSERT INTO t SELECT 'ab' FROM range(100);
                INSERT INTO t SELECT CASE WHEN i > 10 THEN i::STRING::BINARY END FROM range(100) r(i)""")
    assert len(spark.agrees("SELECT code FROM t ORDER BY code NULLS FIRST")) == 200
