"""The constants, type objects and constructors that DB-API 2.0 asks of a module."""

import datetime
import re

apilevel = "2.0"
threadsafety = 2  # Threads may share a connection, but not a cursor.
paramstyle = "qmark"  # :name works too.


class _TypeGroup:
    """Equals the name of each type in the group, as `Cursor.description` gives it."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and self._pattern.fullmatch(other) is not None)

    def __hash__(self) -> int:
        return hash(self._pattern)


STRING = _TypeGroup(r"VARCHAR|JSON|VARIANT|UUID|ENUM\(.*\)")
BINARY = _TypeGroup(r"BLOB")
NUMBER = _TypeGroup(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(.*\)")
DATETIME = _TypeGroup(r"DATE|TIME[\w ]*")
ROWID = _TypeGroup(r"(?!)")

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes


def TimestampFromTicks(ticks: float) -> datetime.datetime:  # noqa: N802
    """The local time at these seconds since 1970."""
    return datetime.datetime.fromtimestamp(ticks)


def DateFromTicks(ticks: float) -> datetime.date:  # noqa: N802
    """The local date at these seconds since 1970."""
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802
    """The local time of day at these seconds since 1970."""
    return TimestampFromTicks(ticks).time()
