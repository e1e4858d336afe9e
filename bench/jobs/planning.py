"""One row from a table of very many files, which only their statistics can find."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from contest import OURS, Entry, Job, Setting, Target, inside, whole
from engines import DELTA_RS, PYICEBERG, call, duckdb, lochan
from many_files import ROWS_PER_FILE, make_delta, make_iceberg
from tables import EXTENSIONS, emptied, iceberg_metadata, scan


def entries(setting: Setting) -> Iterator[Entry]:
    count = round(100_000 * setting.size)
    real = count * 2 // 3
    condition = f"id = {real * ROWS_PER_FILE + 7}"

    def lake_of(table_format: str) -> Path:
        """It is slow to make, so it is kept."""
        lake = setting.cache / f"files-{count}-{table_format}"
        if not (lake / "ready").exists():
            emptied(lake).mkdir()
            (make_delta if table_format == "delta" else make_iceberg)(lake, count, real)
            (lake / "ready").touch()
        return lake

    lakes = {name: lake_of(name) for name in ("iceberg", "delta")}
    metadata, delta = iceberg_metadata(lakes["iceberg"], "t"), lakes["delta"] / "default/t"
    ours = lochan(setting.folder / "lake")
    for name, place in (("iceberg", metadata), ("delta", delta)):
        query = f"SELECT * FROM {name}.`{place}` WHERE {condition}"
        yield Entry(OURS, name, partial(lambda query: whole(ours.launch([query])), query))
    for name, lake in lakes.items():
        engine, query = duckdb(*EXTENSIONS[name]), f"SELECT * FROM {scan(name, lake, 't')} WHERE {condition}"
        yield Entry("DuckDB", name, partial(lambda engine, query: inside(engine.run([query])), engine, query))
    statement = call("query", delta, f"SELECT * FROM t WHERE {condition}")
    yield Entry("delta-rs", "delta", lambda: inside(DELTA_RS.run([statement])))
    yield Entry("PyIceberg", "iceberg", lambda: inside(PYICEBERG.run([call("query", metadata, condition)])))


PLANNING = Job(
    "planning", "One row from 100,000 files", entries, [Target({"delta": 3, "iceberg": 12}, peer_format="same")]
)
