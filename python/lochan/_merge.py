"""A MERGE, built a clause at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from lochan._frames import ArrowStream, require_stream
from lochan._names import column, expression, listed, quote
from lochan._native import parse_name
from lochan._parameters import Bindings, Params
from lochan.errors import NotFoundError, ProgrammingError

if TYPE_CHECKING:
    from lochan._table import Table

_SOURCE = "the source"


class Merge:
    """What `Table.merge` starts. Of the clauses for a row, the first whose `predicate` holds acts.

    In `updates`, each column of the table gets an expression in SQL; anything but text is a value. `*_all` matches
    the source's columns to the table's by name, except for `except_cols`.
    """

    def __init__(
        self,
        table: Table,
        source: ArrowStream | str,
        predicate: str,
        aliases: tuple[str, str],
        merges_schema: bool,
        params: Params,
    ) -> None:
        self._table = table
        self._data: dict[str, ArrowStream] = {}
        if isinstance(source, str):
            self._source = quote(*parse_name(source))
        else:
            require_stream(source)
            self._source, self._data = quote(_SOURCE), {_SOURCE: table._connection._shared(source)}
        self._source_alias, target_alias = map(quote, aliases)
        self._merges_schema = merges_schema
        self._bindings = Bindings.of(params)
        self._head = (
            f"MERGE {'WITH SCHEMA EVOLUTION ' if merges_schema else ''}INTO {table._name} AS {target_alias} "
            f"USING {self._source} AS {self._source_alias} ON {expression(predicate)}"
        )
        self._clauses: list[str] = []

    def when_matched_update(self, updates: Mapping[str, object], predicate: str | None = None) -> Merge:
        """Changes some columns of the rows that match."""
        return self._add("MATCHED", predicate, self._update(updates))

    def when_matched_update_all(self, predicate: str | None = None, except_cols: Iterable[str] | None = None) -> Merge:
        """Gives the rows that match the source's values."""
        action = self._update(self._all_but(except_cols)) if except_cols else "UPDATE SET *"
        return self._add("MATCHED", predicate, action)

    def when_matched_delete(self, predicate: str | None = None) -> Merge:
        """Deletes the rows that match."""
        return self._add("MATCHED", predicate, "DELETE")

    def when_not_matched_insert(self, updates: Mapping[str, object], predicate: str | None = None) -> Merge:
        """Inserts a row for each of the source's that matches none. Other columns get their defaults."""
        return self._add("NOT MATCHED", predicate, self._insert(updates))

    def when_not_matched_insert_all(
        self, predicate: str | None = None, except_cols: Iterable[str] | None = None
    ) -> Merge:
        """Inserts the source's rows that match none."""
        action = self._insert(self._all_but(except_cols)) if except_cols else "INSERT *"
        return self._add("NOT MATCHED", predicate, action)

    def when_not_matched_by_source_update(self, updates: Mapping[str, object], predicate: str | None = None) -> Merge:
        """Changes some columns of the table's rows that match none."""
        return self._add("NOT MATCHED BY SOURCE", predicate, self._update(updates))

    def when_not_matched_by_source_delete(self, predicate: str | None = None) -> Merge:
        """Deletes the table's rows that match none."""
        return self._add("NOT MATCHED BY SOURCE", predicate, "DELETE")

    def execute(self) -> dict[str, int]:
        """Runs it, as one commit. Returns `num_target_rows_inserted`, `..._updated` and `..._deleted`."""
        if not self._clauses:
            raise ProgrammingError("the merge has no clause", hint="add one, such as when_matched_update_all()")
        counts = self._table._change("\n".join([self._head, *self._clauses]), self._bindings, self._data)._reply.counts
        return {f"num_target_rows_{verb}": getattr(counts, verb, 0) for verb in ("inserted", "updated", "deleted")}

    def _add(self, rows: str, predicate: str | None, action: str) -> Merge:
        condition = "" if predicate is None else f" AND {expression(predicate)}"
        self._clauses.append(f"WHEN {rows}{condition} THEN {action}")
        return self

    def _assignments(self, updates: Mapping[str, object]) -> list[tuple[str, str]]:
        if not updates:
            raise ProgrammingError("the clause names no column")
        return assignments(updates, [*self._table._columns(), *self._new_columns()], self._bindings)

    def _update(self, updates: Mapping[str, object]) -> str:
        return "UPDATE SET " + ", ".join(f"{name} = {value}" for name, value in self._assignments(updates))

    def _insert(self, updates: Mapping[str, object]) -> str:
        names, values = zip(*self._assignments(updates), strict=True)
        return f"INSERT ({', '.join(names)}) VALUES ({', '.join(values)})"

    def _new_columns(self) -> list[str]:
        """With merge_schema, the source's."""
        if not self._merges_schema:
            return []
        query = f"SELECT name FROM (DESCRIBE {self._source})"
        return [row[0] for row in self._table._connection._run(query, Bindings(), self._data)]

    def _all_but(self, left_out: Iterable[str]) -> dict[str, object]:
        names = {name.lower(): name for name in self._new_columns() or self._table._columns()}
        for name in listed(left_out):
            if names.pop(name.lower(), None) is None and name.lower() not in map(str.lower, self._table._columns()):
                raise NotFoundError(f"except_cols names {name}, which is not a column of {self._table._label()}")
        return {name: f"{self._source_alias}.{quote(name)}" for name in names.values()}


def assignments(updates: Mapping[str, object], columns: list[str], bindings: Bindings) -> list[tuple[str, str]]:
    """Each column's name and its new value, in SQL."""
    return [
        (column(name, columns), expression(value) if isinstance(value, str) else bindings.add(value))
        for name, value in updates.items()
    ]
