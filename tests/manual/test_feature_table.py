"""Holds the table of features in docs/formats.md to what the program does.

Each row has a probe, which runs on each format. A cell is one of:

  yes                             the probe gives its rows
  yes, with `NAME = VALUE`, ...   it does in a table with those properties, and does not with any of them left out
  no                              the program refuses it, and its message names a format, or is the probe's `refusal`
  no: WHAT IT DOES                the probe gives the rows of its `otherwise`
"""

import json
import re
import shutil
from dataclasses import dataclass

import pytest

from conftest import ROOT

FORMATS = ["Iceberg", "Delta", "Hudi"]


@dataclass
class Probe:
    """`script` must give `rows`. Before it, a table t is made with `columns` and `clauses`, and filled with `values`.

    In the script, {format} is the table's format, {other} is another that can be a mirror, and {first} is the table's
    version after those values. If there is a `then`, it must fail with the words `fails_with`.
    """

    script: str
    rows: list
    columns: str = "id INT, v STRING"
    clauses: str = ""
    values: str = "(1, 'a'), (2, 'b')"
    then: str = ""
    fails_with: str = ""
    refusal: str = "iceberg|delta|hudi"
    otherwise: list | None = None


BOTH = [[1, "a"], [2, "b"]]
ALL = "SELECT * FROM t ORDER BY id"
IN_FILES = "SELECT DISTINCT v FROM read_parquet('lake/default/t/**/*.parquet', union_by_name = true) WHERE v NOT NULL"
TWO_FILES = "INSERT INTO t VALUES (3, 'c'); "

PROBES = {
    "`INSERT`, `UPDATE`, `DELETE`, `MERGE`": Probe(
        "UPDATE t SET v = 'c' WHERE id = 2; DELETE FROM t WHERE id = 1;"
        f"MERGE INTO t USING (SELECT 3 AS id, 'd' AS v) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *; {ALL}",
        [[2, "c"], [3, "d"]],
    ),
    "Merge-on-read": Probe(
        "COPY (SELECT _file AS path FROM t WHERE id = 1) TO 'before.csv' (HEADER); DELETE FROM t WHERE id = 2;"
        "SELECT id FROM t WHERE _file IN (SELECT path FROM read_csv('before.csv', header = true))",
        [[1]],
    ),
    "Upsert on `INSERT`": Probe(
        "INSERT INTO t VALUES (2, 'c'); FROM t ORDER BY ALL", [[1, "a"], [2, "c"]], otherwise=[*BOTH, [2, "c"]]
    ),
    "Writing by path": Probe(f"DELETE FROM {{format}}.`lake/default/t` WHERE id = 2; {ALL}", [[1, "a"]]),
    "Transactions on one table": Probe(
        f"BEGIN; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 'c'); COMMIT; {ALL}", [[2, "b"], [3, "c"]]
    ),
    "Transactions over several tables": Probe(
        "CREATE TABLE u (id INT, v STRING) USING {format};"
        "BEGIN; INSERT INTO u FROM t; DELETE FROM t; COMMIT; FROM u UNION ALL FROM t ORDER BY id",
        BOTH,
    ),
    "Time travel": Probe("DELETE FROM t; SELECT * FROM t VERSION AS OF {first} ORDER BY id", BOTH),
    "`RESTORE`": Probe(f"DELETE FROM t; RESTORE TABLE t TO VERSION AS OF {{first}}; {ALL}", BOTH),
    "Branches and tags": Probe(
        "ALTER TABLE t CREATE TAG old; ALTER TABLE t CREATE BRANCH b; DELETE FROM t.branch_b WHERE id = 1;"
        "SELECT (SELECT count(*) FROM t.tag_old) AS tag, count(*) AS branch FROM t.branch_b",
        [[2, 1]],
    ),
    "Shallow clones": Probe("CREATE TABLE u SHALLOW CLONE t; DELETE FROM t; FROM u ORDER BY id", BOTH),
    "Changes between versions": Probe(
        "DELETE FROM t WHERE id = 1; SELECT _change_type, id FROM table_changes('t', {first}) ORDER BY ALL",
        [["delete", 1], ["insert", 1], ["insert", 2]],
    ),
    "A feed that tells updates apart": Probe(
        "UPDATE t SET v = 'c' WHERE id = 2; SELECT _change_type FROM table_changes('t', {first}) WHERE v = 'c'",
        [["update_postimage"]],
        otherwise=[["insert"]],
    ),
    "Row ids that outlast updates": Probe(
        "CREATE TABLE old AS SELECT id, _row_id AS row_id FROM t; UPDATE t SET v = 'c' WHERE id = 2;"
        "SELECT id FROM t JOIN old USING (id) WHERE t._row_id = row_id ORDER BY id",
        [[1], [2]],
        refusal='"_row_id" not found',
    ),
    "Adding a column": Probe(f"ALTER TABLE t ADD COLUMN n INT; {ALL}", [[1, "a", None], [2, "b", None]]),
    "Renaming a column": Probe("ALTER TABLE t RENAME COLUMN v TO w; SELECT id, w FROM t ORDER BY id", BOTH),
    "Dropping a column": Probe(f"ALTER TABLE t DROP COLUMN v; {ALL}", [[1], [2]]),
    "Widening `INT` to `BIGINT`": Probe(
        "ALTER TABLE t ALTER COLUMN id TYPE BIGINT; INSERT INTO t VALUES (5000000000, 'c'); SELECT sum(id) FROM t",
        [[5000000003]],
    ),
    "Widening `FLOAT` and `DECIMAL`": Probe(
        "ALTER TABLE t ALTER COLUMN f TYPE DOUBLE; ALTER TABLE t ALTER COLUMN d TYPE DECIMAL(20,2);"
        "SELECT typeof(f), typeof(d), f + d FROM t",
        [["DOUBLE", "DECIMAL(20,2)", 3]],
        columns="f FLOAT, d DECIMAL(4,2)",
        values="(1.5, 1.5)",
    ),
    "`NOT NULL`": Probe(
        ALL, BOTH, columns="id INT NOT NULL, v STRING", then="UPDATE t SET id = NULL", fails_with="id is NOT NULL"
    ),
    "`CHECK`": Probe(
        ALL, BOTH, columns="id INT CHECK (id > 0), v STRING", then="UPDATE t SET id = 0", fails_with="is violated"
    ),
    "Contracts": Probe(
        f"EXPORT CONTRACT t TO 'c.yaml'; ALTER TABLE t SET CONTRACT 'c.yaml'; {ALL}",
        BOTH,
        then="CREATE OR REPLACE TABLE t AS SELECT 1 AS id",
        fails_with="v is missing",
    ),
    "Defaults": Probe(ALL, [[1, "x"]], columns="id INT, v STRING DEFAULT 'x'", values="(1, DEFAULT)"),
    "Generated columns": Probe(
        ALL, [[2, 4]], columns="id INT, n INT GENERATED ALWAYS AS (id * 2)", values="(2, DEFAULT)"
    ),
    "Identity columns": Probe(
        ALL, [[1, "a"]], columns="id BIGINT GENERATED ALWAYS AS IDENTITY, v STRING", values="(DEFAULT, 'a')"
    ),
    "`VARIANT`": Probe("SELECT v:a::INT FROM t", [[7]], columns="v VARIANT", values="""(parse_json('{"a": 7}'))"""),
    "`GEOMETRY`, `GEOGRAPHY`": Probe(
        "SELECT ST_X(a), ST_AsText(b) FROM t",
        [[1, "POINT (3 4)"]],
        columns="a GEOMETRY, b GEOGRAPHY",
        values="('POINT (1 2)', 'POINT (3 4)')",
    ),
    "Nanoseconds": Probe(
        "SELECT epoch_ns(ts) FROM t",
        [[1]],
        columns="ts TIMESTAMP_NS",
        values="(TIMESTAMP_NS '1970-01-01 00:00:00.000000001')",
        refusal="has no type TIMESTAMP_NS|is TIMESTAMP_NTZ and cannot hold",
    ),
    "Partitioning by columns": Probe("SELECT count(*) FROM t.partitions", [[2]], clauses="PARTITIONED BY (v)"),
    "Hidden partitioning": Probe(
        "SELECT count(*) FROM t.partitions",
        [[2]],
        columns="id INT, d DATE",
        clauses="PARTITIONED BY (month(d))",
        values="(1, '2026-01-01'), (2, '2026-01-02'), (3, '2026-02-01')",
    ),
    "Partition evolution": Probe(
        "ALTER TABLE t ADD PARTITION FIELD v; INSERT INTO t VALUES (3, 'c'), (4, 'd'); SELECT count(*) FROM t.files",
        [[3]],
    ),
    "Sort order": Probe(
        "ALTER TABLE t WRITE ORDERED BY id DESC; INSERT OVERWRITE t FROM t; SELECT id FROM t ORDER BY _pos", [[2], [1]]
    ),
    "`OPTIMIZE`": Probe(f"{TWO_FILES} OPTIMIZE t; SELECT count(*) FROM t.files", [[1]]),
    "`ZORDER BY`": Probe(f"{TWO_FILES} OPTIMIZE t ZORDER BY (id, v); SELECT _file LIKE '%-by%' FROM t", [[True]] * 3),
    "`CLUSTER BY`": Probe(
        f"{TWO_FILES} OPTIMIZE t; SELECT _file LIKE '%-by%' FROM t", [[True]] * 3, clauses="CLUSTER BY (id, v)"
    ),
    "`VACUUM`": Probe(f"INSERT OVERWRITE t VALUES (3, 'c'); VACUUM t RETAIN 0 HOURS FORCE; {IN_FILES}", [["c"]]),
    "`ERASE`": Probe(f"ERASE FROM t WHERE id = 1 FORCE; {IN_FILES}", [["b"]]),
    "Counts of distinct values": Probe(
        """CALL system.compute_table_stats('t');
           SELECT count(*) FROM glob('lake/default/t/**') WHERE file LIKE '%.stats'""",
        [[1]],
    ),
    "Having a mirror": Probe(
        "ALTER TABLE t ADD FORMAT {other}; DELETE FROM t WHERE id = 2; FROM {other}.`lake/default/t`", [[1, "a"]]
    ),
    "Being a mirror": Probe(
        "CREATE TABLE u USING {other} AS FROM t; ALTER TABLE u ADD FORMAT {format};"
        "FROM {format}.`lake/default/u` ORDER BY id",
        BOTH,
    ),
    "Converting a folder in place": Probe(
        "COPY t TO 'f' (FORMAT parquet, PARTITION_BY (v)); CONVERT TO {format} parquet.`f`;"
        "FROM {format}.`f` ORDER BY id",
        BOTH,
    ),
}


def read_table():
    """Each feature's cell for each format."""
    section = (ROOT / "docs/formats.md").read_text("utf-8").split("\n## Features\n")[1].split("\n## ")[0]
    header, _, *rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in re.findall(r"(?m)^\|.*", section)]
    assert header == ["Feature", *FORMATS]
    features = [row for row in rows if not re.fullmatch(r"\*\*.*\*\*", "".join(row))]
    return [(re.sub(r"^\[(.*)\]\(.*\)$", r"\1", name), cells) for name, *cells in features]


TABLE = read_table()
CELLS = [
    pytest.param(feature, name, cell, id=f"{feature}-{name}")
    for feature, cells in TABLE
    for name, cell in zip(FORMATS, cells, strict=True)
]


def attempt(lake, probe, name, properties):
    """In a new lake, the probe's rows, or else the message that stopped it."""
    shutil.rmtree(lake.path, ignore_errors=True)
    clauses = probe.clauses + (f" TBLPROPERTIES ({', '.join(properties)})" if properties else "")
    setup = f"CREATE TABLE t ({probe.columns}) USING {name} {clauses}; INSERT INTO t VALUES {probe.values};"
    first = None
    if "{first}" in probe.script:
        first = lake.value(f"{setup} SELECT snapshot_id FROM t.snapshots ORDER BY committed_at DESC LIMIT 1")
        setup = ""
    script = probe.script.format(format=name, other="Delta" if name == "Iceberg" else "Iceberg", first=first)
    done = lake.run("sql", "--format", "jsonl", stdin=setup + script, status=None)
    if done.returncode == 0:
        return [list(json.loads(line).values()) for line in done.stdout.splitlines()]
    assert done.returncode == 1, done.stderr
    # Not the quoted statement, which names the format whatever went wrong.
    message = " ".join(re.findall(r"(?m)^(?:error|  hint): (.*)", done.stderr))
    assert "syntax error" not in message
    return message


def test_each_row_has_a_probe_and_each_probe_a_row():
    assert [feature for feature, _ in TABLE] == list(PROBES)


@pytest.mark.parametrize(("feature", "name", "cell"), CELLS)
def test_a_cell_is_true(lake, feature, name, cell):
    probe = PROBES[feature]
    if cell == "no":
        outcome = attempt(lake, probe, name, [])
        assert isinstance(outcome, str), f"it ran, and gave {outcome}"
        assert re.search(probe.refusal, outcome, re.IGNORECASE)
    elif cell.startswith("no: "):
        assert attempt(lake, probe, name, []) == probe.otherwise
    else:
        assert re.fullmatch(r"yes(, with `[^`]+`(, `[^`]+`)*)?", cell)
        properties = re.findall(r"`([^`]+)`", cell)
        assert attempt(lake, probe, name, properties) == probe.rows
        if probe.then:
            assert probe.fails_with in lake.fails(probe.then)
        for needed in properties:
            others = [other for other in properties if other != needed]
            assert attempt(lake, probe, name, others) != probe.rows, f"it works without {needed}"
