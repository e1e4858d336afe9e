"""Which statements conflict, under each isolation level. A transaction holds one open while its rival commits."""

import pytest

from commits.test_transactions import OPEN
from program.test_shell import Shell

SNAPSHOT = {
    "iceberg": ", ".join(f"'write.{verb}.isolation-level' = 'snapshot'" for verb in ("delete", "update", "merge")),
    "delta": "delta.isolationLevel = 'SnapshotIsolation'",
}
UPSERT = "MERGE INTO t USING (SELECT 2 AS p, 5 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *"


@pytest.mark.parametrize(
    ("ours", "rival", "conflicts_under"),
    [
        ("INSERT INTO t VALUES (1, 9)", "DELETE FROM t", ""),
        ("DELETE FROM t WHERE p = 1", "INSERT INTO t VALUES (2, 9)", ""),
        ("DELETE FROM t WHERE p = 1", "INSERT INTO t VALUES (1, 9)", "serializable"),
        ("UPDATE t SET id = 0 WHERE p = 1", "INSERT INTO t VALUES (1, 9)", "serializable"),
        (UPSERT, UPSERT, "serializable"),
        ("DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE id = 2", "serializable snapshot"),
        ("TRUNCATE TABLE t", "INSERT INTO t VALUES (2, 9)", "serializable snapshot"),
        ("TRUNCATE TABLE t; INSERT INTO t VALUES (1, 7)", "INSERT INTO t VALUES (2, 9)", "serializable snapshot"),
    ],
)
@pytest.mark.parametrize(
    ("table_format", "level"),
    [*((name, level) for name in SNAPSHOT for level in ("serializable", "snapshot")), ("hudi", "serializable")],
)
def test_a_rival_commits_first(lake, table_format, level, ours, rival, conflicts_under):
    properties = f"TBLPROPERTIES ({SNAPSHOT[table_format]})" if level == "snapshot" else ""
    lake.sql(f"""CREATE TABLE t (p INT, id INT) USING {table_format} PARTITIONED BY (p) {properties};
                 INSERT INTO t VALUES (1, 1), (1, 2)""")
    shell = Shell(lake)
    shell.enter(f"BEGIN; {ours};", OPEN)
    lake.sql(rival)
    answer = shell.enter("COMMIT;")
    shell.terminal.close(force=True)
    if level in conflicts_under:
        assert f"version {lake.version('default.t')}" in answer
        assert "conflict" in answer
    else:
        assert "committed" in answer
        assert "conflict" not in answer
