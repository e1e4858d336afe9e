"""OPTIMIZE, with delta-rs on the very files of Lochan's Delta table."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from contest import FORMATS, OURS, Entry, Job, Setting, Target, Trial, inside, whole
from engines import DELTA_RS, call, duckdb, lochan, quote
from tables import digest, parquet, resettable, using
from tpch import TABLES

KEY = TABLES["lineitem"]
TARGET_BYTES = 128 << 20  # Lochan's default.
ROWS_PER_FILE = 2000
FILES_PER_COMMIT = 100


def entries(setting: Setting, fill: Callable[[str], list[str]], zorder: list[str]) -> Iterator[Entry]:
    reset = {name: resettable(setting.folder / name, fill(name)) for name in FORMATS}
    statement = "OPTIMIZE t" + (f" ZORDER BY ({', '.join(zorder)})" if zorder else "")

    def by_lochan(table_format: str) -> Trial:
        lake = reset[table_format]()
        return whole(lochan(lake).launch([statement]), digest(table_format, lake, is_ours=True))

    def by_delta_rs() -> Trial:
        lake = reset["delta"]()
        return inside(DELTA_RS.run([call("optimize", lake / "default/t", TARGET_BYTES, zorder)]), digest("delta", lake))

    yield from (Entry(OURS, name, partial(by_lochan, name)) for name in FORMATS)
    yield Entry("delta-rs", "delta", by_delta_rs)


def compaction(setting: Setting) -> Iterator[Entry]:
    count, pieces = round(1000 * setting.size), setting.folder / "pieces"
    rows = f"FROM {parquet(setting.tpch / 'lineitem.parquet')} LIMIT {count * ROWS_PER_FILE}"
    numbered = f"SELECT (row_number() OVER () - 1) // {ROWS_PER_FILE} AS piece, * FROM ({rows})"
    duckdb().launch([f"COPY ({numbered}) TO {quote(pieces)} (FORMAT parquet, PARTITION_BY piece)"])
    script = []
    for commit in itertools.batched(range(count), FILES_PER_COMMIT):
        sources = (parquet(pieces / f"piece={number}/*") for number in commit)
        script += ["BEGIN", *(f"INSERT INTO t SELECT * EXCLUDE piece FROM {source}" for source in sources), "COMMIT"]
    return entries(setting, lambda name: [f"CREATE TABLE t {using(name, KEY)} AS FROM ({rows}) LIMIT 0", *script], [])


def z_order(setting: Setting) -> Iterator[Entry]:
    rows = f"FROM {parquet(setting.tpch / 'lineitem.parquet')}"
    columns = ["l_shipdate", "l_partkey", "l_suppkey"]
    return entries(setting, lambda name: [f"CREATE TABLE t {using(name, KEY)} AS {rows}"], columns)


COMPACTION = Job("compact", "Compact 1,000 files of 2,000 rows", compaction, [Target(1.3)])
Z_ORDER = Job("z-order", "Z-order 6M rows by three columns", z_order, [Target(2, memory=0.5)])
