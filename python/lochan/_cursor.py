"""The cursor of DB-API 2.0."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from lochan._parameters import Bindings, Params
from lochan._result import Result, Row
from lochan.errors import InterfaceError, ProgrammingError

if TYPE_CHECKING:
    from lochan._connection import Connection

# An INSERT of one row that is placeholders alone. Its head has no placeholder, string or comment.
_MARK = r"\s*(?:\?|:\w+)\s*"
_PLAIN_INSERT = re.compile(
    rf"(\s*INSERT\s+INTO\s[^?:';/-]+?\bVALUES)\s*\(({_MARK}(?:,{_MARK})*)\)[\s;]*", re.IGNORECASE
)
_ROWS_AT_ONCE = 10_000


class Cursor:
    """Runs statements, and fetches the rows of the last. One thread at a time."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self._result: Result | None = None
        self._is_closed = False

    @property
    def description(self) -> list[tuple[str, str, None, None, None, None, None]] | None:
        """The name and the SQL type of each column; None if the last statement gave no rows."""
        if self._result is None or not self._result.columns:
            return None
        columns = zip(self._result.columns, self._result.types, strict=True)
        return [(name, type_name, None, None, None, None, None) for name, type_name in columns]

    def execute(self, operation: str, parameters: Params = None) -> Cursor:
        """Runs SQL, as `Connection.sql` does."""
        self._reset()
        self._result = self.connection.sql(operation, parameters)
        self.rowcount = self._result.rowcount
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Params]) -> Cursor:
        """Runs a statement for each set of values, in one transaction, so that they make one commit or none."""
        self._reset()
        with self.connection._atomically():
            counts = [
                self.connection._run(text, bindings).rowcount
                for text, bindings in _statements(operation, iter(seq_of_parameters))
            ]
        self.rowcount = -1 if -1 in counts else sum(counts)
        return self

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        return self._last().fetchone()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """The next `size` rows, or else `arraysize`, or as many as are left."""
        return self._last().fetchmany(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        """The rows that are left."""
        return self._last().fetchall()

    def __iter__(self) -> Iterator[Row]:
        return iter(self._last())

    def __next__(self) -> Row:
        return next(iter(self))

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as DB-API 2.0 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as DB-API 2.0 allows."""

    def close(self) -> None:
        """Frees the rows. The cursor can no longer be used."""
        self._drop_result()
        self._is_closed = True

    def __enter__(self) -> Cursor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._is_closed:
            raise InterfaceError("the cursor is closed")
        self.connection._open_session()

    def _drop_result(self) -> None:
        self._result, self.rowcount = None, -1

    def _reset(self) -> None:
        self._check_open()
        self._drop_result()

    def _last(self) -> Result:
        self._check_open()
        if self._result is None:
            raise ProgrammingError("there are no rows to fetch", hint="execute a query first")
        return self._result


def _statements(operation: str, rows: Iterator[Params]) -> Iterator[tuple[str, Bindings]]:
    """Each statement writes a file, so a plain INSERT takes many rows at once."""
    insert = _PLAIN_INSERT.fullmatch(operation)
    if insert is None:
        yield from ((operation, Bindings.of(row)) for row in rows)
        return
    marks = [mark.strip() for mark in insert[2].split(",")]
    one_row = f"({', '.join('?' * len(marks))})"
    while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        values = [value for row in some for value in _in_order(marks, row).positional]
        yield f"{insert[1]} {', '.join([one_row] * len(some))}", Bindings(positional=values)


def _in_order(marks: list[str], row: Params) -> Bindings:
    if isinstance(row, Mapping):
        bindings = Bindings.of([row[mark[1:]] for mark in marks if mark[1:] in row])
    else:
        bindings = Bindings.of(row if set(marks) == {"?"} else None)
    if len(bindings.positional) != len(marks):
        raise ProgrammingError(f"a row of values does not match the placeholders ({', '.join(marks)})")
    return bindings
