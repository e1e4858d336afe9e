"""Random statements, run on Lochan and on a plain DuckDB table, must give the same rows.

Set SEEDS to run more of them, as in SEEDS=100.
"""

import json
import os

import duckdb
import pytest

from random_statements import DeltaEvolutions, Evolutions, Statements

SEEDS = range(int(os.environ.get("SEEDS", "1")))
LAYOUTS = [
    "USING ICEBERG",
    "USING ICEBERG PARTITIONED BY (truncate(10, n), month(moment))",
    "USING ICEBERG PARTITIONED BY (bucket(3, code), year(day))",
    "USING ICEBERG PARTITIONED BY (x, truncate(2, code))",
    "USING DELTA",
    "USING DELTA PARTITIONED BY (day, price)",
    "USING DELTA TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableRowTracking = true)",
    "USING DELTA PARTITIONED BY (code) TBLPROPERTIES (delta.columnMapping.mode = 'id')",
    "USING HUDI PARTITIONED BY (day, price) TBLPROPERTIES (primaryKey = 'id')",
    "USING HUDI TBLPROPERTIES (type = 'mor')",
    "USING HUDI PARTITIONED BY (code) TBLPROPERTIES (type = 'mor', primaryKey = 'id')",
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


@pytest.mark.parametrize("layout", [*LAYOUTS, "USING ICEBERG TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')"])
@pytest.mark.parametrize("seed", SEEDS)
def test_upkeep_leaves_the_right_rows(lake, layout, seed):
    statements = Evolutions(f"{seed} {layout}") if "ICEBERG" in layout and "BY" not in layout else Statements(seed)
    comparison = Comparison(statements, layout)
    for _ in range(20):
        if isinstance(statements, Evolutions) and statements.random.random() < 0.5:
            comparison.run(*statements.evolve())
        for change in (statements.change(), statements.change()):
            comparison.run(change, change)
        erased = statements.condition()
        jobs = [
            ("OPTIMIZE t", None),
            (f"OPTIMIZE t ZORDER BY ({statements.column()}, id)", None),
            ("CALL system.rewrite_manifests('t')", None),
            ("CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'))", None),
            ("VACUUM t RETAIN 0 HOURS FORCE", None),
            (f"ERASE FROM t WHERE {erased} FORCE", f"DELETE FROM t WHERE {erased}"),
        ]
        comparison.run(*statements.random.choice(jobs))
        for query, answer in comparison.queries():
            comparison.expect(query, answer)
    comparison.check(lake)
    lake.run("verify", "t", "--deep")


@pytest.mark.parametrize("vectors", ["false", "true"])
@pytest.mark.parametrize("mapping", ["none", "name", "id"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_version_of_a_delta_table_agrees_and_its_feed_rebuilds_it(lake, vectors, mapping, seed):
    statements = DeltaEvolutions(f"{seed} {vectors} {mapping}", mapping != "none", "day" if seed % 2 else None)
    comparison = Comparison(
        statements,
        f"""USING DELTA {"PARTITIONED BY (day)" if statements.partitioned_by else ""} TBLPROPERTIES (
            delta.enableDeletionVectors = {vectors}, delta.columnMapping.mode = '{mapping}',
            delta.enableChangeDataFeed = true, delta.enableTypeWidening = true)""",
    )
    past = {}
    for step in range(30):
        if statements.random.random() < 0.3:
            comparison.run(*statements.evolve())
        comparison.run(f"SET spark.databricks.delta.commitInfo.userMetadata = '{step}'", None)
        changes = [statements.change() for _ in range(statements.random.choice([1, 1, 3]))]
        for change in changes if len(changes) == 1 else ["BEGIN", *changes, "COMMIT"]:
            comparison.run(change, change)
        comparison.run("RESET spark.databricks.delta.commitInfo.userMetadata", None)
        past[str(step)] = comparison.queries()
        comparison.expect(*past[str(step)][0])
    comparison.check(lake)

    comparison.script, comparison.checks = [], []
    versions = lake.sql("SELECT userMetadata, version FROM (DESCRIBE HISTORY t) WHERE userMetadata IS NOT NULL")
    assert len(versions) > 15
    for step, version in versions:
        for query, answer in past[step]:
            comparison.expect(query.replace("FROM t", f"FROM t VERSION AS OF {version}"), answer)
        content, rows = past[step][0]
        feed = (
            f"SELECT * EXCLUDE (_change_type, _commit_version, _commit_timestamp) FROM table_changes('t', 0, {version})"
        )
        replayed = f"""{feed} WHERE _change_type IN ('insert', 'update_postimage')
                       EXCEPT ALL {feed} WHERE _change_type IN ('delete', 'update_preimage')"""
        comparison.expect(content.replace("FROM t", f"FROM ({replayed})"), rows)
        balance = "sum(CASE WHEN _change_type IN ('insert', 'update_postimage') THEN 1 ELSE -1 END)"
        comparison.expect(f"SELECT coalesce({balance}, 0) FROM table_changes('t', 0, {version})", [len(rows[0])])
    comparison.check(lake)
