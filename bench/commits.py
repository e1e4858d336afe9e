"""What one small commit to an Iceberg table costs, early and late in the table's life, beside PyIceberg.

The table gets one-row INSERTs. After each hundred, all but the last hundred snapshots expire, which is not timed.
A figure is the mean of the hundred commits around its number, so it includes one merge of manifests. PyIceberg then
appends to the same table, with its default settings, and its figure is the median of its commits.
"""

import argparse
import sqlite3  # noqa: F401  Loads the environment's C++ library before a wheel can load the system's older one.
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

from engines import lochan

WINDOW = 100
PEER_COMMITS = 11
EXPIRE = f"CALL system.expire_snapshots('t', now(), {WINDOW})"


def commit(lake: Path, first: int, last: int) -> list[float]:
    """Makes the commits with these numbers, and gives the time of each."""
    statements = []
    for number in range(first, last + 1):
        statements.append(f"INSERT INTO t VALUES ({number}, 'row {number}')")
        if number % WINDOW == 0:
            statements.append(EXPIRE)
    seconds = lochan(lake).run(statements).seconds
    return [taken for statement, taken in zip(statements, seconds, strict=True) if statement != EXPIRE]


def peer_commit_s(lake: Path) -> float:
    table = SqlCatalog("lochan", uri=f"sqlite:///{lake}/catalog.db").load_table("default.t")
    seconds = []
    for _ in range(PEER_COMMITS):
        start = time.perf_counter()
        table.append(pa.table({"id": [0], "note": ["peer"]}))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10_000, help="the number of the late commit")
    late = parser.parse_args().commits
    with tempfile.TemporaryDirectory() as folder:
        lake = Path(folder)
        lochan(lake).run(["CREATE TABLE t (id BIGINT, note STRING)"])
        done = 0
        means = []
        for number in (WINDOW, late):
            last = number + WINDOW // 2
            means.append(statistics.mean(commit(lake, done + 1, last)[-WINDOW:]))
            done = last
            print(f"commit {number}: Lochan {means[-1] * 1e3:.1f} ms, PyIceberg {peer_commit_s(lake) * 1e3:.1f} ms")
        print(f"late to early: {means[1] / means[0]:.2f}")
        if lochan(lake).run(["SELECT count(*) FROM t"]).answers != [[[done + 2 * PEER_COMMITS]]]:
            sys.exit("the table does not have one row for each commit")


if __name__ == "__main__":
    main()
