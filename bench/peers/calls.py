"""Serves the script that engines.py puts on standard input, for a peer that has functions in place of SQL."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any


def serve(*functions: Callable[..., list[dict[str, Any]] | None]) -> None:
    """A statement is a JSON list: the name of a function, then its arguments. A function may give rows."""
    by_name = {function.__name__: function for function in functions}
    for statement in sys.stdin.read().split(";\n"):
        if "clock_us" in statement:
            print(json.dumps({"clock_us": time.time_ns() // 1000}))
            continue
        name, *arguments = json.loads(statement)
        for row in by_name[name](*arguments) or []:
            print(json.dumps(row, default=str))
