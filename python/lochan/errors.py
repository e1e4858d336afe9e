"""The exceptions of DB-API 2.0, and under them one for each kind of failure that a program may want to handle."""


class Warning(UserWarning):
    """A statement succeeded, but there is something that you should know. It is issued with `warnings.warn`."""


class Error(Exception):
    """Any failure of Lochan's. It says `what` went wrong and, if it can, `where`, with a `hint` at what to do."""

    def __init__(self, what: str, where: str = "", hint: str = "") -> None:
        super().__init__(what, where, hint)
        self.what = what
        self.where = where
        self.hint = hint

    def __str__(self) -> str:
        return self.what + (self.where and f"\n  at {self.where}") + (self.hint and f"\n  hint: {self.hint}")


class InterfaceError(Error):
    """A connection or cursor was used after it was closed, or in a forked process."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """A value does not fit its column or its type."""


class IntegrityError(DatabaseError):
    """A row breaks a constraint, such as NOT NULL or CHECK."""


class InternalError(DatabaseError):
    """A bug in Lochan."""


class NotSupportedError(DatabaseError):
    """A feature that the table's format, or Lochan, lacks."""


class CorruptionError(DatabaseError):
    """Stored metadata or data is damaged."""


class ProgrammingError(DatabaseError):
    """The request makes no sense for this table or data."""


class SqlSyntaxError(ProgrammingError):
    """The text is not a statement."""


class NotFoundError(ProgrammingError):
    """There is no such table, schema, version or file."""


class AlreadyExistsError(ProgrammingError):
    """The name or the place is taken."""


class ReadOnlyError(ProgrammingError):
    """A write to something that may only be read."""


class DeniedError(ProgrammingError):
    """The user lacks a grant."""


class OperationalError(DatabaseError):
    """The request was sound, but could not be carried out."""


class StorageError(OperationalError):
    """The disk, the object store or a stream of rows failed. Nothing was changed."""


class BusyError(OperationalError):
    """The catalog or the store did not answer in time. Nothing was changed, and it is worth retrying."""


class ConflictError(OperationalError):
    """Another writer changed what this one read. Nothing was changed, and it is worth retrying."""


class CommitUnknownError(OperationalError):
    """A write may or may not have landed. Look at the table's history before running it again."""


class LimitError(OperationalError):
    """A stated limit of size, nesting or memory was passed."""


class CancelledError(OperationalError):
    """`Connection.interrupt` stopped the statement, which committed nothing."""
