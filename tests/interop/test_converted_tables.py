"""CONVERT TO switches a table's format where it lies."""

import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder
from pyiceberg.catalog.sql import SqlCatalog

from mirrored import SOURCES, by_path, place_of
from table_folders import backdate, data_files, files, traces

ROWS = "INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, NULL, 0); DELETE FROM t WHERE id = 1;"
IDS = "SELECT list(id ORDER BY id) FROM t"
CONVERSIONS = {f"{name}-{heir}": (source, heir) for name, source in SOURCES.items() for heir in source.mirrors}
every_conversion = pytest.mark.parametrize(("source", "heir"), CONVERSIONS.values(), ids=CONVERSIONS)


def detail(lake):
    [record] = lake.records("DESCRIBE DETAIL t")
    return record


def their_ids(lake, table_format):
    if table_format == "iceberg":
        rows = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("default.t").scan().to_arrow()
    else:
        rows = pa.table(QueryBuilder().register("t", DeltaTable(place_of(lake))).execute("SELECT * FROM t").read_all())
    return sorted(rows["id"].to_pylist())


@every_conversion
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_table_goes_on_in_its_new_format(lake, source, heir, mirrored):
    lake.sql(source.create() + source.add * mirrored + ROWS + "ALTER TABLE t SET TBLPROPERTIES (team = 'x')")
    before, data = detail(lake), data_files(place_of(lake))
    assert "its history" in lake.run("sql", "-c", f"CONVERT TO {heir} t; CONVERT TO {heir} t").stderr
    assert (detail(lake)["format"], detail(lake)["location"]) == (heir, before["location"])
    assert data_files(place_of(lake)) <= data
    assert ["team", "x"] in lake.sql("SHOW TBLPROPERTIES t")
    assert "there is no" in lake.fails(f"FROM {by_path(lake, source.format)}")
    assert their_ids(lake, heir) == [2, 3, 4]

    lake.sql("INSERT INTO t VALUES (5, 'a', 0), (6, 'a', 0); UPDATE t SET id = 7 WHERE id = 5")
    backdate(files(place_of(lake)), 4)
    lake.sql("VACUUM t RETAIN 0 HOURS FORCE")
    assert lake.value(IDS) == their_ids(lake, heir) == [2, 3, 4, 6, 7]
    lake.run("verify", "--deep", "t")
    lake.sql("DROP TABLE t PURGE")
    assert not data_files(lake.path)


@every_conversion
def test_erase_finds_what_only_the_old_history_held(lake, source, heir):
    lake.sql(f"""{source.create()} {ROWS} INSERT INTO t VALUES (9, 'zzq', 0); DELETE FROM t WHERE p = 'zzq';
                 CONVERT TO {heir} t; ERASE FROM t WHERE id = 9 FORCE""")
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS) == [2, 3, 4]


def test_there_and_back_keeps_columns_and_id(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id, 'gone' AS a, [{'x': 1}] AS b; ALTER TABLE t DROP COLUMN a;
                ALTER TABLE t RENAME COLUMN b TO c""")
    table_id = detail(lake)["id"]
    lake.sql("""CONVERT TO DELTA t; ALTER TABLE t ADD COLUMN a STRING; INSERT INTO t VALUES (2, [{'x': 2}], 'new');
                OPTIMIZE t FULL; CONVERT TO ICEBERG t; INSERT INTO t VALUES (3, [], NULL)""")
    assert lake.sql("FROM t ORDER BY id") == [[1, [{"x": 1}], None], [2, [{"x": 2}], "new"], [3, [], None]]
    assert detail(lake)["id"] == table_id


@every_conversion
def test_loaders_do_not_load_again(lake, source, heir):
    (lake.folder / "in").mkdir()
    (lake.folder / "in/a.csv").write_text("id,p,n\n1,a,0\n")
    application = """SET spark.databricks.delta.write.txnAppId = 'job'; SET spark.databricks.delta.write.txnVersion = 3;
                     INSERT INTO t VALUES (2, 'a', 0)"""
    lake.sql(f"{source.create()} COPY INTO t FROM 'in'; {application}")
    lake.sql(f"CONVERT TO {heir} t")
    (lake.folder / "in/b.csv").write_text("id,p,n\n3,a,0\n")
    lake.sql(f"COPY INTO t FROM 'in'; {application}")
    assert lake.value(IDS) == [1, 2, 3]


@pytest.mark.parametrize(
    ("script", "heir", "words"),
    [
        ("CREATE TABLE t (id INT, CONSTRAINT c CHECK (id > 0)) USING DELTA", "iceberg", "DROP CONSTRAINT c"),
        ("CREATE TABLE t (id INT, n INT GENERATED ALWAYS AS (id + 1)) USING DELTA", "iceberg", "fills or checks n"),
        ("CREATE TABLE t (id INT DEFAULT 1) USING DELTA", "iceberg", "DROP DEFAULT"),
        ("CREATE TABLE t (id INT) USING DELTA TBLPROPERTIES (delta.appendOnly = true)", "iceberg", "appendOnly"),
        ("CREATE TABLE t USING DELTA AS SELECT 1 AS id; CREATE TABLE c SHALLOW CLONE t", "iceberg", "is a clone of"),
        ("CREATE TABLE s USING DELTA AS SELECT 1 AS id; CREATE TABLE t SHALLOW CLONE s", "iceberg", "borrows a file"),
        ("CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t CREATE TAG v1", "delta", "DROP TAG v1"),
        ("CREATE TABLE t (id INT) PARTITIONED BY (bucket(4, id))", "delta", "DROP PARTITION FIELD bucket(4, id)"),
        ("CREATE TABLE t (id UUID)", "delta", "Delta has no type UUID"),
        ("CREATE TABLE t (id INT)", "hudi", "HUDI"),
    ],
)
def test_what_would_be_lost_is_refused(lake, script, heir, words):
    lake.sql(script)
    before = files(place_of(lake))
    assert words in lake.fails(f"CONVERT TO {heir} t")
    assert files(place_of(lake)) == before


def test_a_table_needs_a_name(lake):
    assert "USING DELTA LOCATION" in lake.fails("CREATE TABLE delta.`d` (id INT); CONVERT TO ICEBERG delta.`d`")


def test_a_mirror_that_was_released_before_a_crash_waits_for_the_next_conversion(lake):
    lake.sql(SOURCES["iceberg"].create() + ROWS + "ALTER TABLE t ADD FORMAT DELTA")
    shutil.copytree(lake.path, lake.folder / "before")
    lake.sql("CONVERT TO DELTA t")
    for path in lake.path.glob("catalog.db*"):
        path.unlink()
    shutil.copytree(lake.folder / "before", lake.path, dirs_exist_ok=True)
    assert "unfinished CONVERT" in lake.run("sql", "-c", "INSERT INTO t VALUES (5, 'a', 0)").stderr
    lake.sql("CONVERT TO DELTA t")
    assert their_ids(lake, "delta") == [2, 3, 4, 5]


def test_a_killed_conversion_can_be_repeated(lake):
    lake.sql(SOURCES["delta-vectors"].create() + ROWS)
    script = "SELECT 1;" + "CONVERT TO ICEBERG t; CONVERT TO DELTA t;" * 200
    for seed in range(10):
        with lake.start("sql", "--format", "jsonl", "-c", script, stdout=subprocess.PIPE) as converter:
            converter.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 0.15))
            converter.kill()
        assert converter.returncode < 0
        assert lake.value(IDS) == [2, 3, 4]
        lake.sql("CONVERT TO ICEBERG t; UPDATE t SET n = n + 1; CONVERT TO DELTA t")
        assert their_ids(lake, "delta") == [2, 3, 4]
        assert not list(place_of(lake).glob("metadata/*.json"))


@every_conversion
def test_no_write_is_lost_to_a_conversion(lake, source, heir):
    lake.sql(source.create())
    acknowledged = []

    def write():
        for row in range(25):
            if lake.run("sql", "-c", f"INSERT INTO t VALUES ({row}, 'a', 0)", status=None).returncode == 0:
                acknowledged.append(row)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        while len(acknowledged) < 3 and not writer.done():
            time.sleep(0.01)
        while (status := lake.run("sql", "-c", f"CONVERT TO {heir} t", status=None).returncode) == 75:
            pass
        writer.result()
    assert status == 0
    assert len(acknowledged) > 20
    assert lake.value(IDS) == their_ids(lake, heir) == acknowledged
