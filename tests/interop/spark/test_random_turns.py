"""Seeded random statements, each run by either engine on one table, which must always equal a plain DuckDB table."""

import random

import duckdb
import pytest

from .test_row_deletes import assert_totals_hold, modes

STEPS = 22
UPKEEP = [
    "rewrite_manifests('default.t')",
    "rewrite_position_delete_files(table => 'default.t', options => map('rewrite-all', 'true'))",
    "rewrite_data_files(table => 'default.t', where => 'p = \"a\"', options => map('rewrite-all', 'true'))",
    "expire_snapshots(table => 'default.t', older_than => TIMESTAMP '2999-01-01', retain_last => 2)",
]


def row_statement(rng, step):
    condition = rng.choice([f"id % 4 = {rng.randrange(4)}", f"id % 7 = {rng.randrange(7)}", "p = 'b'", "p IS NULL"])
    rows = ", ".join(f"({step * 10 + i}, {rng.choice(["'a'", "'a'", "'b'", 'NULL'])}, 0)" for i in range(6))
    return rng.choice(
        [
            f"INSERT INTO t VALUES {rows}",
            f"DELETE FROM t WHERE {condition}",
            f"UPDATE t SET n = n + 1 WHERE {condition}",
            f"UPDATE t SET p = 'b', n = n + 1 WHERE {condition}",
        ]
    )


@pytest.mark.parametrize(("seed", "version"), [(1, 2), (2, 3)])
def test_random_turns(lake, spark, seed, version):
    rng, model = random.Random(seed), duckdb.connect()
    create = "CREATE TABLE t (id INT, p STRING, n INT)"
    model.sql(create)
    # A location with a scheme, since delete files must repeat each path just as it is spelled.
    spark.sql(f"""{create} PARTITIONED BY (p) LOCATION 'file:{lake.folder}/t' TBLPROPERTIES ({modes("merge-on-read")},
                  'format-version' = '{version}', 'commit.manifest.min-count-to-merge' = '3')""")
    changes = [
        "ADD PARTITION FIELD bucket(2, id)",
        "SET TBLPROPERTIES ('format-version' = '3')",
        "DROP PARTITION FIELD p",
    ]
    row_ids = {}
    for step in range(STEPS):
        engine, choice = rng.choice([lake, lake, spark]), rng.random()
        if step % 7 == 6:
            engine.sql(f"ALTER TABLE t {changes.pop(0)}")
        elif step > 3 and choice < 0.2:
            spark.sql(f"CALL system.{rng.choice(UPKEEP)}")
        elif choice > 0.9:
            engine.sql(f"ALTER TABLE t SET TBLPROPERTIES ({modes(rng.choice(['copy-on-write', 'merge-on-read']))})")
        statement = row_statement(rng, step)
        while step < 2 and not statement.startswith("INSERT"):
            statement = row_statement(rng, step)
        engine.sql(statement)
        model.sql(statement)
        query = "SELECT * FROM t ORDER BY id"
        assert spark.agrees(query) == [list(row) for row in model.sql(query).fetchall()], statement
        if len(changes) < 2 or version == 3:
            for key, row_id, _ in spark.agrees("SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id"):
                assert row_id is None or row_ids.setdefault(key, row_id) == row_id
    assert len(set(row_ids.values())) == len(row_ids) > 0
    assert_totals_hold(spark)
