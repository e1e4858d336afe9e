"""Compaction, clustering and what it skips, beside delta-rs on a copy of the same Delta table.

Each job runs once, in a new process. Its time leaves out the start of the process, and its memory is the process's
peak. Only Lochan syncs its files to the disk. The rows must be the same afterwards.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engines import HERE, Engine, Rows, lochan
from tpch import generate, quote, read_parquet

DELTA_RS = Engine([sys.executable, HERE / "delta_rs_peer.py"], float)
UNIFORM = ", ".join(f"(hash(i::STRING || '{name}') % 1000000000)::INT AS {name}" for name in "abcd")
MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Job:
    title: str
    fill: Sequence[str]  # Statements that make the table t, with {using} for its format.
    zorder: Sequence[str] = ()
    files: int | None = None  # How many to aim for, in place of the usual size.
    memory_limit: str | None = None


def answer(lake: Path, query: str) -> Rows:
    return lochan(lake).run([query]).answers[0]


def skipped(lake: Path, table: str, column: str) -> float:
    """The share of files whose bounds rule out the value of a row."""
    bounds = f"readable_metrics.{column}"
    [[share]] = answer(
        lake,
        f"""SELECT 1 - avg((v BETWEEN {bounds}.lower_bound AND {bounds}.upper_bound)::INT)
            FROM (SELECT {column} AS v FROM {table} USING SAMPLE 2000 ROWS), {table}.files""",
    )
    return float(str(share))


def describe(lake: Path, table: str, job: Job) -> str:
    sizes = [int(str(size)) / MEBIBYTE for [size] in answer(lake, f"SELECT file_size_in_bytes FROM {table}.files")]
    text = f"{len(sizes)} files of {min(sizes):.1f} to {max(sizes):.1f} MB, median {statistics.median(sizes):.1f}"
    shares = [skipped(lake, table, column) for column in job.zorder]
    return text + (f"; skips {min(shares):.1%} at worst, {statistics.mean(shares):.1%} on average" if shares else "")


def measure(job: Job, table_format: str, with_peer: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lake, copy = Path(scratch, "lake"), Path(scratch, "copy")
        lochan(lake).run([statement.replace("{using}", f"USING {table_format}") for statement in job.fill])
        [[files, size]] = answer(lake, "SELECT count(*), sum(file_size_in_bytes) FROM t.files")
        target = int(str(size)) // job.files if job.files else 128 * MEBIBYTE
        key = "delta.targetFileSize" if table_format == "delta" else "write.target-file-size-bytes"
        answer(lake, f"ALTER TABLE t SET TBLPROPERTIES ('{key}' = '{target}')")
        content = "SELECT count(*), sum(hash(x)) FROM {} AS x"
        rows = answer(lake, content.format("t"))
        print(f"{job.title}, {table_format}: {files} files of {int(str(size)) / MEBIBYTE:.0f} MB in all", flush=True)

        def report(name: str, table: str, engine: Engine, statement: str, setup: Sequence[str]) -> None:
            os.sync()
            run = engine.run([statement], setup)
            if answer(lake, content.format(table)) != rows:
                sys.exit(f"{name} changed the rows")
            print(f"  {name:<9}{run.seconds[0]:>7.1f} s{run.peak_bytes / 1e9:>6.2f} GB  {describe(lake, table, job)}")

        if with_peer:
            shutil.copytree(lake / "default/t", copy)
            answer(lake, f"CREATE TABLE peer USING DELTA LOCATION {quote(copy)}")
        statement = "OPTIMIZE t" + (f" ZORDER BY ({', '.join(job.zorder)})" if job.zorder else "")
        report(
            "Lochan",
            "t",
            lochan(lake),
            statement,
            [f"SET memory_limit = '{job.memory_limit}'"] if job.memory_limit else [],
        )
        if with_peer:
            report("delta-rs", "peer", DELTA_RS, " ".join([str(copy), str(target), *job.zorder]), [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the generated files, and hosts the lakes")
    parser.add_argument("--scale", type=float, default=10, help="of TPC-H, and of the other jobs (default: 10)")
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2, 3], choices=[1, 2, 3])
    arguments = parser.parse_args()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = str(cache)  # Both sides write and spill to the same disk.
    lineitem = read_parquet([generate(arguments.scale, cache) / "lineitem.parquet"])
    inserts = [
        f"INSERT INTO t SELECT i, {UNIFORM} FROM range({n * 6000}, {(n + 1) * 6000}) r(i)"
        for n in range(round(500 * arguments.scale))
    ]
    jobs = [
        Job("Small files", ["CREATE TABLE t (id BIGINT, a INT, b INT, c INT, d INT) {using}", *inserts]),
        Job(
            "Four uniform columns",
            [f"CREATE TABLE t {{using}} AS SELECT {UNIFORM} FROM range({round(1e6 * arguments.scale)}) r(i)"],
            zorder=list("abcd"),
            files=100,
        ),
        Job(
            "TPC-H lineitem",
            [f"CREATE TABLE t {{using}} AS {lineitem}"],
            zorder=["l_shipdate", "l_partkey", "l_suppkey"],
            memory_limit="1GB",
        ),
    ]
    for number in arguments.jobs:
        for table_format in ("iceberg", "delta"):
            measure(jobs[number - 1], table_format, with_peer=table_format == "delta")


if __name__ == "__main__":
    main()
