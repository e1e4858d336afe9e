"""The rules of the layers that their include paths cannot enforce."""

import re

import pytest

from conftest import ROOT

SOURCES = {
    str(path.relative_to(ROOT / "src")): path.read_text()
    for path in (ROOT / "src").rglob("*")
    if path.suffix in (".cc", ".h")
}


def includers(header):
    return [name for name, text in SOURCES.items() if re.search(f'^#include ["<]{header}', text, re.MULTILINE)]


def test_no_include_climbs_out_of_its_layer():
    # Modules have no include path of their own, and some share a source.
    assert [name for name in includers(r"(/|.*\.\./)") if not name.startswith("modules/")] == []


@pytest.mark.parametrize("header", ["duckdb", "engine/duck/"])
def test_duckdb_stays_in_one_folder(header):
    assert {name.rpartition("/")[0] for name in includers(header)} == {"engine/duck"}


def test_statements_know_no_table_format_but_those_of_a_protocol():
    layers = ("governance/", "commands/", "api/", "cli/")
    protocols = ("commands/sharing/", "commands/pipelines/spark/")
    users = includers("formats/(iceberg|delta|hudi)/")
    assert [name for name in users if name.startswith(layers) and not name.startswith(protocols)] == []
