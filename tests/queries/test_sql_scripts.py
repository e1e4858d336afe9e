"""Runs each tests/sql/*.test once for each table format, in an empty lake.

A script is a list of records with blank lines between them. Lines that start with # are comments. Each record is a
new process, so what it shows was stored, and USE or SET lasts to the end of its record. A record's SQL may be
several statements.

    statement ok                      The SQL succeeds.
    SQL

    statement error WORD "A PHRASE"   It fails, and the message holds each of these, in any letter case. The line
    SQL                               of SQL that a message quotes does not count.

    query [TYPES] [rowsort]           It gives these rows: in this order, or with `rowsort` in any. TYPES, such as
    SQL                               IT, has a letter for each column; only their number is checked.
    ----
    1 | two | NULL | (empty) | true | 1.50 | 2026-01-31T09:00:00Z | ["a", null] | {"city": "Vic"}

    let NAME                          Keeps the query's one value as ${NAME}.
    SQL

    version NAME NAMESPACE.TABLE      Keeps the table's newest version as ${NAME}.

    file PATH                         Writes the lines that follow to a file.
    LINES

    only FORMAT [FORMAT]: REASON      Above a record, runs it for those formats alone. As a record by itself, does
                                      so for all that follow.

Values are spelled as in `--format jsonl`, but for NULL and for strings outside lists and structs, which have no
quotes. ${using} is the format's USING clause, ${format} its name, and ${here} the folder that the script runs in.
The warehouse is ${dir}/lake, and ${dir} is that same folder or a place in an object store.
"""

import itertools
import json
import re
import shlex
from dataclasses import dataclass

import pytest

from conftest import ROOT

SCRIPTS = sorted((ROOT / "tests/sql").glob("*.test"))


@dataclass
class Record:
    line: int
    only: str | None
    lines: list[str]


class Number(str):
    """A JSON number, as it was spelled."""


def read_records(script):
    numbered = enumerate(script.read_text(encoding="utf-8").split("\n"), 1)
    uncommented = [(number, line) for number, line in numbered if not line.startswith("#")]
    rest_only = None
    for filled, group in itertools.groupby(uncommented, lambda entry: bool(entry[1].strip())):
        if not filled:
            continue
        numbers, lines = zip(*group, strict=True)
        only = re.fullmatch(r"only((?: iceberg| delta| hudi)+): .+", lines[0])
        if not only:
            yield Record(numbers[0], rest_only, list(lines))
        elif len(lines) > 1:
            yield Record(numbers[0], only[1], list(lines[1:]))
        else:
            rest_only = only[1]


def as_json(value):
    match value:
        case Number():
            return str(value)
        case list():
            return "[" + ", ".join(map(as_json, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{as_json(key)}: {as_json(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def as_cell(value):
    if value is None:
        return "NULL"
    return (value or "(empty)") if isinstance(value, str) else as_json(value)


def check_query(lake, options, body):
    divider = body.index("----")
    output = lake.run("sql", "--format", "jsonl", stdin="\n".join(body[:divider])).stdout
    rows = [json.loads(line, parse_int=Number, parse_float=Number).values() for line in output.split("\n") if line]
    for types in set(options) - {"rowsort"}:
        assert types.isupper(), f"unknown option {types}"
        assert all(len(row) == len(types) for row in rows), f"expected {len(types)} columns"
    arrange = sorted if "rowsort" in options else list
    assert arrange(" | ".join(map(as_cell, row)) for row in rows) == arrange(body[divider + 1 :])


def check_error(lake, words, sql):
    message = lake.fails(sql)
    unquoted = re.sub(r".*\n *\^ *$", "", message, flags=re.MULTILINE).lower()
    assert words, "name a word that the message must hold"
    assert [word for word in words if word.lower() not in unquoted] == [], message


def run_record(lake, record, variables):
    header, *body = (re.sub(r"\$\{(\w+)}", lambda name: str(variables[name[1]]), line) for line in record.lines)
    text = "\n".join(body)
    match shlex.split(header):
        case ["statement", "ok"]:
            lake.sql(text)
        case ["statement", "error", *words]:
            check_error(lake, words, text)
        case ["query", *options]:
            check_query(lake, options, body)
        case ["let", name]:
            variables[name] = lake.value(text)
        case ["version", name, table] if not body:
            variables[name] = lake.version(table)
        case ["file", path]:
            (lake.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (lake.folder / path).write_text(text + "\n", encoding="utf-8")
        case _:
            raise ValueError(f"not a record: {header}")


def run_script(lake, script, table_format, place):
    variables = {"using": f"USING {table_format.upper()}", "format": table_format, "dir": place, "here": lake.folder}
    for record in read_records(script):
        if record.only and table_format not in record.only:
            continue
        try:
            run_record(lake, record, variables)
        except Exception as error:
            error.add_note("\n".join([f"in {script.name}, line {record.line}:", *record.lines]))
            raise


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(lake, script, table_format):
    run_script(lake, script, table_format, lake.folder)
