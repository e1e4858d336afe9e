"""The share of files that a filter skips after ZORDER BY, beside delta-rs on a copy of the same Delta table.

The table has four columns of uniform numbers, and is cut into about a hundred files.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from engines import DELTA_RS, Engine, call, lochan, quote
from tables import copy_table

COLUMNS = list("abcd")
UNIFORM = ", ".join(f"(hash(i::STRING || '{name}') % 1000000000)::INT AS {name}" for name in COLUMNS)
FILES = 100


def number(engine: Engine, query: str) -> float:
    [[[value]]] = engine.launch([query]).answers
    return float(str(value))


def skipped(engine: Engine, table: str, column: str) -> float:
    """The share of files whose bounds rule out the value of a row."""
    bounds = f"readable_metrics.{column}"
    return number(
        engine,
        f"""SELECT 1 - avg((v BETWEEN {bounds}.lower_bound AND {bounds}.upper_bound)::INT)
            FROM (SELECT {column} AS v FROM {table} USING SAMPLE 2000 ROWS), {table}.files""",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        lake, copy = Path(scratch, "lake"), Path(scratch, "copy")
        ours = lochan(lake)
        ours.launch([f"CREATE TABLE t USING DELTA AS SELECT {UNIFORM} FROM range({rows}) r(i)"])
        target = round(number(ours, "SELECT sum(file_size_in_bytes) FROM t.files") / FILES)
        content = "SELECT count(*), sum(hash(x)) FROM {} AS x"
        before = ours.launch([content.format("t")]).answers
        DELTA_RS.run([call("optimize", copy_table(lake / "default/t", copy), target, COLUMNS)])
        ours.launch(
            [
                f"CREATE TABLE peer USING DELTA LOCATION {quote(copy)}",
                f"ALTER TABLE t SET TBLPROPERTIES (delta.targetFileSize = {target})",
                f"OPTIMIZE t ZORDER BY ({', '.join(COLUMNS)})",
            ]
        )
        for name, table in (("Lochan", "t"), ("delta-rs", "peer")):
            if ours.launch([content.format(table)]).answers != before:
                sys.exit(f"{name} changed the rows")
            files = number(ours, f"SELECT count(*) FROM {table}.files")
            shares = [skipped(ours, table, column) for column in COLUMNS]
            print(
                f"{name}: {files:.0f} files; skips {min(shares):.1%} at worst, {statistics.mean(shares):.1%} on average"
            )


if __name__ == "__main__":
    main()
