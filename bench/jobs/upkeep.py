"""OPTIMIZE, with delta-rs on the very files of Lochan's Delta table."""

import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from contest import FORMATS, OURS, Entry, Job, Setting, Target, Trial, inside, whole
from engines import DELTA_RS, Rows, call, duckdb, lochan, quote
from tables import digest, parquet, resettable, using
from tpch import TABLES

KEY = TABLES["lineitem"]
TARGET_BYTES = 128 << 20  # Lochan's default.
ROWS_PER_FILE = 2000
FILES_PER_COMMIT = 100


def live_files(lake: Path) -> set[object]:
    return {path for [path] in lochan(lake).launch(["SELECT file_path FROM t.files"]).answers[0]}


def entries(setting: Setting, fill: Callable[[str], list[str]], zorder: list[str]) -> Iterator[Entry]:
    reset = {name: resettable(setting.folder / name, fill(name)) for name in FORMATS}
    statement = "OPTIMIZE t" + (f" ZORDER BY ({', '.join(zorder)})" if zorder else "")

    def trial(table_format: str, is_ours: bool) -> Trial:
        lake = reset[table_format]()
        before = live_files(lake)

        def answers() -> list[Rows]:
            if before & live_files(lake):
                sys.exit(f"some files of the {table_format} table were not rewritten")
            return digest(table_format, lake, is_ours)()

        if is_ours:
            return whole(lochan(lake).launch([statement]), answers)
        return inside(DELTA_RS.run([call("optimize", lake / "default/t", TARGET_BYTES, zorder)]), answers)

    yield from (Entry(OURS, name, partial(trial, name, is_ours=True)) for name in FORMATS)
    yield Entry("delta-rs", "delta", partial(trial, "delta", is_ours=False))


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
