"""Fixtures for the tests of `import lochan`. They run on the build, and again on the installed wheel."""

import subprocess
import sys
import textwrap

import pyarrow as pa
import pytest

import lochan
from conftest import TIMEOUT_S

SALES = pa.table({"id": [1, 2, 3, 4], "region": ["north", "south", "north", None], "net": [1.5, 2.5, 3.5, 4.5]})


@pytest.fixture
def db(tmp_path, monkeypatch):
    """A connection to the lake that the `lake` fixture's program uses too."""
    monkeypatch.chdir(tmp_path)
    for name in ("LAKE", "WAREHOUSE", "CATALOG"):
        monkeypatch.delenv(f"LOCHAN_{name}", raising=False)
    connection = lochan.connect(tmp_path / "lake")
    yield connection
    connection.close()


@pytest.fixture
def sales(db, table_format):
    db.write("shop.sales", SALES, using=table_format)
    return db.table("shop.sales")


def rows(table):
    return sorted(table.scan(), key=lambda row: row[0])


def start_python(code, folder, **options):
    return subprocess.Popen(
        [sys.executable, "-u", "-c", textwrap.dedent(code)], cwd=folder, text=True, stdout=subprocess.PIPE, **options
    )


def run_python(code, folder):
    """The output of a new interpreter, which must end well and in silence."""
    with start_python(code, folder, stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, "")
    return output.strip()
