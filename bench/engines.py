"""Runs statements in a new process of Lochan or of a peer, and times all in the same way."""

import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOCHAN = Path(os.environ.get("LOCHAN", HERE.parent / "build/bin/lochan")).resolve()
# The engine reads its own clock between statements, so no pipe or scheduler comes into the times.
READ_CLOCK = "SELECT epoch_us(current_timestamp) AS clock_us"

type Rows = list[list[object]]


@dataclass(frozen=True)
class Run:
    process_s: float  # From its launch to its exit.
    peak_bytes: int
    answers: list[Rows]
    seconds: list[float]  # For each timed statement.


@dataclass(frozen=True)
class Engine:
    command: Sequence[str | Path]
    parse_float: Callable[[str], object] = float
    environment: Mapping[str, str] = field(default_factory=dict)

    def run(self, statements: Sequence[str], setup: Sequence[str] = ()) -> Run:
        """Gives each statement's time and answer."""
        return self.launch([*setup, READ_CLOCK, *(text for one in statements for text in (one, READ_CLOCK))])

    def launch(self, script: Sequence[str]) -> Run:
        """Without readings of the clock in the script, all its rows make one answer."""
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report")
            done = subprocess.run(
                [sys.executable, "-S", HERE / "stopwatch.py", report, *self.command],
                input=";\n".join(script),
                capture_output=True,
                text=True,
                cwd=scratch,
                env=os.environ | self.environment,
                check=False,
            )
            if done.returncode != 0:
                sys.exit(f"{self.command} ended with status {done.returncode}:\n{done.stderr[-4000:]}")
            began, ended, peak_bytes = map(float, report.read_text().split())
        clocks: list[float] = []
        answers: list[Rows] = [[]]
        for line in done.stdout.splitlines():
            record = json.loads(line, parse_float=self.parse_float)
            if "clock_us" in record:
                clocks.append(record["clock_us"] / 1e6)
                answers.append([])
            else:
                answers[-1].append(list(record.values()))
        seconds = [end - start for start, end in itertools.pairwise(clocks)]
        return Run(ended - began, int(peak_bytes), answers[1:-1] if clocks else answers, seconds)


def lochan(lake: Path, environment: Mapping[str, str] | None = None) -> Engine:
    command = [LOCHAN, "--lake", lake, "--catalog", lake / "catalog.db", "sql", "--format", "jsonl"]
    return Engine(list(map(str, command)), Decimal, environment or {})


def duckdb(*extensions: str) -> Engine:
    return Engine([os.environ["DUCKDB_PYTHON"], HERE / "peers/duckdb_peer.py", *extensions])


def spark(python: str | Path, table_format: str, lake: Path) -> Engine:
    """Its tables lie where Lochan's would."""
    return Engine([python, HERE / "peers/spark_peer.py", table_format], environment={"WAREHOUSE": str(lake)})


DELTA_RS = Engine([sys.executable, HERE / "peers/delta_rs_peer.py"])
PYICEBERG = Engine([sys.executable, HERE / "peers/pyiceberg_peer.py"])


def call(function: str, *arguments: object) -> str:
    """A statement for a peer that has no SQL: see peers/calls.py."""
    return json.dumps([function, *arguments], default=str)


def quote(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def same_value(one: object, other: object) -> bool:
    """Exact, except for floating point, where the order of a parallel sum shows."""
    if isinstance(one, float | Decimal) and isinstance(other, int | float | Decimal):
        return math.isclose(one, other, rel_tol=1e-9)
    return str(one) == str(other)


def same_answer(one: Rows, other: Rows) -> bool:
    """Rows that tie under ORDER BY may come in either order."""
    one, other = (sorted(rows, key=lambda row: list(map(str, row))) for rows in (one, other))
    return len(one) == len(other) and all(
        len(a) == len(b) and all(map(same_value, a, b)) for a, b in zip(one, other, strict=True)
    )
