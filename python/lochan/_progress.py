"""Shows that long work goes on."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

Progress: TypeAlias = bool | Callable[[float | None], object] | None
Show: TypeAlias = Callable[[float], None] | None

_FIRST_DRAW_S = 1.0
_REDRAW_S = 0.2
_WIDTH = 30


class _Bar:
    """A line on standard error, which terminals and notebooks both redraw after a carriage return."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._next_draw = self._start + _FIRST_DRAW_S
        self._length = 0

    def draw(self, fraction: float) -> None:
        now = time.monotonic()
        if now < self._next_draw:
            return
        elapsed = now - self._start
        if fraction < 0:
            bar = f"[{' ' * (int(elapsed / _REDRAW_S) % (_WIDTH - 2)) + '<=>':<{_WIDTH}}]     "
        else:
            bar = f"[{'=' * int(min(fraction, 1) * _WIDTH):<{_WIDTH}}] {min(fraction, 1):4.0%}"
        line = f"{bar} {elapsed:.1f} s"
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
        self._next_draw, self._length = now + _REDRAW_S, len(line)

    def erase(self) -> None:
        if self._length:
            print(f"\r{' ' * self._length}\r", end="", file=sys.stderr, flush=True)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def showing(progress: Progress) -> Iterator[Show]:
    """Gives what the compiled code calls with a fraction, which is negative if it is unknown."""
    if callable(progress):

        def tell(fraction: float) -> None:
            progress(min(fraction, 1) if fraction >= 0 else None)

        yield tell
    elif progress or (progress is None and _is_watched()):
        bar = _Bar()
        try:
            yield bar.draw
        finally:
            bar.erase()
    else:
        yield None
