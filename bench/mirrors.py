"""What a mirror adds to the time of a small commit.

Two like tables, of which one has a mirror, take turns at one-row INSERTs in one process, so that both meet the same
machine. The figure is the mean, which counts checkpoints, merges of manifests and expiry.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from engines import lochan

PAIRS = [("iceberg", "delta"), ("delta", "iceberg")]


def mean_times_s(lake: Path, source: str, mirror: str, commits: int) -> tuple[float, float]:
    """Without the mirror, and with it."""
    tables = ["plain", "mirrored"]
    setup = [f"CREATE TABLE {table} (id BIGINT, note STRING) USING {source}" for table in tables]
    inserts = [f"INSERT INTO {table} VALUES ({row}, 'row {row}')" for row in range(commits) for table in tables]
    seconds = lochan(lake).run(inserts, [*setup, f"ALTER TABLE mirrored ADD FORMAT {mirror}"]).seconds
    if lochan(lake).run([f"SELECT count(*) FROM {mirror}.`{lake}/default/mirrored`"]).answers != [[[commits]]]:
        sys.exit("the mirror does not have one row for each commit")
    return statistics.mean(seconds[0::2]), statistics.mean(seconds[1::2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=200, help="to each table, in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    for source, mirror in PAIRS:
        rounds = []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as folder:
                rounds.append(mean_times_s(Path(folder), source, mirror, options.commits))
        plain, mirrored = (statistics.median(times) * 1e3 for times in zip(*rounds, strict=True))
        ratios = sorted(with_mirror / without for without, with_mirror in rounds)
        spread = f"{statistics.median(ratios):.2f} times as long ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"{source}: {plain:.1f} ms, and {mirrored:.1f} ms with a mirror in {mirror}: {spread}")


if __name__ == "__main__":
    main()
