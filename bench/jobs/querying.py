"""The queries of TPC-H: on the disk, with deleted rows, and on a slow object store. DuckDB reads Lochan's tables."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from contest import FORMATS, OURS, Entry, Job, Setting, Target, Trial, inside, whole
from engines import duckdb, lochan
from slow_store import slow_store
from tables import EXTENSIONS, parquet, scan, using
from tpch import TABLES, query_texts

DELAY_S = 0.03
# What DuckDB's guide to tuning advises.
SETTINGS = ["SET parquet_metadata_cache = true"]
REMOTE_SETTINGS = [
    *SETTINGS,
    f"SET threads = {5 * len(os.sched_getaffinity(0))}",
    "SET enable_http_metadata_cache = true",
]


def lakes(
    setting: Setting, statements: Callable[[str, str], list[str]], environment: Callable[[str], Mapping[str, str]]
) -> Callable[[str], Path]:
    """Gives the lake of a format, which is filled on first use by the `statements` for that format and each table."""

    @cache
    def lake_of(table_format: str) -> Path:
        lake = setting.folder / table_format
        script = [statement for table in TABLES for statement in statements(table_format, table)]
        lochan(lake, environment(table_format)).launch(script)
        return lake

    return lake_of


def create(setting: Setting, table_format: str, table: str, where: str = "true", merge_on_read: bool = False) -> str:
    """Bare Parquet files are those of a Delta table."""
    clauses = using("delta" if table_format == "parquet" else table_format, TABLES[table], merge_on_read)
    return f"CREATE TABLE {table} {clauses} AS SELECT * FROM {parquet(setting.tpch / f'{table}.parquet')} WHERE {where}"


def views(table_format: str, lake: Path, warehouse: str | None = None) -> str:
    """DuckDB opens a table when it makes the view, and again for each query. Only the queries are timed."""
    return ";\n".join(f"CREATE VIEW {table} AS FROM {scan(table_format, lake, table, warehouse)}" for table in TABLES)


def on_disk(setting: Setting, statements: Callable[[str, str], list[str]]) -> Iterator[Entry]:
    texts, lake_of = query_texts(), lakes(setting, statements, lambda _: {})

    def by_duckdb(table_format: str) -> Trial:
        return inside(
            duckdb(*EXTENSIONS[table_format]).run(texts, [*SETTINGS, views(table_format, lake_of(table_format))])
        )

    yield from (
        Entry(OURS, name, partial(lambda name: whole(lochan(lake_of(name)).run(texts)), name)) for name in FORMATS
    )
    yield from (Entry("DuckDB", name, partial(by_duckdb, name)) for name in EXTENSIONS)


def queries(setting: Setting) -> Iterator[Entry]:
    return on_disk(setting, lambda table_format, table: [create(setting, table_format, table)])


def deletes(setting: Setting) -> Iterator[Entry]:
    def statements(table_format: str, table: str) -> list[str]:
        is_gone = f"hash({TABLES[table]}) % 100 = 1"
        if table_format == "parquet":
            return [create(setting, table_format, table, f"NOT ({is_gone})")]
        return [create(setting, table_format, table, merge_on_read=True), f"DELETE FROM {table} WHERE {is_gone}"]

    return on_disk(setting, statements)


def remote(setting: Setting) -> Iterator[Entry]:
    store = setting.stack.enter_context(slow_store(setting.folder, DELAY_S))
    texts = query_texts()
    lake_of = lakes(
        setting,
        lambda table_format, table: [create(setting, table_format, table)],
        lambda table_format: store.direct | {"LOCHAN_WAREHOUSE": f"{store.root}/{table_format}"},
    )

    def by_lochan(table_format: str) -> Trial:
        return whole(lochan(lake_of(table_format), store.delayed).run(texts))

    def by_duckdb(table_format: str) -> Trial:
        """Making the views is timed here, since it fills DuckDB's caches."""
        opening = views(table_format, lake_of(table_format), f"{store.root}/{table_format}")
        run = duckdb("httpfs", *EXTENSIONS[table_format]).run(
            [opening, *texts], [store.duckdb_secret, *REMOTE_SETTINGS]
        )
        return inside(run, lambda: run.answers[1:])

    yield from (Entry(OURS, name, partial(by_lochan, name)) for name in FORMATS)
    yield from (Entry("DuckDB", name, partial(by_duckdb, name)) for name in ("iceberg", "delta"))


def start(setting: Setting) -> Iterator[Entry]:
    """Each side's time is that of its whole process, and DuckDB reads a bare file."""
    rows = f"SELECT i AS id, i::STRING AS note FROM range({round(1000 * setting.size)}) r(i)"
    question = "SELECT note FROM {} WHERE id = 7"
    for name in FORMATS:
        engine = lochan(setting.folder / name)
        engine.launch([f"CREATE TABLE t {using(name)} AS {rows}"])
        yield Entry(OURS, name, partial(lambda engine: whole(engine.launch([question.format("t")])), engine))
    bare = question.format(scan("parquet", setting.folder / "delta", "t"))
    yield Entry("DuckDB", "parquet", lambda: whole(duckdb().launch([bare])))


QUERIES = Job("queries", "22 TPC-H queries", queries, [Target(1, peer_format="parquet")])
DELETES = Job("deletes", "The queries, with 1% of rows deleted", deletes, [Target(1 / 1.15, peer_format="parquet")])
REMOTE = Job("remote", "The queries on MinIO, 30 ms a request", remote, [Target(1.5, peer_format="same")])
START = Job("start", "New process to first answer", start, [Target(3)], is_quick=True)
