"""Each built-in table of the schema `system` that the manual lists."""

import re

import pytest

from conftest import ROOT

SECTION = (ROOT / "docs/sql.md").read_text("utf-8").split("\n## System tables\n")[1].split("\n## ")[0]
TABLES = sorted(set(re.findall(r"`(system\.\w+)`", SECTION)))


def test_the_manual_lists_those_that_its_pages_name():
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    assert {"system.audit"} <= set(re.findall(r"FROM (system\.\w+)", pages)) <= set(TABLES)


@pytest.mark.parametrize("table", TABLES)
def test_describe_gives_the_columns(lake, table):
    described = [column["name"] for column in lake.records(f"DESCRIBE {table}")]
    assert ",".join(described) == lake.run("sql", "--format", "csv", "-c", f"FROM {table} LIMIT 0").stdout.strip()


@pytest.mark.parametrize("table", TABLES)
def test_none_hides_a_table_that_was_just_made(lake, table):
    lake.sql("CREATE SCHEMA system; CREATE TABLE system.other AS SELECT 'mine' AS whose")
    for statement in [f"CREATE VIEW {table} AS FROM system.other", f"ALTER TABLE system.other RENAME TO {table}"]:
        done = lake.run("sql", "-c", statement, status=None)
        if done.returncode == 0:
            assert lake.value(f"FROM {table}") == "mine"
            return
        assert f"{table} is reserved" in done.stderr
    assert f"{table} is reserved" in lake.fails(f"CREATE TABLE {table} (a INT)")
