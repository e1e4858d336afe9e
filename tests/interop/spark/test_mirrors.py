"""Spark reads through each mirror what Lochan reads in the table."""

import pytest

from mirrored import SOURCES, by_path, place_of, random_history

from .test_row_deletes import commit_as_flink

STEPS = 10


@pytest.fixture
def names(lake, spark):
    """The table default.t as Spark finds it in each format, with no catalog's help."""
    catalog = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": lake.path}
    settings = catalog | {".cache-enabled": "false"}
    spark.sql(*(f"SET `spark.sql.catalog.folders{key}` = {value}" for key, value in settings.items()))
    spark.sql("USE spark_catalog")
    return {"iceberg": "folders.default.t", "delta": by_path(lake, "delta")}


def assert_current(lake, spark, names, source, query="SELECT * FROM {} ORDER BY id"):
    rows = lake.sql(query.format("t"))
    for mirror in source.mirrors:
        assert spark.sql(query.format(names[mirror])) == rows
    return rows


@pytest.mark.parametrize("kind", [kind for kind in SOURCES if kind not in ("iceberg", "delta")])
@pytest.mark.full
def test_after_each_step_of_a_random_history(lake, spark, names, kind):
    source = SOURCES[kind]
    lake.sql(source.create() + source.add)
    for statement in random_history(lake, source, kind, STEPS):
        lake.sql(statement)
        assert_current(lake, spark, names, source)


@pytest.mark.parametrize("kind", ["iceberg", "delta-vectors"])
def test_types_and_changes_of_columns(lake, spark, names, kind):
    source = SOURCES[kind]
    columns = """id INT, day DATE, a INT, b INT, tiny TINYINT, price DECIMAL(9, 2), at TIMESTAMP_LTZ,
                 local TIMESTAMP_NTZ, bytes BINARY, tags ARRAY<STRUCT<x: INT>>, pairs MAP<STRING, ARRAY<DOUBLE>>"""
    insert = """INSERT INTO t VALUES ({0}, '2026-02-0{0}', 1{0}, 2{0}, 3, 1.25, '2026-01-01 00:00:00.000500Z',
                '2026-01-01 01:02:03', 'ab', [{{'x': {0}}}], MAP {{'k': [0.5]}});"""
    lake.sql(source.create(columns, "PARTITIONED BY (day)") + insert.format(1) + source.add + insert.format(2))
    assert_current(lake, spark, names, source)
    lake.sql(f"""ALTER TABLE t SET TBLPROPERTIES (delta.enableTypeWidening = true); ALTER TABLE t ALTER a TYPE BIGINT;
                 ALTER TABLE t RENAME COLUMN a TO c; ALTER TABLE t RENAME COLUMN b TO a;
                 ALTER TABLE t RENAME COLUMN day TO date; ALTER TABLE t RENAME COLUMN tags.element.x TO y;
                 {insert.format(3).replace("'x'", "'y'")}""")
    assert_current(lake, spark, names, source)
    query = "SELECT id FROM {} WHERE a > 20 AND c < 20 AND date > '2026-02-01' ORDER BY id"
    assert assert_current(lake, spark, names, source, query) == [[2], [3]]


@pytest.mark.parametrize("creator", ["lochan", "spark"])
def test_both_engines_write_a_table_that_is_compatible_with_iceberg(lake, spark, names, creator):
    t, engine = names["delta"], lake if creator == "lochan" else spark
    engine.sql(f"""CREATE TABLE {t} (p STRING, id INT, pairs MAP<STRING, ARRAY<INT>>) USING DELTA PARTITIONED BY (p)
                   TBLPROPERTIES ('delta.enableIcebergCompatV2' = 'true')""")
    lake.sql(f"""ALTER TABLE {t} ADD FORMAT ICEBERG; ALTER TABLE {t} ADD COLUMN ours ARRAY<INT>;
                 INSERT INTO {t} VALUES ('a', 1, MAP {{'k': [1]}}, [2])""")
    spark.sql(f"ALTER TABLE {t} ADD COLUMN theirs ARRAY<INT>")
    spark.sql(f"INSERT INTO {t} VALUES ('b', 2, map('l', array(3)), array(4), array(5))")
    lake.sql(f"INSERT INTO {t} (id, theirs) VALUES (3, [6])")
    rows = [["a", 1, [["k", [1]]], [2], None], ["b", 2, [["l", [3]]], [4], [5]], [None, 3, None, None, [6]]]
    assert spark.agrees(f"SELECT * FROM {t} ORDER BY id") == rows
    assert spark.sql(f"SELECT * FROM {names['iceberg']} ORDER BY id") == rows


def test_spark_writes_the_table_and_then_its_mirror(lake, spark, names):
    source = SOURCES["delta-vectors"]
    lake.sql(source.create("id INT, p STRING, tags ARRAY<INT>, at TIMESTAMP") + source.add)
    spark.sql(f"INSERT INTO {names['delta']} VALUES (1, 'a', array(1), TIMESTAMP '2026-01-01'), (2, 'a', NULL, NULL)")
    assert "OPTIMIZE ... FULL" in lake.run("sql", "-c", "INSERT INTO t (id, p) VALUES (3, 'b')").stderr
    lake.sql("OPTIMIZE t FULL")
    spark.sql(f"DELETE FROM {names['delta']} WHERE id = 2")
    lake.sql(source.add)
    assert len(assert_current(lake, spark, names, source)) == 2
    spark.sql(f"DELETE FROM {names['iceberg']} WHERE p = 'b'")
    assert "gc" in spark.fails("CALL folders.system.expire_snapshots('default.t')").lower()
    assert "has been undone" in lake.run("sql", "-c", "INSERT INTO t (id, p) VALUES (4, 'b')").stderr
    assert len(assert_current(lake, spark, names, source)) == 3

    lake.sql("CONVERT TO ICEBERG t")
    spark.sql("USE lochan.default", "DELETE FROM t WHERE id = 3")
    assert spark.agrees("SELECT id, tags FROM t ORDER BY id") == [[1, [1]], [4, None]]
    assert not (place_of(lake) / "_delta_log").exists()


def test_equality_deletes_hold_a_mirror_back_until_they_are_applied(lake, spark):
    lake.sql("CREATE TABLE t AS SELECT CAST(i AS INT) AS id FROM range(3) r(i); ALTER TABLE t ADD FORMAT DELTA")
    commit_as_flink(spark, '"id"', ["1"])
    assert "equality deletes" in lake.run("sql", "-c", "INSERT INTO t VALUES (5)").stderr
    assert "equality deletes" in lake.run("verify", "t", status=1).stderr
    assert "no data file was deleted" in lake.fails("VACUUM t RETAIN 0 HOURS FORCE")
    assert "equality deletes" in lake.fails("ALTER TABLE t DROP FORMAT DELTA; CONVERT TO DELTA t")
    lake.sql("OPTIMIZE t FULL; ALTER TABLE t ADD FORMAT DELTA")
    assert spark.sql("USE spark_catalog", f"SELECT id FROM {by_path(lake, 'delta')} ORDER BY id") == [[0], [2], [5]]
