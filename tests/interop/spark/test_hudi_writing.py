"""Spark reads the Hudi tables that Lochan writes, and the two take turns writing one."""

import os
import time

import pytest

from conftest import ENDLESS_QUERY
from hudi_tables import CREATE, completed, in_order, instant_of, run_steps

from .hudi_histories import (
    ALL_TYPES,
    ALL_VALUES,
    BUCKETS,
    BY_EVENT_TIME,
    DELETE,
    FEW_INSTANTS,
    HISTORIES,
    INSERT,
    UPDATE,
    UPSERTS,
    create,
    delete_at,
)

BOTH_TYPES = pytest.mark.parametrize("kind", ["cow", "mor"])
INDEXES = {"simple": "hoodie.index.type = 'SIMPLE'", "bloom": "hoodie.index.type = 'BLOOM'", "bucket": BUCKETS}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def register(lake, folder):
    lake.sql(f"CREATE TABLE t USING HUDI LOCATION '{folder}'")


@pytest.fixture
def folder(lake):
    """Of the table t that Lochan makes."""
    return lake.path / "default/t"


@BOTH_TYPES
def test_every_kind_of_write(lake, hudi_spark, folder, kind):
    for statement, rows in run_steps(lake, kind):
        assert hudi_spark.read(folder) == rows, statement
    hudi_spark.attach(folder)
    hudi_spark.sql(UPSERTS, "INSERT INTO t (id, v, ts, n, p) VALUES (9, 'I', 2, 0, 'y')")
    assert [row[:2] for row in hudi_spark.agrees_on(folder)] == [[9, "I"]]


@BOTH_TYPES
def test_time_travel_and_increments(lake, hudi_spark, folder, kind):
    first = lake.records(f"{CREATE.format(kind=kind)}; {INSERT}; SELECT * FROM t")
    lake.sql(f"{UPDATE}; {DELETE}")
    inserted = completed(folder)[-3]
    assert hudi_spark.read(folder, {"as.of.instant": instant_of(inserted)}) == in_order(first)
    since = {"datasource.query.type": "incremental", "datasource.read.begin.instanttime": inserted.stem.split("_")[1]}
    assert hudi_spark.read(folder, since) == [{"id": 3, "v": "updated", "ts": 9, "p": "y"}]
    hudi_spark.agrees_on(folder, {"datasource.query.type": "read_optimized"})


@BOTH_TYPES
def test_an_archived_timeline(lake, hudi_spark, folder, kind):
    lake.sql(f"{CREATE.format(kind=kind)}; {INSERT}; INSERT OVERWRITE t PARTITION (p = 'x') VALUES (6, 'f', 1)")
    update = "UPDATE t SET ts = ts + 1 WHERE id = 3"
    lake.sql(f"{update};" * 60 + f"OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE; {update}")
    assert list(folder.glob(".hoodie/timeline/history/*.parquet"))
    assert [(row[0], row[2]) for row in hudi_spark.agrees_on(folder)] == [(3, 70), (4, 9), (6, 1)]
    hudi_spark.attach(folder)
    hudi_spark.sql(*FEW_INSTANTS, update)
    lake.sql(update)
    assert [(row[0], row[2]) for row in hudi_spark.agrees_on(folder)] == [(3, 72), (4, 9), (6, 1)]


@pytest.mark.parametrize(
    ("kind", "index", "maker"),
    [
        ("cow", "bloom", "lochan"),
        ("mor", "simple", "lochan"),
        ("mor", "bucket", "spark"),
        slow("cow", "simple", "spark"),
        slow("cow", "bucket", "lochan"),
        slow("mor", "bloom", "spark"),
    ],
)
def test_turns_at_upserting(lake, hudi_spark, kind, index, maker):
    folder = lake.folder / "t"
    definition = create(kind, f"{BY_EVENT_TIME}, {INDEXES[index]}", "id STRING, ts BIGINT, p STRING")
    if maker == "spark":
        register(lake, hudi_spark.play([definition]))
        lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ({INDEXES[index]})")
    else:
        lake.sql(definition.format(folder=folder))
        hudi_spark.attach(folder)
    # Spark keeps these in its catalog or its session, not with the table.
    hudi_spark.sql(UPSERTS, *(f"SET {pair}".replace("'", "") for pair in INDEXES[index].split(", ")))

    expected = {}
    for turn in range(1, 5):
        rows = {"é": turn, "😀": turn, "late": 9 - turn, f"new {turn}": turn, f"new {turn - 1}": turn}
        upsert = "INSERT INTO t VALUES " + ", ".join(f"('{key}', {ts}, 'x')" for key, ts in rows.items())
        if (turn % 2 == 1) == (maker == "spark"):
            hudi_spark.sql("REFRESH TABLE t", upsert)
        else:
            lake.sql(f"{UPSERTS}; {upsert}")
        expected |= {key: max(ts, expected.get(key, ts)) for key, ts in rows.items()}
        assert hudi_spark.agrees_on(folder) == sorted([key, ts, "x"] for key, ts in expected.items()), turn


@BOTH_TYPES
def test_spark_rewrites_every_type_that_lochan_wrote(lake, hudi_spark, kind):
    folder = hudi_spark.play(
        [create(kind, "primaryKey = 'id'", ALL_TYPES, by=""), f"INSERT INTO t VALUES {ALL_VALUES}"]
    )
    full, empty = hudi_spark.agrees_on(folder)
    register(lake, folder)
    lake.sql("INSERT INTO t SELECT * REPLACE (id + 2 AS id) FROM t; UPDATE t SET flag = NOT flag WHERE id < 3")
    assert hudi_spark.agrees_on(folder) == [[1, False, *full[2:]], empty, [3, *full[1:]], [4, *empty[1:]]]
    # Each of these copies Lochan's rows into a file of Spark's.
    hudi_spark.sql("REFRESH TABLE t", "UPDATE t SET flag = true WHERE id % 2 = 0")
    if kind == "mor":
        compact = "CALL run_compaction(op => 'scheduleandexecute', table => 't')"
        assert hudi_spark.sql("SET hoodie.compact.inline.max.delta.commits = 1", compact)
    expected = [[1, False, *full[2:]], [2, True, *empty[2:]], [3, *full[1:]], [4, True, *empty[2:]]]
    assert hudi_spark.agrees_on(folder) == expected


@pytest.mark.parametrize("kind", ["mor", slow("cow")])
def test_the_same_statements_leave_the_same_rows(lake, hudi_spark, folder, kind):
    statements = [
        f"{INSERT}, (5, 'e', 9, 'x'), (6, 'f', 9, 'x')",
        "UPDATE t SET v = 'earlier', ts = 1 WHERE id = 1",
        delete_at(5, 10),
        UPSERTS,
        "INSERT INTO t VALUES (3, 'elsewhere', 10, 'x'), (6, 'first', 12, 'x'), (6, 'second', 11, 'x')",
    ]
    theirs = hudi_spark.play([create(kind), *statements])
    lake.sql(";".join([CREATE.format(kind=kind), *statements]))
    assert hudi_spark.read(folder) == hudi_spark.read(theirs)


def test_mirrors_in_the_folder_are_no_part_of_the_table(lake, hudi_spark, folder):
    lake.sql(f"{create('cow', by='').format(folder=folder)}; ALTER TABLE t ADD FORMAT ICEBERG")
    lake.sql(f"ALTER TABLE t ADD FORMAT DELTA; {INSERT};" + "UPDATE t SET ts = ts + 1;" * 12)
    assert len(hudi_spark.agrees_on(folder)) == 4
    hudi_spark.attach(folder)
    hudi_spark.sql(UPDATE.replace("SET", "SET ts = 99,"))
    lake.sql(DELETE)
    rows = hudi_spark.read(folder)
    assert [row["v"] for row in rows if row["ts"] == 99] == ["updated"]
    for mirror in ["delta", "iceberg"]:
        assert in_order(lake.records(f"SELECT id, v, ts, p FROM {mirror}.`{folder}`")) == rows


def test_a_metadata_table_is_never_left_stale(lake, hudi_spark):
    on = {"metadata.enable": "true"}
    folder = hudi_spark.play([create("cow"), "SET hoodie.metadata.enable = true", INSERT])
    assert (folder / ".hoodie/metadata").exists()
    register(lake, folder)
    assert "metadata table" in lake.run("sql", "-c", "INSERT INTO t VALUES (5, 'e', 1, 'z')").stderr
    assert [row["id"] for row in hudi_spark.read(folder, on)] == [1, 2, 3, 4, 5]
    hudi_spark.sql("REFRESH TABLE t", "UPDATE t SET v = 'E' WHERE id = 5")
    assert (folder / ".hoodie/metadata").exists()
    assert hudi_spark.read(folder, on, "id = 5") == lake.records("SELECT * FROM t WHERE v = 'E'") != []


def test_the_lock_is_that_of_hudi(lake, hudi_spark, folder):
    """Hudi takes this lock only on S3 and GCS, so its own classes write and read the file here."""
    lake.sql(f"{CREATE.format(kind='cow')}; {INSERT}")
    lock = folder / ".hoodie/.locks/table_lock.json"
    assert hudi_spark.lock_is_released(lock.read_text())
    lock.write_text(hudi_spark.lock_text(int(time.time() + 600) * 1000))
    released = lock.read_text().replace("false", "true")
    writer = lake.start("sql", "-c", DELETE)
    time.sleep(2)
    assert writer.poll() is None
    assert lake.value("SELECT count(*) FROM t") == 4
    lock.write_text(released)
    assert writer.wait(60) == 0
    assert lake.value("SELECT count(*) FROM t") == 3


@pytest.mark.parametrize(("version", "stored"), [(9, "id:1"), slow(8, "1")])
def test_a_complex_key_of_one_field_keeps_its_stored_form(lake, hudi_spark, version, stored):
    folder = lake.folder / "t"
    options = {
        "table.name": "t",
        "write.table.version": version,
        "datasource.write.recordkey.field": "id",
        "datasource.write.partitionpath.field": "p",
        "datasource.write.keygenerator.class": "org.apache.hudi.keygen.ComplexKeyGenerator",
        "write.complex.keygen.new.encoding": "true",
        "write.complex.keygen.validation.enable": "false",
    }
    hudi_spark.write(folder, "SELECT 1 AS id, 'a' AS v, 'x' AS p", options)
    register(lake, folder)
    upsert = f"{UPSERTS}; INSERT INTO t VALUES (1, 'b', 'x')"
    if version < 9:
        assert "upgrade" in lake.fails(upsert)
        hudi_spark.write(folder, "SELECT 2 AS id, 'a' AS v, 'y' AS p", options | {"write.table.version": 9})
    lake.sql(upsert)
    assert hudi_spark.agrees_on(folder, where="id = 1") == [[1, "b", "x"]]
    hudi_spark.attach(folder)
    assert hudi_spark.value("SELECT _hoodie_record_key FROM t WHERE id = 1") == stored


@pytest.mark.parametrize(
    "name",
    [
        "compaction_pending",
        "odd_partitions",
        *map(slow, ["partial_updates", "buckets_without_base_files", "complex_key", "no_key", "cleaned_and_archived"]),
    ],
)
def test_lochan_carries_on_from_spark(lake, hudi_spark, name):
    folder = hudi_spark.play(HISTORIES[name].statements)
    before = hudi_spark.read(folder)
    register(lake, folder)
    lake.sql(f"UPDATE t SET v = 'ours'; DELETE FROM t WHERE id = {before[0]['id']}")
    expected = [row | {"v": "ours"} for row in before[1:]]
    assert hudi_spark.read(folder) == expected
    if name == "compaction_pending":
        assert "run_compaction" in lake.run("sql", "-c", "OPTIMIZE t", status=75).stderr
        hudi_spark.sql("CALL run_compaction(op => 'execute', table => 't')")
        assert hudi_spark.agrees_on(folder) == [list(row.values()) for row in expected]
    if name == "buckets_without_base_files":
        assert "hoodie.bucket.index.num.buckets" in lake.fails("OPTIMIZE t")
        lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ({BUCKETS})")
    lake.sql("OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE")
    assert hudi_spark.read(folder) == expected
    hudi_spark.sql("REFRESH TABLE t", "RESET hoodie.compact.inline", "UPDATE t SET v = concat(v, '!')")
    assert [row[1] for row in hudi_spark.agrees_on(folder)] == ["ours!"] * len(expected)


@pytest.mark.parametrize("index", ["simple", slow("bucket")])
def test_keys_and_folders_of_each_type_are_spelled_alike(lake, hudi_spark, index):
    columns = """id STRING, d DATE, at TIMESTAMP, net DECIMAL(9,2), ok BOOLEAN, n INT,
                 day DATE, rate DECIMAL(4,2), open BOOLEAN"""
    settings = INDEXES[index].replace("'id'", "'id,net'")
    properties = f"primaryKey = 'id,d,at,net,ok', {settings}"
    upsert = """INSERT INTO t VALUES
        ('a', DATE '2026-02-01', TIMESTAMP '2026-02-01 01:02:03.5', 1.50, true, {n}, DATE '2026-02-02', 0.50, false),
        ('b:c,d', NULL, NULL, -0.01, NULL, {n}, NULL, NULL, NULL), ('', NULL, NULL, 0, false, {n}, NULL, 0, true)"""
    folder = hudi_spark.play(
        [create("cow", properties, columns, "PARTITIONED BY (day, rate, open)"), UPSERTS, upsert.format(n=1)]
    )
    register(lake, folder)
    lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ({settings})")
    keys = "SELECT _hoodie_record_key, _hoodie_partition_path FROM t ORDER BY id"
    before = hudi_spark.sql(keys)
    lake.sql(f"{UPSERTS}; DELETE FROM t; {upsert.format(n=2)}")
    assert hudi_spark.sql("REFRESH TABLE t", keys) == before
    hudi_spark.sql(upsert.format(n=3))
    assert [row[5] for row in hudi_spark.agrees_on(folder)] == [3, 3, 3]


@pytest.mark.parametrize("kind", ["mor", slow("cow")])
def test_each_rolls_back_the_failed_write_of_the_other(lake, hudi_spark, folder, kind):
    lake.sql(f"{CREATE.format(kind=kind)}; {INSERT}")
    writer = lake.start("sql", "-c", f"BEGIN; {UPDATE}; INSERT INTO t VALUES (5, 'e', 1, 'z'); {ENDLESS_QUERY}")
    while not list(folder.glob("p=z/*.parquet")):
        assert writer.poll() is None
        time.sleep(0.05)
    writer.kill()
    writer.wait()
    ours = max(folder.glob(".hoodie/timeline/*.requested")).name.split(".")[0]
    hudi_spark.attach(folder)
    hudi_spark.sql(DELETE)
    assert not list(folder.glob(f"p=*/*{ours}*.parquet"))
    assert [row[1] for row in hudi_spark.agrees_on(folder)] == ["a", "b", "c"]

    hudi_spark.sql(UPDATE)
    theirs = instant_of(completed(folder)[-1])
    completed(folder)[-1].unlink()
    for file in folder.glob(f".hoodie/timeline/{theirs}*"):
        os.utime(file, (0, 0))
    assert "rolled back" in lake.run("sql", "-c", "DELETE FROM t WHERE id = 1").stderr
    assert not list(folder.glob(f"p=*/*{theirs}*"))
    hudi_spark.sql("REFRESH TABLE t", "DELETE FROM t WHERE id = 2")
    assert hudi_spark.agrees_on(folder) == [[3, "c", 9, "y"]]


@pytest.mark.full
@BOTH_TYPES
def test_spark_clusters_and_cleans_what_lochan_wrote(lake, hudi_spark, folder, kind):
    lake.sql(f"{CREATE.format(kind=kind)}; {INSERT}; INSERT INTO t VALUES (5, 'e', 1, 'y'); {UPDATE}; {DELETE}")
    rows = hudi_spark.agrees_on(folder)
    files = set(folder.glob("p=y/*.parquet"))
    hudi_spark.attach(folder)
    hudi_spark.sql("SET hoodie.metadata.enable = true", "CALL run_clustering(table => 't', order => 'id')")
    hudi_spark.sql(*FEW_INSTANTS, UPDATE, UPDATE, UPDATE)
    assert not any(file.exists() for file in files)
    assert hudi_spark.agrees_on(folder) == rows
