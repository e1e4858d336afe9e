"""What a statement gives."""

from __future__ import annotations

import collections
import contextlib
import itertools
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from lochan._display import SHOWN_ROWS, Preview
from lochan._native import Reply, RowReader, Rows
from lochan._progress import Progress, Show, showing
from lochan.errors import Error, ProgrammingError

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row: TypeAlias = tuple[Any, ...]

# Python's values are made this many rows at a time, so that other threads and Ctrl-C get their turn.
_ROWS_AT_ONCE = 2048
# The types that Arrow holds as a decimal or as text.
_CONVERTERS: dict[str, Callable[[Any], object]] = {"HUGEINT": int, "UHUGEINT": int, "BIGNUM": int, "UUID": uuid.UUID}


class Result:
    """The rows of a query, or the report of another statement.

    Rows stream from the versions of the tables that the query found, whatever the connection does meanwhile. Up to
    64 MB of them can be read again and again, as can any that `to_arrow`, `to_pandas` or `to_polars` has read.
    """

    def __init__(self, reply: Reply, progress: Progress) -> None:
        self._reply = reply
        self._reader = Reader(reply.rows, progress)
        self._unread: Iterator[Row] | None = None
        self._making_iterator = threading.Lock()

    @property
    def columns(self) -> list[str]:
        """The names of the columns. There are none if the statement gives no rows."""
        return [column.name for column in self._reply.columns]

    @property
    def types(self) -> list[str]:
        """Their SQL types."""
        return [column.type for column in self._reply.columns]

    @property
    def rowcount(self) -> int:
        """How many rows the statement inserted, updated and deleted; -1 if it is not one that writes rows."""
        counts = self._reply.counts
        return -1 if counts is None else counts.inserted + counts.updated + counts.deleted

    @property
    def message(self) -> str:
        """What the statement did, in words: "inserted 3 rows into bronze.sales"."""
        return "\n".join(self._reply.outcomes)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows from the first on, for any library that reads Arrow streams. It keeps their types."""
        return self._rows().export()

    def to_reader(self) -> pyarrow.RecordBatchReader:
        """The rows a batch at a time, in little memory however many they are."""
        import pyarrow  # noqa: PLC0415

        return pyarrow.RecordBatchReader.from_stream(self)

    def to_arrow(self) -> pyarrow.Table:
        """All the rows, as a pyarrow table."""
        reader = self.to_reader()
        self._load()
        return reader.read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """All the rows, as a pandas frame. Integers stay integers, even beside a NULL."""
        import pandas  # noqa: PLC0415
        import pyarrow  # noqa: PLC0415

        table = self.to_arrow()
        for place, name in enumerate(self.types):
            if name == "HUGEINT":  # Any sum of integers is one.
                with contextlib.suppress(pyarrow.ArrowInvalid):
                    table = table.set_column(place, table.column_names[place], table[place].cast("int64"))
        frame: pandas.DataFrame = table.to_pandas()
        for place, column in enumerate(table.columns):
            if column.null_count and pyarrow.types.is_integer(column.type):
                nullable = pandas.api.types.pandas_dtype(str(column.type).replace("u", "U").replace("i", "I"))
                frame.isetitem(place, column.to_pandas(types_mapper={column.type: nullable}.get))
        return frame

    def to_polars(self) -> polars.DataFrame:
        """All the rows, as a Polars frame."""
        import polars  # noqa: PLC0415

        self._load()
        return polars.DataFrame(self)

    def __iter__(self) -> Iterator[Row]:
        """The rows that have not been fetched yet, as tuples."""
        with self._making_iterator:
            if self._unread is None:
                self._unread = _Tuples(self._reader, self.types, _ROWS_AT_ONCE)
            return self._unread

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        return next(iter(self), None)

    def fetchmany(self, size: int) -> list[Row]:
        """The next `size` rows, or as many as are left."""
        return list(itertools.islice(self, max(size, 0)))

    def fetchall(self) -> list[Row]:
        """The rows that are left."""
        return list(self)

    def close(self) -> None:
        """Stops the query and frees its rows, as dropping the result does."""
        self._reader.close()
        self._unread = None

    def __repr__(self) -> str:
        if self.columns == ["plan"] and self.types == ["VARCHAR"]:
            with contextlib.suppress(Error):
                return "\n".join(str(line) for (line,) in _Tuples(self._reader, self.types, _ROWS_AT_ONCE))
        preview = self._preview()
        return preview if isinstance(preview, str) else preview.text()

    def _repr_html_(self) -> str | None:
        preview = self._preview()
        return None if isinstance(preview, str) or self.columns == ["plan"] else preview.html()

    def _preview(self) -> Preview | str:
        if self._reply.rows is None:
            return self.message or "done"
        try:
            rows = list(itertools.islice(_Tuples(self._reader, self.types, SHOWN_ROWS + 1), SHOWN_ROWS + 1))
        except Error as error:
            return f"<lochan.Result: {error.what}>"
        return Preview(self.columns, self.types, rows)

    def _rows(self) -> Rows:
        return self._reader.rows()

    def _load(self) -> None:
        with self._reader.reading() as show:
            self._rows().load(show)


class Reader:
    """Knows whether a result is being read. It does not refer to the result, so dropping that ends the query."""

    def __init__(self, rows: Rows | None, progress: Progress) -> None:
        self._rows = rows
        self._progress = progress
        self._readers = 0

    def rows(self) -> Rows:
        if self._rows is None:
            raise ProgrammingError("the statement gives no rows", hint="see its message and rowcount")
        return self._rows

    @contextlib.contextmanager
    def reading(self) -> Iterator[Show]:
        self._readers += 1
        try:
            with showing(self._progress) as show:
                yield show
        finally:
            self._readers -= 1

    def interrupt(self) -> None:
        if self._readers:
            self.rows().cancel()

    def close(self) -> None:
        if self._rows is not None:
            self._rows.close()


class _Tuples(Iterator[Row]):
    """A result's rows from the first on. Unlike a generator, it does not take a failure for the end."""

    def __init__(self, source: Reader, types: list[str], rows_at_once: int) -> None:
        self._source = source
        self._reader = RowReader(source.rows())
        self._turn = threading.Lock()
        self._rows_at_once = rows_at_once
        self._converters = {place: _CONVERTERS[name] for place, name in enumerate(types) if name in _CONVERTERS}
        self._ready: collections.deque[Row] = collections.deque()

    def __next__(self) -> Row:
        with self._turn:
            if not self._ready:
                with self._source.reading() as show:
                    rows = self._reader.take(self._rows_at_once, show)
                self._ready.extend(map(self._convert, rows) if self._converters else rows)
            if not self._ready:
                raise StopIteration
            return self._ready.popleft()

    def _convert(self, row: Row) -> Row:
        values = list(row)
        for place, convert in self._converters.items():
            if values[place] is not None:
                values[place] = convert(values[place])
        return tuple(values)
