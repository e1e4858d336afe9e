"""Spark reads and writes a table after each job of upkeep, on files that it wrote itself."""

import pytest

from table_folders import backdate, files, plant, traces

from .test_row_deletes import assert_totals_hold, commit_as_flink, modes

JOBS = [
    "CALL system.rewrite_position_delete_files('{t}', map('rewrite-all', 'true'))",
    "CALL system.rewrite_manifests('{t}')",
    "OPTIMIZE {t} WHERE p = 'a'",
    "OPTIMIZE {t} ZORDER BY (email, id)",
    "CALL system.remove_orphan_files('{t}')",
    "VACUUM {t} RETAIN 0 HOURS FORCE",
    "ERASE FROM {t} WHERE email = 'zzq@example.org' FORCE",
]


def take_turns(lake, spark, t, place, lineage, check=lambda: None):
    """`lineage` is how Lochan and Spark name a row's id."""
    spark.sql(f"INSERT INTO {t} SELECT id, array('a', 'b')[id % 2], 'u' || id FROM range(40)")
    spark.sql(f"INSERT INTO {t} VALUES (100, 'a', 'zzq@example.org'), (101, 'a', 'c')")
    for turn, job in enumerate(JOBS):
        spark.sql(f"UPDATE {t} SET email = 'v' WHERE id = {turn}")
        before = spark.sql(f"SELECT *, {lineage[1]} FROM {t} WHERE id <> 100 ORDER BY id")
        backdate([path for path in files(place) if "_delta_log" not in path.parts], 30)
        stray = plant(place / "stray.parquet", 30)
        lake.sql(job.format(t=t))
        assert stray.exists() == (turn < 4)
        assert spark.sql(f"SELECT *, {lineage[1]} FROM {t} WHERE id <> 100 ORDER BY id") == before, job
        assert lake.sql(f"SELECT *, {lineage[0]} FROM {t} WHERE id <> 100 ORDER BY id") == before, job
        assert spark.agrees(f"SELECT id FROM {t} WHERE email = 'u33'") == [[33]]
        check()
    spark.sql(f"DELETE FROM {t} WHERE id = 20")
    assert spark.agrees(f"SELECT count(*) FROM {t}") == [[40]]
    assert traces(place, "zzq") == []


@pytest.mark.parametrize("version", [2, 3])
def test_iceberg(lake, spark, version):
    spark.sql(f"""CREATE TABLE t (id INT, p STRING, email STRING) PARTITIONED BY (p) TBLPROPERTIES (
        'format-version' = '{version}', {modes("merge-on-read")}, 'write.delete.granularity' = 'partition')""")
    lineage = ["_row_id" if version == 3 else "0"] * 2
    take_turns(lake, spark, "default.t", lake.path / "default/t", lineage, lambda: assert_totals_hold(spark))
    spark.sql("CALL system.expire_snapshots('default.t', TIMESTAMP '2100-01-01 00:00:00')")
    assert spark.agrees("SELECT count(*) FROM t") == [[40]]


@pytest.mark.full
def test_delta(lake, spark, t):
    spark.sql(f"""CREATE TABLE {t} (id INT, p STRING, email STRING) USING DELTA PARTITIONED BY (p) TBLPROPERTIES (
        delta.enableDeletionVectors = true, delta.enableRowTracking = true, delta.enableChangeDataFeed = true,
        delta.checkpointInterval = 4)""")
    take_turns(lake, spark, t, lake.folder / "t", ["_row_id", "_metadata.row_id"])
    history = spark.records(f"DESCRIBE HISTORY {t}")
    assert [entry["operation"] for entry in history[:2]] == ["DELETE", "ERASE"]
    assert spark.fails(f"SELECT * FROM {t} VERSION AS OF 2")
    newest = history[0]["version"]
    spark.sql(f"INSERT INTO {t} VALUES (200, 'a', 'w')")
    lake.sql(f"OPTIMIZE {t}")
    assert spark.sql(f"SELECT id FROM table_changes('{t}', {newest}) ORDER BY id") == [[20], [200]]
    spark.sql(f"VACUUM {t}")
    assert spark.agrees(f"SELECT count(*) FROM {t}") == [[41]]


def test_equality_deletes_are_folded_dropped_and_erased(lake, spark):
    lake.sql("""CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p);
                INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'c')""")
    commit_as_flink(spark, '"id"', ["1"], partition="a")
    commit_as_flink(spark, '"id"', ["77"], partition="b")
    lake.sql("OPTIMIZE t")
    assert spark.agrees("SELECT count(*) FROM default.t.delete_files") == [[0]]
    assert spark.agrees("SELECT id FROM t ORDER BY id") == [[2], [3], [4]]

    # The value is in the delete file alone.
    lake.sql("ALTER TABLE t DROP PARTITION FIELD p; ALTER TABLE t CREATE TAG kept")
    commit_as_flink(spark, '"p"', ['"zzq"', '"c"'])
    lake.sql("ERASE FROM t WHERE p = 'zzq' FORCE; ERASE FROM t WHERE id = 2 FORCE")
    assert traces(lake.path, "zzq") == []
    assert spark.agrees("SELECT id FROM t") == [[3]]
    assert spark.agrees("SELECT id FROM t VERSION AS OF 'kept' ORDER BY id") == [[3], [4]]
    assert_totals_hold(spark)


def test_each_engine_leaves_alone_what_the_other_clustered(lake, spark, t):
    spark.sql(f"CREATE TABLE {t} (a INT, b INT) USING DELTA CLUSTER BY (a, b)")
    for turn, engine in enumerate((spark, lake, spark)):
        engine.sql(f"INSERT INTO {t} VALUES ({turn}, 1)")
        engine.sql(f"INSERT INTO {t} VALUES ({turn}, 2)")
        engine.sql(f"OPTIMIZE {t}")
    assert spark.agrees(f"SELECT count(*) FROM {t}") == [[6]]
    assert lake.value(f"SELECT count(DISTINCT _file) FROM {t} WHERE a = 1") == 1
    assert lake.value(f"SELECT count(*) FROM {t} WHERE _file = (SELECT min(_file) FROM {t} WHERE a = 1)") == 2
