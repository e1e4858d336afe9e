"""Runs statements in a new process of Lochan or of DuckDB, and times both in the same way."""

import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOCHAN = Path(os.environ.get("LOCHAN", HERE.parent / "build/bin/lochan")).resolve()
# The engine reads its own clock between statements, so no pipe or scheduler comes into the times.
READ_CLOCK = "SELECT epoch_us(current_timestamp) AS clock_us"

type Rows = list[list[object]]


@dataclass(frozen=True)
class Run:
    start_up_s: float  # From launching the process until it is ready for the first timed statement.
    seconds: list[float]  # For each timed statement.
    answers: list[Rows]
    peak_bytes: int


@dataclass(frozen=True)
class Engine:
    command: Sequence[str | Path]
    parse_float: Callable[[str], object]

    def run(self, statements: Sequence[str], setup: Sequence[str] = ()) -> Run:
        script = [*setup, READ_CLOCK, *(text for statement in statements for text in (statement, READ_CLOCK))]
        launched = time.time()
        output, peak_bytes = self._launch(";\n".join(script))
        clocks: list[float] = []
        answers: list[Rows] = []
        for line in output.splitlines():
            record = json.loads(line, parse_float=self.parse_float)
            if "clock_us" in record:
                clocks.append(record["clock_us"] / 1e6)
                answers.append([])
            else:
                answers[-1].append(list(record.values()))
        seconds = [end - start for start, end in itertools.pairwise(clocks)]
        return Run(clocks[0] - launched, seconds, answers[:-1], peak_bytes)

    def _launch(self, script: str) -> tuple[bytes, int]:
        with tempfile.TemporaryDirectory() as scratch:
            source, output, errors = (Path(scratch, name) for name in ("script", "output", "errors"))
            source.write_text(script, encoding="utf-8")
            with source.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
                process = subprocess.Popen(self.command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=scratch)
            _, status, usage = os.wait4(process.pid, 0)  # Unlike Popen.wait, it reports the memory used.
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                sys.exit(f"{self.command[0]} ended with status {process.returncode}:\n{errors.read_text()}")
            return output.read_bytes(), usage.ru_maxrss * 1024


DUCKDB = Engine([sys.executable, HERE / "duckdb_peer.py"], float)


def lochan(lake: Path) -> Engine:
    return Engine([LOCHAN, "--lake", lake, "--catalog", lake / "catalog.db", "sql", "--format", "jsonl"], Decimal)


def same_value(ours: object, theirs: object) -> bool:
    """Exact, except for floating point, where the order of a parallel sum shows."""
    if isinstance(theirs, float):
        return isinstance(ours, int | Decimal) and math.isclose(ours, theirs, rel_tol=1e-9)
    return str(ours) == str(theirs)


def same_answer(ours: Rows, theirs: Rows) -> bool:
    """Rows that tie under ORDER BY may come in either order."""
    ours, theirs = (sorted(rows, key=lambda row: list(map(str, row))) for rows in (ours, theirs))
    return len(ours) == len(theirs) and all(
        len(a) == len(b) and all(map(same_value, a, b)) for a, b in zip(ours, theirs, strict=True)
    )
