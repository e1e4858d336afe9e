"""TPC-H on Lochan's tables, beside the same release of DuckDB on bare Parquet files.

Load: CREATE TABLE AS SELECT from Parquet, against COPY TO with the same codec. Only Lochan syncs its files to
the disk, and only Lochan runs under memory_limit = '1GB', so the same run gives its peak memory.

Queries: DuckDB reads the very data files of Lochan's tables, and the answers must be equal.

Each round is a new process on each side, in turn. Times are medians over the rounds, taken inside the process, so
they include opening tables but not starting the process. That is shown apart, since DuckDB's includes Python's.
"""

import argparse
import importlib.resources
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from engines import DUCKDB, Run, lochan, same_answer

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
CODECS = {"iceberg": "zstd", "delta": "snappy"}
LOAD_TARGET = 1.3
QUERY_TARGET = 1.15
MEMORY_TARGET_GB = 2


@dataclass
class Rounds:
    """The same statements, run several times on each side."""

    ours: list[Run] = field(default_factory=list)
    theirs: list[Run] = field(default_factory=list)

    def medians(self) -> list[tuple[float, float]]:
        ours, theirs = (zip(*(run.seconds for run in runs), strict=True) for runs in (self.ours, self.theirs))
        return [(statistics.median(a), statistics.median(b)) for a, b in zip(ours, theirs, strict=True)]

    def totals(self) -> tuple[float, float]:
        ours, theirs = zip(*self.medians(), strict=True)
        return sum(ours), sum(theirs)


def quote(path: object) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def read_parquet(files: Iterable[Path]) -> str:
    return f"SELECT * FROM read_parquet([{', '.join(map(quote, files))}], hive_partitioning = false)"


def query_texts() -> list[str]:
    [extension] = Path(str(importlib.resources.files("duckdb_extension_tpch"))).rglob("tpch.duckdb_extension")
    run = DUCKDB.run(["SELECT query FROM tpch_queries() ORDER BY query_nr"], setup=[f"LOAD {quote(extension)}"])
    return [str(text).strip().removesuffix(";") for [text] in run.answers[0]]


def generate(scale: float, cache: Path) -> Path:
    """The folder of source files. It gets its name last, so an interrupted run leaves nothing that looks whole."""
    folder = cache / f"tpch-{scale:g}"
    if not folder.exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            output = Path(scratch, "data")
            subprocess.run([generator, "parquet", f"--scale-factor={scale:g}", f"--output-dir={output}"], check=True)
            output.rename(folder)
    return folder


def measure_load(source: Path, lake: Path, table_format: str, rounds: int) -> Rounds:
    """Leaves the tables in `lake`."""
    selects = {table: read_parquet([source / f"{table}.parquet"]) for table in TABLES}
    creates = [f"CREATE TABLE {table} USING {table_format} AS {select}" for table, select in selects.items()]
    codec = CODECS[table_format]
    copies = [f"COPY ({select}) TO '{table}.parquet' (COMPRESSION {codec})" for table, select in selects.items()]
    result = Rounds()
    for _ in range(rounds):
        shutil.rmtree(lake, ignore_errors=True)
        os.sync()  # Neither side pays for writing out what came before it.
        result.theirs.append(DUCKDB.run(copies))
        os.sync()
        result.ours.append(lochan(lake).run(creates, setup=["SET memory_limit = '1GB'"]))
    return result


def check_row_counts(source: Path, lake: Path) -> None:
    """The queries compare two readers of the same files, so they would not notice rows that the load lost."""
    ours = lochan(lake).run([f"SELECT count(*) FROM {table}" for table in TABLES])
    theirs = DUCKDB.run([f"SELECT count(*) FROM {quote(source / f'{table}.parquet')}" for table in TABLES])
    if ours.answers != theirs.answers:
        sys.exit(f"the tables have {ours.answers} rows, and their sources {theirs.answers}")


def measure_queries(queries: list[str], lake: Path, rounds: int) -> Rounds:
    # A table with one commit has no Parquet files but its data.
    files = {table: sorted((lake / "default" / table).rglob("*.parquet")) for table in TABLES}
    views = [f"CREATE VIEW {table} AS {read_parquet(files[table])}" for table in TABLES]
    result = Rounds()
    for _ in range(rounds):
        result.ours.append(lochan(lake).run(queries))
        result.theirs.append(DUCKDB.run(queries, setup=views))
        for number, answers in enumerate(zip(result.ours[-1].answers, result.theirs[-1].answers, strict=True), 1):
            if not same_answer(*answers):
                sys.exit(f"the answers to query {number} differ:\nLochan: {answers[0][:5]}\nDuckDB: {answers[1][:5]}")
    return result


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(label: str, ours: float, theirs: float, target: float | None = None) -> str:
    line = f"  {label:<22}{ours:>9.3f} s{theirs:>9.3f} s{ours / theirs:>8.2f}x"
    return f"{line}   target {target}x: {verdict(ours / theirs <= target)}" if target else line


def report(load: Rounds, queries: Rounds) -> Iterable[str]:
    yield f"  {'':<22}{'Lochan':>11}{'DuckDB':>11}{'ratio':>9}"
    for number, medians in enumerate(queries.medians(), 1):
        yield compare(f"query {number}", *medians)
    yield compare("queries, equal answers", *queries.totals(), QUERY_TARGET)
    yield compare("load", *load.totals(), LOAD_TARGET)
    ours, theirs = (statistics.median(run.start_up_s for run in runs) for runs in (queries.ours, queries.theirs))
    yield f"  {'process start':<22}{ours:>9.3f} s{theirs:>9.3f} s   (DuckDB's with Python's, and with its views)"
    peak_gb = max(run.peak_bytes for run in load.ours) / 1e9
    outcome = verdict(peak_gb < MEMORY_TARGET_GB)
    yield f"  {'peak memory of load':<22}{peak_gb:>8.2f} GB{'':>23}target {MEMORY_TARGET_GB} GB: {outcome}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the generated files, and hosts the lakes")
    parser.add_argument("--scales", type=float, nargs="+", default=[1, 10], help="default: 1 10")
    parser.add_argument("--formats", choices=CODECS, nargs="+", default=list(CODECS), help="default: all")
    parser.add_argument("--rounds", type=int, help="default: 3, but 1 from scale 10 up")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(cache)  # Both sides write to the same disk.
    queries = query_texts()
    print(f"{__doc__}\n{len(os.sched_getaffinity(0))} cores, {os.uname().machine}")
    for scale in arguments.scales:
        source = generate(scale, cache)
        rounds = arguments.rounds or (3 if scale < 10 else 1)
        for table_format in arguments.formats:
            print(f"\nScale {scale:g}, {table_format} ({CODECS[table_format]}), rounds: {rounds}", flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                lake = Path(scratch, "lake")
                load = measure_load(source, lake, table_format, rounds)
                check_row_counts(source, lake)
                print("\n".join(report(load, measure_queries(queries, lake, rounds))), flush=True)


if __name__ == "__main__":
    main()
