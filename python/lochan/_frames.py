"""Data frames, and whatever else has the Arrow stream interface, as rows that a statement can read."""

import re
import sys
import types
import weakref
from collections.abc import Sized
from typing import Any, Protocol

from lochan._native import Rows
from lochan.errors import DataError, Error, ProgrammingError


class ArrowStream(Protocol):
    """Has the Arrow stream interface, as the tables and frames of pyarrow, pandas, Polars and DuckDB do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Opened:
    """Data that has been opened already."""

    def __init__(self, rows: Rows) -> None:
        self._opened = rows

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self._opened.export()

    def _rows(self) -> Rows:
        return self._opened


# A reader gives its rows once, and after that would look empty, so each is opened only once.
_readers: "weakref.WeakKeyDictionary[object, Rows]" = weakref.WeakKeyDictionary()


def is_stream(data: object) -> bool:
    """Whether it is an ArrowStream."""
    return hasattr(type(data), "__arrow_c_stream__")


def require_stream(data: object) -> None:
    """Raises unless it is an ArrowStream."""
    if not is_stream(data):
        raise ProgrammingError(
            f"a {type(data).__name__} lacks the Arrow stream interface",
            hint="give a data frame, such as pyarrow.table(columns) or the collect() of a lazy frame",
        )


def open_rows(data: ArrowStream) -> Rows:
    """Data that knows its length is in memory already, so all of it is kept, to be read as often as need be."""
    is_reader = hasattr(data, "read_next_batch") and type(data).__weakrefoffset__ != 0
    if is_reader and data in _readers:
        return _readers[data]
    try:
        rows = Rows.from_stream(_without_row_numbers(data).__arrow_c_stream__())
    except (Error, ImportError):
        raise
    except Exception as error:
        raise DataError(f"the {type(data).__name__} cannot be turned into Arrow: {error}") from error
    if is_reader:
        _readers[data] = rows
    elif _is_in_memory(data):
        rows.load(None)
    return rows


def _is_in_memory(data: object) -> bool:
    """DuckDB's relations have a length too, but run their query to learn it."""
    return isinstance(data, Sized) and "duckdb" not in type(data).__module__


def _without_row_numbers(data: ArrowStream) -> ArrowStream:
    """A pandas index becomes columns only if it has a name. Filtering a frame leaves one that has none."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, pandas.DataFrame):
        return data
    import pyarrow  # noqa: PLC0415

    table: ArrowStream = pyarrow.Table.from_pandas(data, preserve_index=any(data.index.names))
    return table


def caller() -> tuple[types.FrameType, int]:
    """The frame that called into this package, and its stack level from the function that asks."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return frame, level


def variables_in(script: str) -> dict[str, ArrowStream]:
    """The caller's variables that have the interface and whose names are among the script's words."""
    frame, _ = caller()
    scope = frame.f_locals
    words = dict.fromkeys(re.findall(r"[^\W\d]\w*", script))
    values = {word: scope[word] if word in scope else frame.f_globals.get(word) for word in words}
    return {name: value for name, value in values.items() if value is not None and is_stream(value)}
