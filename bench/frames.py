"""Writing rows from Arrow to a table, and reading them back into Arrow, from Python and beside delta-rs.

Each round is a new process for each engine in turn, and its times leave out the imports and the making of the data.
They include opening the lake or the table. Both use Snappy, and only Lochan syncs its files to the disk. Every reader
reads the same Delta table, and must give the rows that were written.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

# Its C++ runtime must be loaded before the system's older one. The wheel has no such need.
import lochan

# isort: split
import deltalake
import pyarrow as pa
import pyarrow.compute as pc

COLUMNS = """i AS id, (hash(i) % 100000)::INT AS customer, (hash(i, 1) % 1000000) / 100 AS amount,
    DATE '2026-01-01' + (hash(i, 2) % 365)::INT AS day, to_timestamp(1767225600 + i) AS seen_at,
    'region ' || hash(i, 3) % 20 AS region, 'order ' || hash(i, 4) % 1000000000 AS note"""
SNAPPY = {"write.parquet.compression-codec": "snappy"}


def write_with_lochan(table_format: str) -> Callable[[Path, pa.Table], object]:
    properties = SNAPPY if table_format == "iceberg" else None
    return lambda lake, data: lochan.connect(lake).write("t", data, using=table_format, properties=properties)


WRITERS: dict[str, Callable[[Path, pa.Table], object]] = {
    "Lochan, Delta": write_with_lochan("delta"),
    "Lochan, Iceberg": write_with_lochan("iceberg"),
    "delta-rs": lambda lake, data: deltalake.write_deltalake(lake / "default/t", data),
}
READERS: dict[str, Callable[[Path], pa.Table]] = {
    "Lochan": lambda table: lochan.connect(table.parent / "lake").table(table).to_arrow(),
    "delta-rs, pyarrow": lambda table: deltalake.DeltaTable(table).to_pyarrow_table(engine="pyarrow"),
    "delta-rs, DataFusion": lambda table: deltalake.DeltaTable(table).to_pyarrow_table(engine="datafusion"),
}


def digest(table: pa.Table) -> list[object]:
    numbers = [table["id"], table["customer"], table["day"].cast("int32"), pc.round(pc.multiply(table["amount"], 100))]
    texts = [pc.binary_length(table[name].cast("string")) for name in ("region", "note")]
    return [table.num_rows, str(pc.max(table["seen_at"])), *(pc.sum(column).as_py() for column in numbers + texts)]


def work(name: str, place: Path, source: Path | None) -> None:
    """One timed job, in a process of its own."""
    warnings.simplefilter("ignore", DeprecationWarning)
    data = None if source is None else pa.ipc.open_file(pa.OSFile(str(source))).read_all()
    start = time.perf_counter()
    if data is None:
        data = READERS[name](place)
    else:
        WRITERS[name](place, data)
    print(json.dumps([time.perf_counter() - start, digest(data)]))


def launch(expected: list[object], *job: str | Path) -> float:
    output = subprocess.run([sys.executable, __file__, "--work", *job], check=True, stdout=subprocess.PIPE).stdout
    seconds, found = json.loads(output)
    if found != expected:
        sys.exit(f"{job[0]} gave other rows: {found}, not {expected}")
    return float(seconds)


def report(title: str, seconds: dict[str, list[float]]) -> None:
    best_peer = min(statistics.median(times) for name, times in seconds.items() if name.startswith("delta-rs"))
    print(title)
    for name, times in seconds.items():
        median = statistics.median(times)
        print(
            f"  {name:22}{median:6.2f} s  ({min(times):.2f} to {max(times):.2f})  {median / best_peer:.2f} of the peer"
        )


def compare(rows: int, rounds: int, scratch: Path) -> None:
    data = lochan.connect(scratch / "lake").sql(f"SELECT {COLUMNS} FROM range(?) r(i)", [rows]).to_arrow()
    expected, source = digest(data), scratch / "rows.arrow"
    with pa.ipc.new_file(source, data.schema) as file:
        file.write_table(data)
    writes: dict[str, list[float]] = {name: [] for name in WRITERS}
    for _ in range(rounds):
        for name, times in writes.items():
            shutil.rmtree(scratch / name, ignore_errors=True)
            subprocess.run(["sync"], check=True)
            times.append(launch(expected, name, scratch / name, source))
    report(f"Writing {rows:,} rows from Arrow", writes)
    subprocess.run(["sync"], check=True)
    launch(expected, "Lochan", scratch / "Lochan, Iceberg/default/t")
    for writer in ("Lochan, Delta", "delta-rs"):
        reads: dict[str, list[float]] = {name: [] for name in READERS}
        for _ in range(rounds):
            for name, times in reads.items():
                times.append(launch(expected, name, scratch / writer / "default/t"))
        report(f"Reading into Arrow the table of {writer}", reads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--work", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        name, place, *source = options.work
        work(name, Path(place), Path(source[0]) if source else None)
        return
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.rows, options.rounds, Path(scratch))


if __name__ == "__main__":
    main()
