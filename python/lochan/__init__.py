"""Lochan: ACID tables in Apache Iceberg, Delta Lake or Apache Hudi format, with one SQL dialect.

import lochan

lake = lochan.connect("lake")
lake.write("bronze.orders", frame, using="delta")
lake.sql("SELECT * FROM bronze.orders WHERE quantity > ?", [1]).to_pandas()
lake.table("bronze.orders").delete("quantity = 0")
"""

from lochan._connection import Connection, connect
from lochan._cursor import Cursor
from lochan._dbapi import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
    apilevel,
    paramstyle,
    threadsafety,
)
from lochan._frames import ArrowStream
from lochan._merge import Merge
from lochan._native import VERSION as _VERSION
from lochan._result import Result
from lochan._table import Table
from lochan.errors import (
    AlreadyExistsError,
    BusyError,
    CancelledError,
    CommitUnknownError,
    ConflictError,
    CorruptionError,
    DatabaseError,
    DataError,
    DeniedError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    LimitError,
    NotFoundError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    ReadOnlyError,
    SqlSyntaxError,
    StorageError,
)
from lochan.errors import Warning as Warning  # Not in __all__, where it would hide the built-in class.

__version__: str = _VERSION

__all__ = [
    "BINARY", "DATETIME", "NUMBER", "ROWID", "STRING", "AlreadyExistsError", "ArrowStream", "Binary", "BusyError",
    "CancelledError", "CommitUnknownError", "ConflictError", "Connection", "CorruptionError", "Cursor", "DataError",
    "DatabaseError", "Date", "DateFromTicks", "DeniedError", "Error", "IntegrityError", "InterfaceError",
    "InternalError", "LimitError", "Merge", "NotFoundError", "NotSupportedError", "OperationalError",
    "ProgrammingError", "ReadOnlyError", "Result", "SqlSyntaxError", "StorageError", "Table", "Time", "TimeFromTicks",
    "Timestamp", "TimestampFromTicks", "apilevel", "connect", "paramstyle", "threadsafety",
]  # fmt: skip
