"""Random statements, run on Lochan and on a plain DuckDB table, must give the same rows.

Set SEEDS to run more of them, as in SEEDS=100.
"""

import json
import os

import duckdb
import pytest

from random_statements import Evolutions, Statements

SEEDS = range(int(os.environ.get("SEEDS", "2")))
LAYOUTS = [
    "USING ICEBERG",
    "USING ICEBERG PARTITIONED BY (truncate(10, n), month(moment))",
    "USING ICEBERG PARTITIONED BY (bucket(3, code), year(day))",
    "USING ICEBERG PARTITIONED BY (x, truncate(2, code))",
    "USING DELTA",
    "USING DELTA PARTITIONED BY (day, price)",
]


class Comparison:
    """Gathers a script for Lochan, and the one row that each of its queries must give."""

    def __init__(self, statements, clauses):
        self.statements = statements
        self.peer = duckdb.connect()
        self.script, self.checks = [], []
        self.peer.execute("PRAGMA disable_optimizer")
        self.run(f"CREATE TABLE t ({statements.definition()}) {clauses}", f"CREATE TABLE t ({statements.definition()})")

    def run(self, ours, theirs):
        self.script.append(ours)
        if theirs:
            self.peer.execute(theirs)

    def answer(self, query):
        return json.loads(json.dumps(self.peer.execute(query).fetchone()))

    def expect(self, query, answer):
        self.script.append(query)
        self.checks.append((query, answer))

    def content(self, source="t"):
        return f"SELECT coalesce(list({self.statements.row()} ORDER BY id), []) AS rows FROM {source}"

    def queries(self):
        conditions = [self.statements.condition() for _ in range(3)]
        filtered = (f"{select} WHERE {c}" for c in conditions for select in (self.content(), "SELECT count(*) FROM t"))
        return [(query, self.answer(query)) for query in [self.content(), *filtered]]

    def check(self, lake):
        (lake.folder / "script.sql").write_text(";\n".join(self.script), encoding="utf-8")
        for (query, want), got in zip(self.checks, lake.sql("", "-f", "script.sql"), strict=True):
            assert got == want, f"{query} in {lake.folder}/script.sql"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_changes_agree_with_a_plain_table(lake, layout, seed):
    comparison = Comparison(Statements(f"{seed} {layout}"), layout)
    for _ in range(30):
        change = comparison.statements.change()
        comparison.run(change, change)
        for query, answer in comparison.queries():
            comparison.expect(query, answer)
    comparison.check(lake)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_version_of_an_evolving_table_agrees(lake, mode, version, seed):
    modes = ", ".join(f"'write.{operation}.mode' = '{mode}'" for operation in ("delete", "update", "merge"))
    properties = f"'format-version' = '{version}', 'commit.manifest.min-count-to-merge' = '4', {modes}"
    statements = Evolutions(f"{seed} {version} {mode}")
    comparison = Comparison(statements, f"USING ICEBERG TBLPROPERTIES ({properties})")
    past = []
    for step in range(40):
        if statements.random.random() < 0.4:
            comparison.run(*statements.evolve())
        comparison.peer.execute("CREATE OR REPLACE TABLE earlier AS FROM t")
        change = statements.change()
        comparison.run(change, change)
        queries = comparison.queries()
        for query, answer in queries:
            comparison.expect(query, answer)
        if comparison.answer(comparison.content("earlier")) == queries[0][1]:
            continue  # There may be no new version.

        comparison.run(f"ALTER TABLE t CREATE TAG step{step}", None)
        past += [(query.replace("FROM t", f"FROM t VERSION AS OF 'step{step}'"), answer) for query, answer in queries]
        for kind, rows in (("insert", "FROM t EXCEPT ALL FROM earlier"), ("delete", "FROM earlier EXCEPT ALL FROM t")):
            changes = f"table_changes('t', 'step{step}') WHERE _change_type = '{kind}'"
            comparison.expect(comparison.content(changes), comparison.answer(comparison.content(f"({rows})")))

    assert len(past) > 100
    for pruning in ("true", "false"):
        comparison.run(f"SET pruning = {pruning}", None)
        for query, answer in past:
            comparison.expect(query, answer)
    comparison.check(lake)
