"""New tables: one large commit, and many small ones."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from uuid import uuid4

from contest import FORMATS, OURS, Entry, Job, Setting, Target, Trial, inside, whole
from engines import DELTA_RS, PYICEBERG, Engine, call, duckdb, lochan, quote
from tables import digest, parquet, using
from tpch import TABLES


def new_lake(setting: Setting) -> Path:
    """The last is left alone, since a file system is slower to make files just after it has deleted many."""
    return setting.folder / uuid4().hex


def entries(setting: Setting, ours: dict[str, list[str]], function: str, *arguments: object) -> Iterator[Entry]:
    """The peers call `function` with the place of the table, and then `arguments`."""

    def by_lochan(table_format: str) -> Trial:
        lake = new_lake(setting)
        return whole(lochan(lake).launch(ours[table_format]), digest(table_format, lake, is_ours=True))

    def by_peer(engine: Engine, table_format: str) -> Trial:
        lake = new_lake(setting)
        place = lake / ("default/t" if table_format == "delta" else "")
        return inside(engine.run([call(function, place, *arguments)]), digest(table_format, lake))

    yield from (Entry(OURS, name, partial(by_lochan, name)) for name in FORMATS)
    yield Entry("delta-rs", "delta", partial(by_peer, DELTA_RS, "delta"))
    yield Entry("PyIceberg", "iceberg", partial(by_peer, PYICEBERG, "iceberg"))


def load(setting: Setting) -> Iterator[Entry]:
    source = setting.tpch / "lineitem.parquet"

    def copy() -> Trial:
        lake = new_lake(setting)
        (table := lake / "default/t").mkdir(parents=True)
        statement = f"COPY (FROM {parquet(source)}) TO {quote(table / 'rows.parquet')} (COMPRESSION snappy)"
        return inside(duckdb().run([statement]), digest("parquet", lake))

    rows = f"SELECT * FROM {parquet(source)}"
    ours = {name: [f"CREATE TABLE t {using(name, TABLES['lineitem'])} AS {rows}"] for name in FORMATS}
    yield from entries(setting, ours, "load", source)
    yield Entry("DuckDB", "parquet", copy)


def commits(setting: Setting) -> Iterator[Entry]:
    count = round(500 * setting.size)
    inserts = [f"INSERT INTO t VALUES ({number}, 'row {number}')" for number in range(count)]
    ours = {name: [f"CREATE TABLE t (id BIGINT, note STRING) {using(name)}", *inserts] for name in FORMATS}
    return entries(setting, ours, "commit_rows", count)


LOAD = Job(
    "load",
    "Load `lineitem` from Parquet",
    load,
    [Target(1, ["delta-rs", "PyIceberg"], memory=0.5), Target(1 / 1.05, ["DuckDB"])],
)
COMMITS = Job("commits", "500 one-row commits", commits, [Target({"delta": 8, "iceberg": 4, "hudi": 1}, ["delta-rs"])])
