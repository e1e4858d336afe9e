"""The output that the tutorial shows, and the messages that the page on errors quotes, are what the program prints."""

import re
import subprocess
import sys

import pytest

from conftest import PROGRAM, ROOT, TIMEOUT_S

TUTORIAL = (ROOT / "docs/tutorial.md").read_text("utf-8")
ERRORS = (ROOT / "docs/errors.md").read_text("utf-8")
INTERPRETERS = {
    "sh": ["bash", "-e"],
    "sql": [PROGRAM, "sql"],
    # sqlite3 comes first for the reason that conftest gives.
    "python": [sys.executable, "-c", "import sqlite3, sys; exec(sys.stdin.read())"],
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def run(lake, language, code):
    """The exit status, and all that a terminal would show."""
    done = subprocess.run(
        INTERPRETERS[language],
        input=code,
        cwd=lake.folder,
        env=lake.env | {"PATH": f"{PROGRAM.parent}:{lake.env['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    return done.returncode, done.stdout


def test_the_tutorial_works_in_an_empty_folder_and_shows_true_output(lake):
    """A text block is the output of the block before it."""
    output, compared = None, 0
    for language, block in blocks(TUTORIAL):
        if language == "text":
            assert block == output
            compared += 1
        else:
            status, output = run(lake, language, block)
            assert status == 0, f"{block}\n{output}"
    assert compared > 0


def test_the_shape_of_a_message(lake):
    [transcript] = [block for language, block in blocks(ERRORS) if language == "text"]
    command, shown = transcript.removeprefix("$ ").split("\n", 1)
    lake.sql("CREATE TABLE orders (id INT)")
    assert run(lake, "sh", command) == (1, shown)


def load(rows, table="orders"):
    return f"printf '{rows}' > orders.csv; lochan ingest orders.csv --into {table}\n"


BREACH = """echo '{apiVersion: v3.1.0, kind: DataContract, id: orders, version: 1.0.0, status: active,
    schema: [{name: orders, properties: [{name: id, unique: true}]}]}' > orders.yaml
lochan --lake other sql -c "CREATE TABLE orders (id INT); ALTER TABLE orders SET CONTRACT 'orders.yaml';
                            INSERT INTO orders VALUES (1), (1)"
"""
# What causes each message of a section, in the page's order. They share a lake.
CAUSES = {
    "Names": [
        ("sql", "SELECT * FROM ordrs"),
        ("sql", "CREATE TABLE silver.orders (id INT)"),
        ("sql", 'SELECT * FROM orders WHERE id = "tea"'),
        ("sql", "SELECT * FROM spark_catalog.default.orders"),
        ("sql", "SET spark.sql.shuffle.partitions = 8"),
    ],
    "Loads": [
        ("sh", load(r"id,day,units\n2,03/02/2026,1\n")),
        ("sh", load(r"city\nL\xe9on\n", table="cities")),
        ("sh", load(r"id,day,units\n2,2026-02-01,1\n3,2026-02-01\n")),
        ("sh", load(r"id,units,note\n2,1,x\n")),
        ("sh", load(r"id,units\n2,1\n") + load(r"id,units\n2,1\n3,1\n")),
    ],
    "Writes": [
        ("sql", "INSERT INTO orders VALUES (2)"),
        ("sql", "INSERT INTO orders VALUES (2, '03/02/2026', 1)"),
        ("sql", "INSERT INTO orders (units) VALUES (1)"),
        ("sql", "INSERT INTO orders (id) VALUES (2)"),
        ("sh", BREACH),
        ("sql", "MERGE INTO orders o USING (VALUES (1), (1)) s(id) ON o.id = s.id WHEN MATCHED THEN UPDATE SET id = 2"),
        ("sql", "ALTER TABLE orders RENAME COLUMN day TO sold_on"),
        ("sql", "CREATE TABLE other AS SELECT 1 AS id; DELETE FROM iceberg.`lake/default/other`"),
        ("sql", "BEGIN; DELETE FROM orders; DELETE FROM other"),
        ("sql", "BEGIN; DELETE FROM orders"),
    ],
    "History and files": [
        ("sql", "SELECT * FROM orders VERSION AS OF 9"),
        ("sql", "VACUUM orders RETAIN 0 HOURS"),
        ("sh", "rm lake/default/orders/*.parquet; lochan sql -c 'SELECT * FROM orders'"),
    ],
}


def quoted_messages():
    """The first column of each section's table."""
    sections = [section.split("\n", 1) for section in ERRORS.split("\n### ")[1:]]
    return {title: re.findall(r"^\| `(.*?)` \|", body, re.MULTILINE) for title, body in sections}


@pytest.mark.parametrize("section", quoted_messages() | CAUSES)
def test_quoted_messages_are_real(lake, section):
    [table] = [block for language, block in blocks(ERRORS) if language == "sql"]
    lake.sql(table)
    printed = []
    for language, code in CAUSES[section]:
        status, output = run(lake, language, code)
        assert status == 1, f"{code}\n{output}"
        printed += re.findall(r"^error: (.*)", output, re.MULTILINE)
    assert printed == quoted_messages()[section]


def test_every_kind_of_error_is_listed():
    headers = [*ROOT.glob("include/lochan/error.h"), *ROOT.glob("src/base/error.h")]
    [enum] = [body for path in headers for body in re.findall(r"enum class ErrorCode[^}]*", path.read_text("utf-8"))]
    kinds = set(re.findall(r"^ +(k\w+)", enum, re.MULTILINE))
    assert "kSyntax" in kinds
    assert kinds <= set(re.findall(r"^\| `(k\w+)`", ERRORS, re.MULTILINE))
