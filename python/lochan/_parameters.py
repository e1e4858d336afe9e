"""Python's values as the parameters of a statement."""

import dataclasses
import datetime
import decimal
import numbers
import os
import sys
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from lochan._native import Kind, Parameter
from lochan.errors import DataError, LimitError, ProgrammingError

Params: TypeAlias = Sequence[object] | Mapping[str, object] | None

_MAX_DEPTH = 100
_MAX_DIGITS = 38


@dataclasses.dataclass
class Bindings:
    """The values for a statement's placeholders."""

    named: dict[str, Parameter] = dataclasses.field(default_factory=dict)
    positional: list[Parameter] = dataclasses.field(default_factory=list)

    @classmethod
    def of(cls, params: Params) -> "Bindings":
        """From what a user gave."""
        if params is None:
            return cls()
        if isinstance(params, Mapping):
            return cls(named={str(name): to_parameter(value) for name, value in params.items()})
        params = params.tolist() if hasattr(params, "dtype") and hasattr(params, "tolist") else params
        if isinstance(params, str | bytes) or not isinstance(params, Sequence):
            raise ProgrammingError(
                f"params must be a list, a tuple or a dict, but is a {type(params).__name__}",
                hint="put a single value in a list: [value]",
            )
        return cls(positional=[to_parameter(value) for value in params])

    def add(self, value: object) -> str:
        """Binds one more value, and returns its placeholder."""
        name = f"__lochan_{len(self.named)}"
        self.named[name] = to_parameter(value)
        return f" :{name}"


def to_parameter(value: object, depth: int = 0) -> Parameter:
    """Keeps the value's type. Raises for one that SQL has no type for."""
    if depth > _MAX_DEPTH:
        raise LimitError(f"a parameter is nested more than {_MAX_DEPTH} deep")
    value = _plain(value)
    if isinstance(value, list | tuple | set | frozenset | range):
        return Parameter.nested(Kind.LIST, [to_parameter(item, depth + 1) for item in value])
    if isinstance(value, Mapping):
        kind = Kind.STRUCT if value and all(isinstance(key, str) for key in value) else Kind.MAP
        return Parameter.nested(kind, [to_parameter(part, depth + 1) for entry in value.items() for part in entry])
    if isinstance(value, bytes | bytearray | memoryview):
        return Parameter.of(Kind.BYTES, bytes(value))
    kind, text = _spell(value)
    return Parameter.of(kind, text.encode(errors="surrogatepass"))


def _plain(value: Any) -> object:
    """The Python value that a scalar or a column of NumPy, pandas, Polars or pyarrow stands for."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        if value.dtype.kind in "mM":  # In nanoseconds, these would become integers.
            value = value.astype(f"{value.dtype.kind}8[us]")
        return value.tolist()
    for method in ("as_py", "to_pylist", "to_list"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return value


def _spell(value: object) -> tuple[Kind, str]:
    match value:
        case None:
            return Kind.NULL, ""
        case bool():
            return Kind.BOOLEAN, str(value)
        case str():
            return Kind.STRING, value
        case os.PathLike():
            return Kind.STRING, os.fsdecode(value)
        case numbers.Integral():
            return Kind.EXACT, _digits(decimal.Decimal(int(value)))
        case decimal.Decimal():
            return Kind.EXACT, _digits(value)
        case float():
            return Kind.DOUBLE, float.__repr__(value)
        case datetime.datetime() if value.utcoffset() is not None:
            return Kind.INSTANT, value.astimezone(datetime.timezone.utc).isoformat(" ")
        case datetime.datetime():
            return Kind.TIMESTAMP, value.isoformat(" ")
        case datetime.date():
            return Kind.DATE, value.isoformat()
        case datetime.time() if value.tzinfo is None:
            return Kind.TIME, value.isoformat()
        case datetime.timedelta():
            return Kind.INTERVAL, f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
        case uuid.UUID():
            return Kind.UUID, str(value)
    raise ProgrammingError(
        f"a {type(value).__name__} cannot be a parameter",
        hint="give None, a number, text, bytes, a date, a time with no zone, a UUID, a list or a dict",
    )


def _digits(number: decimal.Decimal) -> str:
    """SQL would take a longer number for a float."""
    _, digits, exponent = number.as_tuple()
    if not isinstance(exponent, int) or max(len(digits) + max(exponent, 0), -exponent) > _MAX_DIGITS:
        raise DataError(f"an exact number must be finite and have at most {_MAX_DIGITS} digits", hint="give a float")
    text = format(number, "f")
    return text.replace("0.", ".", 1) if -exponent == _MAX_DIGITS else text
