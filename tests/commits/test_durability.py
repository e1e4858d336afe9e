"""Kills writers, and sets them against each other. What Lochan then sees, the format's own library must see too."""

import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from deltalake import DeltaTable
from hudi import HudiTable
from pyiceberg.catalog.sql import SqlCatalog

KILLS = 8
# Enough that no script ends before it is killed.
SCRIPT_LENGTH = 500
RETRY_LATER = 75


@pytest.fixture
def column(lake, table_format):
    """Gives the sorted values of a column, having checked that the format's own library reads the same."""

    def read(table, name):
        ours = [value for [value] in lake.sql(f"SELECT {name} FROM {table} ORDER BY 1")]
        if table_format == "iceberg":
            catalog = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db")
            theirs = catalog.load_table(f"default.{table}").scan().to_arrow()
        elif table_format == "hudi":
            [detail] = lake.records(f"DESCRIBE DETAIL {table}")
            batches = HudiTable(detail["location"]).read()
            assert sorted(value for batch in batches for value in batch[name].to_pylist()) == ours
            return ours
        else:
            [detail] = lake.records(f"DESCRIBE DETAIL {table}")
            theirs = DeltaTable(detail["location"]).to_pyarrow_dataset().to_table()
        assert sorted(theirs[name].to_pylist()) == ours
        return ours

    return read


def kill_during(lake, statements, seed):
    """Runs the statements and kills the process soon after the first. Returns how many it acknowledged."""
    script = lake.folder / "script.sql"
    script.write_text("".join(f"{statement}; SELECT 'done';\n" for statement in statements))
    with lake.start("sql", "--format", "jsonl", "-f", script, stdout=subprocess.PIPE) as writer:
        output = writer.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.15))
        writer.kill()
        output += writer.stdout.read()
    assert writer.returncode == -signal.SIGKILL
    return output.count(b"\n")


def race(lake, scripts):
    """Runs each script in a process of its own, all at once."""
    with ThreadPoolExecutor(len(scripts)) as pool:
        return list(pool.map(lambda script: lake.run("sql", "--format", "jsonl", stdin=script, status=None), scripts))


def assert_all_succeed(results):
    assert [result.stderr for result in results if result.returncode != 0] == []


def test_a_killed_insert_lands_whole_or_not_at_all(lake, using, column):
    lake.sql(f"CREATE TABLE t (id BIGINT, part BIGINT) {using} PARTITIONED BY (part)")
    rows = 0
    for seed in range(KILLS):
        starts = range(rows, rows + 10 * SCRIPT_LENGTH, 10)
        inserts = [f"INSERT INTO t SELECT i, i % 2 FROM range({start}, {start + 10}) r(i)" for start in starts]
        rows += 10 * kill_during(lake, inserts, seed)
        count, distinct = lake.sql("SELECT count(*), count(DISTINCT id) FROM t")[0]
        assert count == distinct
        assert count in (rows, rows + 10), f"seed {seed}"
        rows = count
    assert column("t", "id") == list(range(rows))


def test_a_killed_update_or_merge_changes_every_row_or_none(lake, using, column):
    lake.sql(
        f"CREATE TABLE t {using} PARTITIONED BY (part) AS SELECT i AS id, i % 2 AS part, 0 AS n FROM range(10) r(i)"
    )
    increments = [
        "UPDATE t SET n = n + 1",
        "MERGE INTO t USING (SELECT i FROM range(10) r(i)) s ON id = i WHEN MATCHED THEN UPDATE SET n = n + 1",
    ]
    total = 0
    for seed in range(KILLS):
        total += kill_during(lake, increments * SCRIPT_LENGTH, seed)
        groups = lake.sql("SELECT n, count(*) FROM t GROUP BY n")
        assert groups in ([[total, 10]], [[total + 1, 10]]), f"seed {seed}"
        total = groups[0][0]
    assert column("t", "n") == [total] * 10


def test_a_killed_create_leaves_a_whole_table_or_a_free_name(lake, using, column):
    for seed in range(KILLS):
        names = [f"t{seed}_{number}" for number in range(SCRIPT_LENGTH)]
        clauses = [f"{name} {using} LOCATION 'elsewhere/{name}'" if seed % 2 else f"{name} {using}" for name in names]
        query = "AS SELECT i AS id FROM range(10) r(i)"
        done = kill_during(lake, [f"CREATE TABLE {clause} {query}" for clause in clauses], seed)
        listed = {record["name"] for record in lake.records("SHOW TABLES")} & set(names)
        assert listed in (set(names[:done]), set(names[: done + 1])), f"seed {seed}"
        lake.sql(f"CREATE TABLE IF NOT EXISTS {clauses[done]} {query}")
        assert column(names[done], "id") == list(range(10))


def test_eight_processes_append_to_one_table(lake, using, column):
    lake.sql(f"CREATE TABLE t (id INT) {using}")
    scripts = [";".join(f"INSERT INTO t VALUES ({row})" for row in range(writer, 120, 8)) for writer in range(8)]
    assert_all_succeed(race(lake, scripts))
    assert column("t", "id") == list(range(120))


def test_racing_updates_lose_no_increment(lake, using, column):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 0 AS n")
    results = race(lake, ["UPDATE t SET n = n + 1; SELECT 'done';" * 6] * 4)
    assert {result.returncode for result in results} <= {0, RETRY_LATER}
    acknowledged = sum(result.stdout.count("\n") for result in results)
    assert acknowledged >= 6
    assert column("t", "n") == [acknowledged]


def test_racing_merges_insert_each_key_once(lake, using, column):
    lake.sql(f"CREATE TABLE t (id INT) {using}")
    merge = "MERGE INTO t USING (SELECT {} AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *;"
    assert_all_succeed(race(lake, ["".join(merge.format(key) for key in range(12))] * 3))
    assert column("t", "id") == list(range(12))


def test_racing_creators_of_a_lake_and_a_table_have_one_winner(lake):
    formats = ["ICEBERG", "DELTA"] * 4
    results = race(lake, [f"CREATE TABLE t USING {name} AS SELECT {i} AS creator" for i, name in enumerate(formats)])
    [winner] = [creator for creator, result in enumerate(results) if result.returncode == 0]
    assert [result.stderr for result in results if result.returncode and "already exists" not in result.stderr] == []
    assert lake.sql("SELECT * FROM t") == [[winner]]
    assert len(list(lake.path.rglob("*.parquet"))) == 1


def test_creating_if_not_exists_never_fails_in_a_race(lake, using, column):
    script = "CREATE TABLE IF NOT EXISTS t (id INT) {}; INSERT INTO t VALUES ({})"
    assert_all_succeed(race(lake, [script.format(using, writer) for writer in range(8)]))
    assert column("t", "id") == list(range(8))
