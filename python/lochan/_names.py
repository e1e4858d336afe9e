"""Users' names and paths, as they stand in SQL."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from lochan._native import parse_name, stays_in_brackets
from lochan.errors import NotSupportedError, ProgrammingError, SqlSyntaxError

NameOrPath: TypeAlias = str | os.PathLike[str]

# A folder that can be read in several formats opens in the first of them.
FORMATS = ("hudi", "delta", "iceberg")


def quote(*parts: str) -> str:
    """The name with these parts."""
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def quote_all(names: str | Iterable[str]) -> str:
    """A list of columns."""
    return ", ".join(map(quote, listed(names)))


def listed(names: str | Iterable[str]) -> list[str]:
    """One name stands for a list of one."""
    return [names] if isinstance(names, str) else list(names)


def format_name(using: str) -> str:
    """In lower case. Raises unless it is a table format."""
    if using.lower() not in FORMATS:
        raise NotSupportedError(f"{using!r} is not a table format", hint="use 'iceberg', 'delta' or 'hudi'")
    return using.lower()


def location_of(target: NameOrPath) -> str | None:
    """The full location if it is a path, which is a `Path` or has a slash outside quotes."""
    text = os.fspath(target)
    if isinstance(target, str) and ("/" not in text or text.endswith(("`", '"'))):
        return None
    return text if "://" in text else os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111


def refuse_if_folder(name: NameOrPath) -> None:
    """For a name that no table has. Other libraries would take it for a path."""
    if any(Path(name, marker).is_dir() for marker in ("_delta_log", ".hoodie")):
        raise ProgrammingError(
            f"no table is named {name}, but the folder ./{name} holds one",
            hint=f"write './{name}' for that folder, or give the name its schema",
        )


def parts_of(name: str, schema: str) -> list[str]:
    """Those of a table's name, with `schema` if it has none."""
    parts = parse_name(name)
    return [schema, *parts] if len(parts) == 1 else parts


def column(name: str, columns: Iterable[str]) -> str:
    """One of `columns` by its very name, or else a dotted name, such as a struct's field."""
    return quote(name) if name.lower() in map(str.lower, columns) else quote(*parse_name(name))


def expression(text: str) -> str:
    """The caller's SQL, as one operand even if it ends with a comment."""
    if not isinstance(text, str):
        raise ProgrammingError(
            f"a predicate is a condition in SQL, but this is of type {type(text).__name__}",
            hint="write it as text, with params for its values: 'day = ?'",
        )
    if not stays_in_brackets(text):
        raise SqlSyntaxError("the expression closes a bracket that it did not open")
    return f"({text}\n)"
