"""A pipeline's own costs: an aggregate's refresh beside a full one, the delay while following, and memory over time."""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from engines import LOCHAN, lochan

TOTALS = "SELECT store, item, count(*) AS n, sum(amount) AS total, avg(units) AS units FROM sales GROUP BY ALL"
WRITER = """
import lochan, sys
lake = lochan.connect(sys.argv[1])
for line in sys.stdin:
    lake.sql(line)
    print(flush=True)
"""
MERGE_ON_READ = {
    "iceberg": "'write.update.mode' = 'merge-on-read'",
    "delta": "delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true",
    "hudi": "type = 'mor'",
}


def sales(start: int, count: int) -> str:
    return f"""SELECT range AS id, 'store ' || hash(range) % 200 AS store, (hash(range + 1) % 50)::INT AS item,
                      (hash(range + 2) % 100000 / 100)::DECIMAL(9,2) AS amount, (range % 7)::INT AS units
               FROM range({start}, {start + count})"""


def refresh_s(lake: Path, how: str, expected: str) -> float:
    """In a new process, without its start."""
    run = lochan(lake).run(
        [
            f"REFRESH MATERIALIZED VIEW totals {how}",
            "SELECT detail FROM system.runs ORDER BY started_at DESC LIMIT 1",
            f"SELECT count(*) FROM ((FROM totals EXCEPT {TOTALS}) UNION ALL ({TOTALS} EXCEPT FROM totals))",
        ]
    )
    if expected not in str(run.answers[1]) or run.answers[2] != [[0]]:
        sys.exit(f"the refresh went wrong: {run.answers}")
    return run.seconds[0]


def aggregate(lake: Path, table_format: str, options: argparse.Namespace) -> None:
    rows, part = options.rows, options.rows // 1000
    using = f"USING {table_format}"
    lochan(lake).launch(
        [
            f"CREATE TABLE sales {using} TBLPROPERTIES ({MERGE_ON_READ[table_format]}) AS {sales(0, rows)}",
            f"CREATE MATERIALIZED VIEW totals {using} AS {TOTALS}",
        ]
    )
    changes: dict[str, Callable[[int], str]] = {
        "appended": lambda turn: f"INSERT INTO sales {sales(rows + turn * part, part)}",
        "updated, side by side": lambda turn: f"UPDATE sales SET units = 9 WHERE id // {part} = {999 - turn}",
        "updated, all over": lambda turn: f"UPDATE sales SET units = 8 WHERE id % 1000 = {turn}",
    }
    for name, change in changes.items():
        times, full_times = [], []
        for turn in range(options.rounds):
            lochan(lake).launch([change(turn)])
            times.append(refresh_s(lake, "", "refreshed"))
            full_times.append(refresh_s(lake, "FULL", "in full"))
        took_s, full_s = statistics.median(times), statistics.median(full_times)
        print(f"{table_format}, 0.1% {name}: {took_s * 1e3:.0f} ms against {full_s * 1e3:.0f}: {full_s / took_s:.1f}x")


def resident_mb(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(encoding="ascii"))[0]) / 1024


@contextmanager
def started(*arguments: str | Path) -> Iterator[tuple[int, IO[str], IO[str]]]:
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        assert process.stdin
        assert process.stdout
        try:
            yield process.pid, process.stdin, process.stdout
        finally:
            process.terminate()


def following(lake: Path, table_format: str, options: argparse.Namespace) -> None:
    """The writer commits a row only once the last one has arrived, so that each is a batch of its own."""
    properties = "'upkeep.compact.enabled' = 'true'"
    if options.vacuum_every and table_format == "delta":  # Or its checkpoints list removed files for a week.
        properties += ", 'delta.deletedFileRetentionDuration' = 'interval 4 seconds'"
    clauses = f"USING {table_format} TBLPROPERTIES ({properties})"
    lochan(lake).launch([f"CREATE TABLE events (id BIGINT, note STRING) {clauses}"])
    (lake / "follow.sql").write_text(f"CREATE STREAMING TABLE copied {clauses} AS FROM STREAM events")
    with (
        started(LOCHAN, "--lake", lake, "run", lake / "follow.sql", "--follow") as (pid, _, news),
        started(sys.executable, "-c", WRITER, lake) as (_, statements, answers),
    ):

        def write(statement: str) -> None:
            print(statement, file=statements)
            answers.readline()

        def delay_s(row: int) -> float:
            write(f"INSERT INTO events VALUES ({row}, 'row {row}')")
            committed = time.monotonic()
            next(line for line in news if "1 row inserted" in line)
            took_s = time.monotonic() - committed
            if options.vacuum_every and row > 0 and row % options.vacuum_every == 0:
                write("VACUUM events RETAIN 0.001 HOURS FORCE; VACUUM copied RETAIN 0.001 HOURS FORCE")
            return took_s

        next(line for line in news if "following" in line)
        rested = []
        for row in range(20):
            time.sleep(0.5 + random.random() / 5)
            rested.append(delay_s(-row))
        print(
            f"{table_format}, after a rest: {statistics.median(rested) * 1e3:.0f} ms, at most {max(rested) * 1e3:.0f}"
        )
        tenth = options.batches // 10
        for done in range(tenth, options.batches + 1, tenth):
            delays = [delay_s(row) for row in range(done - tenth, done)]
            print(
                f"  {done} batches: {resident_mb(pid):.0f} MB;"
                f" {statistics.median(delays) * 1e3:.0f} ms, at most {max(delays) * 1e3:.0f}",
                flush=True,
            )
    [[[rows]], [[files]]] = (
        lochan(lake).run(["SELECT count(*) FROM copied", "SELECT count(*) FROM copied.files"]).answers
    )
    if rows != len(rested) + 10 * tenth:
        sys.exit(f"the table has {rows} rows")
    print(f"  in {files} files")


def main() -> None:
    jobs = {"aggregate": aggregate, "following": following}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--formats", nargs="+", choices=MERGE_ON_READ, default=MERGE_ON_READ)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, default=10_000)
    parser.add_argument("--vacuum-every", type=int, default=200, help="batches; 0 for never")
    options = parser.parse_args()
    for job in options.jobs:
        for table_format in options.formats:
            with tempfile.TemporaryDirectory() as folder:
                jobs[job](Path(folder), table_format, options)


if __name__ == "__main__":
    main()
