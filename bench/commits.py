"""What one small commit to an Iceberg table costs, early and late in the table's life, beside PyIceberg.

A table gets one-row INSERTs. After each hundred, all but the last hundred snapshots expire, which is not timed.
A round times a hundred commits, and so one merge of manifests, on a new table and then on the old one. PyIceberg then
appends to those same tables, with its default settings.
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
CREATE = "CREATE TABLE t (id BIGINT, note STRING)"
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
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        old = Path(folder, "old")
        lochan(old).run([CREATE])
        done = options.commits - WINDOW // 2
        commit(old, 1, done)
        early, late = [], []
        for number in range(options.rounds):
            new = Path(folder, f"new{number}")
            lochan(new).run([CREATE])
            commit(new, 1, WINDOW // 2)
            early.append(statistics.mean(commit(new, WINDOW // 2 + 1, WINDOW // 2 + WINDOW)))
            late.append(statistics.mean(commit(old, done + 1, done + WINDOW)))
            done += WINDOW
        for number, lake, means in ((WINDOW, new, early), (options.commits, old, late)):
            ours = f"{statistics.median(means) * 1e3:.1f} ms ({min(means) * 1e3:.1f} to {max(means) * 1e3:.1f})"
            print(f"commit {number}: Lochan {ours}, PyIceberg {peer_commit_s(lake) * 1e3:.1f} ms")
        print(f"late to early: {statistics.median(late) / statistics.median(early):.2f}")
        if lochan(old).run(["SELECT count(*) FROM t"]).answers != [[[done + PEER_COMMITS]]]:
            sys.exit("the table does not have one row for each commit")


if __name__ == "__main__":
    main()
