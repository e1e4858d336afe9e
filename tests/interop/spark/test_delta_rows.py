"""Spark and Lochan change rows of one Delta table: deletion vectors, row tracking, the change feed and history."""

import random

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from delta_logs import actions

from .test_random_turns import row_statement

VECTORS = "delta.enableDeletionVectors = true"
FEED = "delta.enableChangeDataFeed = true"
CHANGES = [
    "INSERT INTO {t} VALUES (1, 'a', 0), (2, 'a', 0), (3, 'a', 0), (4, 'a', 0), (5, 'a', 0), (6, NULL, 0)",
    "DELETE FROM {t} WHERE id = 1",
    "UPDATE {t} SET p = 'b', n = 1 WHERE id = 2",
    """MERGE INTO {t} AS t USING (SELECT * FROM VALUES (3), (4), (7) v(id)) s ON t.id = s.id
       WHEN MATCHED AND t.id = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 2
       WHEN NOT MATCHED THEN INSERT (id, p, n) VALUES (s.id, 'c', 3)""",
    "DELETE FROM {t} WHERE p IS NULL",
    "INSERT INTO {t} REPLACE WHERE id >= 5 VALUES (8, 'c', 4)",
    "RESTORE TABLE {t} TO VERSION AS OF 3",
]


def create(t, properties):
    return f"CREATE TABLE {t} (id INT, p STRING, n INT) USING DELTA PARTITIONED BY (p) TBLPROPERTIES ({properties})"


def feed_of(t, first=0):
    return f"SELECT _commit_version, _change_type, id, p, n FROM table_changes('{t}', {first}) ORDER BY 1, 2, 3"


def history(engine, t):
    """Maps have no order, and Lochan leaves out their NULLs."""
    return [
        row | {name: {k: v for k, v in row[name] if v} for name in ("operationParameters", "operationMetrics")}
        for row in engine.records(f"DESCRIBE HISTORY {t}")
    ]


@pytest.mark.parametrize(
    "properties", [FEED, pytest.param(f"{FEED}, {VECTORS}", marks=pytest.mark.full)], ids=["rewrites", "vectors"]
)
def test_the_same_statements_give_the_same_feed_and_history(lake, spark, t, properties):
    other = f"delta.`{lake.folder}/other`"
    for engine, table in [(lake, t), (spark, other)]:
        for statement in [create(table, properties), *CHANGES]:
            engine.sql(statement.format(t=table))
    assert spark.agrees(f"SELECT * FROM {t} ORDER BY id") == spark.agrees(f"SELECT * FROM {other} ORDER BY id")
    # How many rows a restore takes out and puts back depends on the files that they are in.
    ours, theirs = ([row for row in spark.agrees(feed_of(table)) if row[0] < len(CHANGES)] for table in (t, other))
    assert ours == theirs

    for table in (t, other):
        assert history(lake, table) == history(spark, table)
    for our, their in zip(*(spark.records(f"DESCRIBE HISTORY {table}") for table in (t, other)), strict=True):
        assert our["operation"] == their["operation"]
        metrics = dict(our["operationMetrics"])
        for name, value in their["operationMetrics"]:
            if name not in ("scanTimeMs", "rewriteTimeMs", "materializeSourceTimeMs"):
                assert name in metrics, our["operation"]
            if "Rows" in name:
                assert metrics[name] == value, (our["operation"], name)


def test_both_describe_a_table_alike(lake, spark, t):
    lake.sql(f"{create(t, f'{VECTORS}, team = 7')} COMMENT 'sales'; {CHANGES[0].format(t=t)}")
    [ours], [theirs] = lake.records(f"DESCRIBE DETAIL {t}"), spark.records(f"DESCRIBE DETAIL {t}")
    assert theirs.pop("location") == f"file:{ours.pop('location')}"
    assert list(ours.items()) == list(theirs.items())


@pytest.mark.parametrize(
    "properties",
    [VECTORS, pytest.param("delta.columnMapping.mode = 'id'", marks=pytest.mark.full)],
    ids=["vectors", "mapped by id"],
)
def test_random_turns_keep_rows_ids_and_feed(lake, spark, t, properties):
    rng, model, row_ids = random.Random(5), duckdb.connect(), {}
    model.sql("CREATE TABLE t (id INT, p STRING, n INT)")
    lake.sql(create(t, f"{properties}, {FEED}, delta.enableRowTracking = true, delta.checkpointInterval = 4"))
    for step in range(12):
        statement = row_statement(rng, step)
        while step < 2 and not statement.startswith("INSERT"):
            statement = row_statement(rng, step)
        model.sql(statement)
        [lake, spark, lake][step % 3].sql(statement.replace(" t ", f" {t} "))
        if step == 6:
            spark.sql(f"OPTIMIZE {t}")
        ours = lake.sql(f"SELECT id, p, n, _row_id, _last_updated_sequence_number FROM {t} ORDER BY id")
        assert ours == spark.sql(f"SELECT *, _metadata.row_id, _metadata.row_commit_version FROM {t} ORDER BY id")
        assert [tuple(row[:3]) for row in ours] == model.sql("FROM t ORDER BY id").fetchall(), statement
        assert all(row_ids.setdefault(row[0], row[3]) == row[3] for row in ours), statement
    assert len(set(row_ids.values())) == len(row_ids)
    assert {row[1] for row in spark.agrees(feed_of(t))} == {"insert", "delete", "update_preimage", "update_postimage"}


def test_three_engines_take_turns(lake, spark, t):
    place = lake.folder / "t"
    spark.sql(create(t, f"{FEED}, delta.checkpointInterval = 3"))
    for turn in range(3):
        first = turn * 10
        lake.sql(f"INSERT INTO {t} VALUES ({first}, 'a', 0), ({first + 1}, 'b', 0)")
        ids, zeros = pa.array([first + 2, first + 3], pa.int32()), pa.array([0, 0], pa.int32())
        write_deltalake(place, pa.table({"id": ids, "p": ["a", None], "n": zeros}), mode="append")
        spark.sql(f"UPDATE {t} SET n = n + 1 WHERE p = 'a'")
        DeltaTable(place).delete(f"id = {first}")
        lake.sql(f"DELETE FROM {t} WHERE id = {first + 3}")
    expected = [[1, "b", 0], [2, "a", 3], [11, "b", 0], [12, "a", 2], [21, "b", 0], [22, "a", 1]]
    assert spark.agrees(f"SELECT * FROM {t} ORDER BY id") == expected
    assert [list(row.values()) for row in DeltaTable(place).to_pyarrow_table().sort_by("id").to_pylist()] == expected
    assert len(spark.agrees(feed_of(t))) == 12 + 6 + 2 * (2 + 3 + 4)


def test_large_vectors_go_both_ways(lake, spark, t):
    lake.sql(f"""
        CREATE TABLE {t} USING DELTA TBLPROPERTIES ({VECTORS}) AS SELECT id FROM range(300000) r(id);
        DELETE FROM {t} WHERE id % 3 = 0 OR id BETWEEN 70000 AND 200000""")
    spark.sql(f"DELETE FROM {t} WHERE id % 1000 = 1")
    lake.sql(f"DELETE FROM {t} WHERE id > 299990")
    kept = [i for i in range(299991) if i % 3 and i % 1000 != 1 and not 70000 <= i <= 200000]
    totals = [[len(kept), sum(kept), min(kept), max(kept)]]
    assert spark.agrees(f"SELECT count(*), sum(id), min(id), max(id) FROM {t}") == totals
    assert spark.agrees(f"SELECT count(*), min(id), max(id) FROM {t}") == [[len(kept), min(kept), max(kept)]]
    assert all(add["deletionVector"] for add in actions(lake.folder / "t", 3, "add"))


@pytest.mark.parametrize("cloner", ["lochan", "spark"])
def test_a_clone_borrows_files_and_vectors(lake, spark, cloner):
    spark.sql("USE spark_catalog")
    first, second = (lake, spark) if cloner == "lochan" else (spark, lake)
    t, clone = f"delta.`{lake.folder}/é+(1), a source`", f"delta.`{lake.folder}/a clone`"
    second.sql(create(t, f"{VECTORS}, delta.columnMapping.mode = 'name', delta.enableRowTracking = true"))
    second.sql(f"INSERT INTO {t} VALUES (1, 'a%b', 0), (2, 'a%b', 0), (3, 'a%b', 0), (4, 'c d', 0)")
    second.sql(f"DELETE FROM {t} WHERE id = 1")
    first.sql(f"CREATE TABLE {clone} SHALLOW CLONE {t}")
    second.sql(f"UPDATE {clone} SET n = 1 WHERE id = 2")
    first.sql(f"DELETE FROM {clone} WHERE id = 4")
    assert spark.agrees(f"SELECT * FROM {clone} ORDER BY id") == [[2, "a%b", 1], [3, "a%b", 0]]
    assert spark.agrees(f"SELECT id, n FROM {t} ORDER BY id") == [[2, 0], [3, 0], [4, 0]]


def test_a_write_that_one_has_made_the_other_skips(lake, spark, t):
    def send(engine, number):
        settings = [f"SET spark.databricks.delta.write.{s}" for s in ("txnAppId = job", f"txnVersion = {number}")]
        statements = [*settings, f"INSERT INTO {t} VALUES ({number})"]
        spark.sql(*statements) if engine is spark else lake.sql(";".join(statements))

    lake.sql(f"CREATE TABLE {t} (id INT)")
    for engine, number in [(lake, 1), (spark, 1), (spark, 2), (lake, 2), (lake, 3)]:
        send(engine, number)
    assert spark.agrees(f"SELECT id FROM {t} ORDER BY id") == [[1], [2], [3]]


@pytest.mark.parametrize("writer", ["lochan", "spark"])
def test_overwrites_of_partitions_and_of_the_schema(lake, spark, t, writer):
    def run(*statements):
        spark.sql(*statements) if writer == "spark" else lake.sql(";".join(statements))

    run(create(t, FEED), f"INSERT INTO {t} VALUES (1, 'a', 0), (2, 'b', 0)")
    run("SET spark.sql.sources.partitionOverwriteMode = dynamic", f"INSERT OVERWRITE {t} VALUES (3, 'b', 0)")
    run(
        "SET spark.databricks.delta.schema.autoMerge.enabled = true",
        f"INSERT INTO {t} BY NAME SELECT 4 AS id, 'c' AS p, 0 AS n, 'new' AS note",
    )
    assert spark.agrees(f"SELECT id, note FROM {t} ORDER BY id") == [[1, None], [3, None], [4, "new"]]
    run("RESET spark.sql.sources.partitionOverwriteMode", f"REPLACE TABLE {t} USING DELTA AS SELECT 'x' AS id")
    assert spark.agrees(f"SELECT * FROM {t}") == [["x"]]
    assert spark.agrees(f"SELECT id FROM {t} VERSION AS OF 2 ORDER BY id") == [[1], [3]]


def test_a_transaction_is_one_version_with_one_feed(lake, spark, t):
    lake.sql(f"{create(t, f'{FEED}, {VECTORS}')}; {CHANGES[0].format(t=t)}")
    lake.sql(f"BEGIN; {'; '.join(CHANGES[1:3]).format(t=t)}; INSERT INTO {t} VALUES (9, 'z', 9); COMMIT")
    assert spark.agrees(feed_of(t, 2)) == [
        [2, "delete", 1, "a", 0],
        [2, "insert", 9, "z", 9],
        [2, "update_postimage", 2, "b", 1],
        [2, "update_preimage", 2, "a", 0],
    ]
