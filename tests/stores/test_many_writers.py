"""Many processes, and other engines, on one table in S3."""

import contextlib
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError
from pyiceberg.exceptions import CommitFailedException

from conftest import without_hudi

from .servers import iceberg_catalog, new_database

WRITERS, COMMITS, PEER_COMMITS = 16, 50, 10
ACCOUNTS, BALANCE = 6, 1000


@pytest.fixture(params=["sqlite", "postgresql"])
def catalog(request, lake, server, on_s3):
    """The catalog's URI, as PyIceberg spells it."""
    if request.param == "sqlite":
        return f"sqlite:///{lake.path}/catalog.db"
    lake.env["LOCHAN_CATALOG"] = new_database(server("postgres")).replace(":", "+psycopg2:", 1)
    return lake.env["LOCHAN_CATALOG"]


class DeltaRs:
    def __init__(self, place, store, catalog):
        self.place, self.options = f"{place}/lake/default/t", store.env | {"AWS_ALLOW_HTTP": "true"}

    def append(self, rows):
        write_deltalake(self.place, rows, mode="append", storage_options=self.options)

    def read(self):
        return DeltaTable(self.place, storage_options=self.options).to_pyarrow_dataset().to_table()


class PyIceberg:
    def __init__(self, place, store, catalog):
        self.catalog = iceberg_catalog(catalog, store.endpoint)

    def append(self, rows):
        self.catalog.load_table("default.t").append(rows)

    def read(self):
        return self.catalog.load_table("default.t").scan().to_arrow()


@pytest.mark.parametrize(
    ("kind", "catalog"),
    [("iceberg", "postgresql"), pytest.param("delta", "sqlite", marks=pytest.mark.full)],
    indirect=["catalog"],
)
def test_sixteen_writers_and_a_peer_lose_and_double_nothing(lake, server, on_s3, kind, catalog):
    lake.sql(f"CREATE TABLE t (writer BIGINT, n BIGINT) USING {kind}")
    peer = (PyIceberg if kind == "iceberg" else DeltaRs)(on_s3, server("s3"), catalog)

    def start(writer):
        script = "".join(f"INSERT INTO t VALUES ({writer}, {n});" for n in range(COMMITS))
        return lake.start("sql", "-c", script, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def append(n):
        while True:
            with contextlib.suppress(CommitFailedError, CommitFailedException):
                return peer.append(pa.table({"writer": [WRITERS], "n": [n]}))

    # The peer may lose every race until the others are done, so one of them waits for its first commit.
    writers = [start(writer) for writer in range(1, WRITERS)]
    append(0)
    writers.append(start(0))
    for n in range(1, PEER_COMMITS):
        append(n)
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [(b"", 0)] * WRITERS

    expected = [[w, n] for w in range(WRITERS + 1) for n in range(COMMITS if w < WRITERS else PEER_COMMITS)]
    assert lake.sql("SELECT * FROM t ORDER BY ALL") == expected
    assert sorted(list(row.values()) for row in peer.read().to_pylist()) == expected
    assert lake.value("SELECT count(*) FROM t.snapshots") == len(expected) + (kind == "delta")
    lake.run("verify", "t")


@without_hudi("each kill would cost a lease of its lock")
@pytest.mark.full
def test_transfers_that_are_killed_at_random_keep_the_total(lake, catalog, using):
    lake.sql(f"""CREATE TABLE t {using} PARTITIONED BY (half) AS
                 SELECT id, id % 2 AS half, {BALANCE} AS balance FROM range({ACCOUNTS}) r(id)""")

    def transfer(rng):
        a, b = rng.sample(range(ACCOUNTS), 2)
        return f"UPDATE t SET balance = balance + CASE id WHEN {a} THEN -7 ELSE 7 END WHERE id IN ({a}, {b});"

    def work(seed):
        rng, statuses = random.Random(seed), []
        for _ in range(6):
            process = lake.start("sql", "-c", "".join(transfer(rng) for _ in range(200)), stdout=subprocess.DEVNULL)
            time.sleep(rng.uniform(0.3, 1.5))
            process.kill()
            statuses.append(process.wait())
        return statuses

    with ThreadPoolExecutor(3) as pool:
        assert {-9} <= {status for statuses in pool.map(work, range(3)) for status in statuses} <= {-9, 75}
    lake.sql(transfer(random.Random(0)))
    versions = [version for [version] in lake.sql("SELECT snapshot_id FROM t.snapshots")]
    totals = lake.sql("".join(f"SELECT count(*), sum(balance) FROM t VERSION AS OF {v};" for v in versions))
    assert totals == [[ACCOUNTS, ACCOUNTS * BALANCE]] * len(versions)
    assert len(versions) > 2
    lake.run("verify", "t", "--deep")
