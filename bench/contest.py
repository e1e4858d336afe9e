"""One job, done by several engines in turn, whose answers must be equal."""

import os
import statistics
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from engines import Rows, Run, same_answer
from tpch import generate

OURS = "Lochan"
FORMATS = ("iceberg", "delta", "hudi")
# A peer that takes longer is timed once.
PATIENCE_S = 60


@dataclass(frozen=True)
class Setting:
    size: float  # 1 for the size that a job's title gives.
    rounds: int
    formats: Sequence[str]
    peers: Sequence[str]
    cache: Path
    folder: Path  # Empty, and for this job alone.
    stack: ExitStack  # Closed after the job.

    @cached_property
    def tpch(self) -> Path:
        return generate(self.size, self.cache)


@dataclass(frozen=True)
class Trial:
    seconds: float
    peak_bytes: int | None
    answers: Callable[[], list[Rows]]  # Asked before the next trial starts.


def whole(run: Run, answers: Callable[[], list[Rows]] | None = None) -> Trial:
    """Lochan's time is that of its whole process."""
    return Trial(run.process_s, run.peak_bytes, answers or (lambda: run.answers))


def inside(run: Run, answers: Callable[[], list[Rows]] | None = None) -> Trial:
    """A peer's time leaves out its start and its imports."""
    return Trial(sum(run.seconds), run.peak_bytes, answers or (lambda: run.answers))


@dataclass(frozen=True)
class Entry:
    engine: str
    table_format: str
    trial: Callable[[], Trial]
    repeats_itself: bool = False  # Its one trial gives a median.


@dataclass(frozen=True)
class Target:
    """Against the best of the peers with these engines and formats, or with any."""

    speed: float | Mapping[str, float]  # Times as fast, perhaps for each format.
    engines: Sequence[str] = ()
    peer_format: str | None = None  # "same" for that of Lochan's table, if a peer has it.
    memory: float | None = None  # The share of the peer's peak.


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    entries: Callable[[Setting], Iterable[Entry]]
    targets: Sequence[Target]
    is_quick: bool = False  # Then it gets five times the rounds.


@dataclass
class Figure:
    engine: str
    table_format: str
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int | None = None

    @property
    def median_s(self) -> float:
        return statistics.median(self.seconds)


def hold(job: Job, setting: Setting) -> list[Figure]:
    entries = [
        entry
        for entry in job.entries(setting)
        if (entry.table_format in setting.formats if entry.engine == OURS else entry.engine in setting.peers)
    ]
    figures = [Figure(entry.engine, entry.table_format) for entry in entries]
    expected: list[Rows] = []
    for _ in range(setting.rounds * (5 if job.is_quick else 1)):
        for entry, figure in zip(entries, figures, strict=True):
            if figure.seconds and (entry.repeats_itself or (entry.engine != OURS and figure.median_s > PATIENCE_S)):
                continue
            os.sync()  # Nobody pays for writing out what came before.
            trial = entry.trial()
            if not figure.seconds:
                answers = trial.answers()
                expected = expected or answers
                if not any(answers) or len(answers) != len(expected) or not all(map(same_answer, answers, expected)):
                    sys.exit(f"{job.name}: {entry.engine} on {entry.table_format} gave {answers}, not {expected}")
            figure.seconds.append(trial.seconds)
            figure.peak_bytes = trial.peak_bytes and max(trial.peak_bytes, figure.peak_bytes or 0)
    return figures
