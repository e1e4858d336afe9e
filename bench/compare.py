"""Times Lochan beside delta-rs, PyIceberg, DuckDB and Spark. docs/performance.md has the method."""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from contest import FORMATS, Setting, hold
from jobs import JOBS
from report import Outcome, publish, tables

PEERS = ("delta-rs", "PyIceberg", "DuckDB", "Spark")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [job.name for job in JOBS]
    parser.add_argument("--cache", type=Path, required=True, help="keeps the generated files, and hosts the lakes")
    parser.add_argument("--jobs", nargs="+", choices=names, default=names, help="default: all")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS, help="Lochan's (default: all)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    parser.add_argument("--size", type=float, default=1, help="of every job (default: 1)")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument(
        "--growth", type=float, default=10, help="Lochan runs once more at this many times the size, or 0"
    )
    parser.add_argument("--publish", action="store_true", help="put the tables and the chart in docs/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["SPARK_LOCAL_DIRS"] = str(cache)  # All use the same disk.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    passes = [(arguments.size, arguments.rounds, arguments.peers)]
    passes += [(arguments.size * arguments.growth, 1, [])] if arguments.growth else []
    outcomes = [Outcome(job) for job in JOBS if job.name in arguments.jobs]
    for size, rounds, peers in passes:
        for outcome in outcomes:
            with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
                figures = hold(outcome.job, Setting(size, rounds, arguments.formats, peers, cache, Path(folder), stack))
            (outcome.figures if size == arguments.size else outcome.grown).extend(figures)
            for figure in figures:
                times = ", ".join(f"{seconds:.3f}" for seconds in figure.seconds)
                peak = f"; {figure.peak_bytes / 1e6:.0f} MB" if figure.peak_bytes else ""
                print(
                    f"{outcome.job.name} x{size:g}, {figure.engine}, {figure.table_format}: {times} s{peak}", flush=True
                )
    print(f"\n{tables(outcomes)}")
    if arguments.publish:
        publish(outcomes)


if __name__ == "__main__":
    main()
