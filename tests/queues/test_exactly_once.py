"""Runs that are killed, and runs that race, leave each event in the table once."""

import random
import time

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder
from pyiceberg.catalog.sql import SqlCatalog

from .brokers import Pipeline, Queue, until

KILLS = 20
BAD_EVERY = 9973
SCHEMA = "id BIGINT, name STRING"


def events(ids):
    return (f'{{"id": {i}, "name": "n{i}"' + ("" if i % BAD_EVERY == 1 else "}") for i in ids)


def assert_has_each_event_once(lake, table_format, count):
    expected = f"SELECT id, 'n' || id FROM range({count}) r(id) WHERE id % {BAD_EVERY} <> 1"
    assert (
        lake.value(f"SELECT count(*) FROM ((FROM t EXCEPT ALL {expected}) UNION ALL ({expected} EXCEPT ALL FROM t))")
        == 0
    )
    bad = range(1, count, BAD_EVERY)
    assert sorted(record for [record] in lake.sql("SELECT record FROM t_quarantine")) == sorted(events(bad))
    if table_format == "hudi":
        return
    if table_format == "delta":
        rows = pa.table(QueryBuilder().register("t", DeltaTable(lake.path / "default/t")).execute("SELECT id FROM t"))
    else:
        rows = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("default.t").scan().to_arrow()
    assert sorted(rows["id"].to_pylist()) == [i for i in range(count) if i % BAD_EVERY != 1]


@pytest.mark.parametrize(
    ("either", "count"),
    [("topic", 1_000_000), ("queue", 42_000), pytest.param("queue", 1_000_000, marks=pytest.mark.full)],
    indirect=["either"],
)
def test_random_kills_neither_lose_nor_repeat_an_event(lake, either, count, table_format, using):
    seed = random.randrange(1 << 32)
    print("seed", seed)
    chance = random.Random(seed)
    share = count // (KILLS + 1)
    # A share takes several commits.
    pipeline = Pipeline(lake, either.source(format="json", schema=SCHEMA, maxBytesPerTrigger=share * 20), using=using)
    either.send(events(range(share)))
    started = time.monotonic()
    pipeline.run()
    share_s = time.monotonic() - started
    for kill in range(1, KILLS + 1):
        either.send(events(range(kill * share, count if kill == KILLS else (kill + 1) * share)))
        # Some runs are spared until they have committed, however slow the machine has become.
        rows_before = lake.value("SELECT count(*) FROM t") if kill % 4 == 0 else None
        run = pipeline.start("--follow")
        if rows_before is not None:
            until(lambda before=rows_before: lake.value("SELECT count(*) FROM t") > before)
        time.sleep(chance.uniform(0, share_s))
        assert run.poll() is None, pipeline.log()
        run.kill()
        run.wait()
    if isinstance(either, Queue):
        either.await_no_consumer()
    pipeline.run()
    assert_has_each_event_once(lake, table_format, count)


def test_two_runs_at_once_take_each_event_once(lake, either, table_format, using):
    count = 12_000
    either.send(events(range(count // 2)))
    pipeline = Pipeline(lake, either.source(format="json", schema=SCHEMA, maxBytesPerTrigger="32kb"), using=using)
    runs = [pipeline.start("--follow") for _ in range(2)]
    for first in range(count // 2, count, 500):
        either.send(events(range(first, first + 500)))
    pipeline.await_rows(count - 2)
    for run in runs:
        assert run.poll() is None, pipeline.log()
        run.kill()
        run.wait()
    pipeline.run()
    assert_has_each_event_once(lake, table_format, count)
