"""The first rows of a result, as text and as HTML."""

import html
import unicodedata
from collections.abc import Sequence

from lochan._dbapi import NUMBER

SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 100


class Preview:
    """Takes one row more than it shows, to know whether there are more."""

    def __init__(self, names: Sequence[str], types: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        self._names = [_cell(name) for name in names]
        self._types = [_cell(name) for name in types]
        self._is_number = [name == NUMBER for name in types]
        self._rows = [[_cell(value) for value in row] for row in rows[:SHOWN_ROWS]]
        self._count = f"{len(rows)} row{'' if len(rows) == 1 else 's'}"
        if len(rows) > SHOWN_ROWS:
            self._count = f"the first {SHOWN_ROWS} rows"

    def text(self) -> str:
        """Aligned columns."""
        widths = [max(map(_width, column)) for column in zip(self._names, *self._rows, strict=True)]

        def line(cells: Sequence[str]) -> str:
            gaps = [" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)]
            parts = zip(cells, gaps, self._is_number, strict=True)
            return " | ".join(gap + cell if is_number else cell + gap for cell, gap, is_number in parts).rstrip()

        rule = "-+-".join("-" * width for width in widths)
        return "\n".join([line(self._names), rule, *map(line, self._rows), f"({self._count})"])

    def html(self) -> str:
        """A table, in which every value is text."""

        def line(tag: str, cells: Sequence[str], style: str = "") -> str:
            sides = ["right" if is_number else "left" for is_number in self._is_number]
            parts = zip(cells, sides, strict=True)
            return "<tr>{}</tr>".format(
                "".join(f'<{tag} style="text-align:{side}{style}">{html.escape(cell)}</{tag}>' for cell, side in parts)
            )

        head = line("th", self._names) + line("th", self._types, ";font-weight:normal;opacity:0.6")
        body = "\n".join(line("td", row) for row in self._rows)
        # Notebooks would take the text between two dollar signs for a formula.
        table = f'<table class="tex2jax_ignore mathjax_ignore">\n<thead>{head}</thead>\n<tbody>{body}</tbody>\n</table>'
        return f"{table}\n<small>{self._count}</small>"


def _cell(value: object) -> str:
    text = "NULL" if value is None else str(value)
    if len(text) > _SHOWN_CHARACTERS:
        text = text[: _SHOWN_CHARACTERS - 1] + "…"
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
