"""Transactions against other processes, in the shell, when killed, and against plain DuckDB."""

import random

import duckdb
import pytest

from commits.test_durability import RETRY_LATER, kill_during, race
from program.test_shell import Shell

OPEN = "lochan:default*> "
MERGE_ON_READ = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update", "merge"))
TRANSFER = "BEGIN; UPDATE a SET n = n - 1; UPDATE b SET n = n + 1; COMMIT"
BALANCES = "SELECT a.n, b.n AS m FROM a, b"


@pytest.fixture
def shell(lake):
    """A shell that is inside a transaction, in a lake with the tables a and b."""
    lake.sql("CREATE TABLE a PARTITIONED BY (p) AS SELECT 1 AS p, 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
    shell = Shell(lake, "--format", "jsonl")
    shell.enter("BEGIN;", OPEN)
    yield shell
    shell.terminal.close(force=True)


def files(lake):
    return {path for path in lake.path.rglob("*") if path.is_file()}


def test_neither_side_sees_the_other_and_appends_do_not_conflict(lake, shell):
    shell.enter("INSERT INTO a VALUES (1, 5);", OPEN)
    assert lake.value("INSERT INTO a VALUES (1, 7); UPDATE b SET n = 9; SELECT sum(n) FROM a") == 7
    assert '{"n":0}' in shell.enter("FROM b;", OPEN)
    assert "committed" in shell.enter("COMMIT;")
    assert lake.value("SELECT sum(n) FROM a") == 12


@pytest.mark.parametrize(
    ("rival", "conflicts"),
    [
        ("INSERT INTO a VALUES (2, 0)", False),
        ("ALTER TABLE b SET TBLPROPERTIES (k = 'v')", False),
        ("INSERT INTO a VALUES (1, 0)", True),
        ("INSERT INTO a VALUES (3, 0)", True),  # What the SELECT read.
        ("ALTER TABLE b ADD COLUMN c INT", True),
        ("ALTER TABLE b RENAME TO renamed", True),
        ("CREATE TABLE made (id INT) LOCATION 'elsewhere'", True),
    ],
)
def test_a_rival_before_commit(lake, shell, rival, conflicts):
    before = files(lake)
    shell.enter("FROM a WHERE p = 3; UPDATE a SET n = 1 WHERE p = 1; INSERT INTO b VALUES (1);", OPEN)
    shell.enter("CREATE TABLE made AS SELECT 1 AS id;", OPEN)
    pending = files(lake) - before
    lake.sql(rival)
    settled = files(lake)
    assert ("rolled back" in shell.enter("COMMIT;")) == conflicts
    assert lake.value("SELECT sum(n) FROM a") == (0 if conflicts else 1)
    assert len(pending) == 3
    assert (files(lake) == settled - pending) == conflicts


def test_the_versions_that_a_transaction_began_with_may_expire(lake, shell):
    def overtake(table):
        lake.sql(f"UPDATE {table} SET n = n + 1; CALL system.expire_snapshots('{table}', now() + INTERVAL 1 DAY)")

    shell.enter("INSERT INTO b VALUES (10);", OPEN)
    overtake("a")
    overtake("b")
    assert "expired version" in shell.enter("FROM a;", OPEN)
    assert "committed" in shell.enter("COMMIT;")
    assert lake.value("SELECT sum(n) FROM b") == 11


def test_a_failed_query_keeps_the_transaction_and_a_failed_write_ends_it(lake, shell):
    shell.enter("DELETE FROM a;", OPEN)
    assert "does not exist" in shell.enter("FROM absent;", OPEN)
    assert '{"n":0}' in shell.enter("SELECT count(*) AS n FROM a;", OPEN)
    for failure in ("INSERT INTO b VALUES ('x');", "INSRT INTO b VALUES (1);", "FROM absent; DELETE FROM b;"):
        assert "error" in shell.enter(failure, OPEN)
        assert "ROLLBACK" in shell.enter("FROM a;", OPEN)
        assert "rolled back" in shell.enter("COMMIT;")
        shell.enter("BEGIN; DELETE FROM a;", OPEN)
    assert "rolled back" in shell.leave("\x04")
    assert lake.sql(BALANCES) == [[0, 0]]


@pytest.mark.parametrize(("ending", "status"), [("ROLLBACK", 0), ("SELECT error('stop')", 1), ("", 1)])
def test_what_does_not_commit_leaves_no_file(lake, using, ending, status):
    (lake.folder / "more.csv").write_text("id\n9\n")
    lake.sql(f"CREATE TABLE t {using} AS SELECT i AS id FROM range(3) r(i)")
    before = files(lake)
    work = "INSERT INTO t VALUES (5); UPDATE t SET id = id + 1; COPY INTO t FROM 'more.csv'"
    lake.run("sql", stdin=f"BEGIN; {work}; {ending}", status=status)
    assert files(lake) == before


def test_racing_transfers_lose_nothing_and_readers_see_whole_ones(lake):
    lake.sql("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
    done = 0
    for _ in range(3):
        reader, *writers = race(
            lake, ["SELECT a.n + b.n AS total FROM a, b;" * 60, *[f"{TRANSFER}; SELECT 1;" * 8] * 3]
        )
        assert set(reader.stdout.split()) == {'{"total":0}'}
        assert {writer.returncode for writer in writers} <= {0, RETRY_LATER}
        done += sum(writer.stdout.count("\n") for writer in writers)
    assert done >= 3
    assert lake.sql(BALANCES) == [[-done, done]]
    assert len(list(lake.path.rglob("*.parquet"))) == 2 * (done + 1)


def test_a_killed_transaction_lands_in_both_tables_or_neither(lake):
    lake.sql("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
    total = 0
    for seed in range(6):
        total += kill_during(lake, [TRANSFER] * 500, seed)
        [[taken, given]] = lake.sql(BALANCES)
        assert -taken == given in (total, total + 1), f"seed {seed}"
        total = given


def random_write(rng, table):
    where = rng.choice([f"id % 3 = {rng.randrange(3)}", f"p = {rng.randrange(3)}", f"id > {rng.randrange(40)}"])
    start = rng.randrange(40)
    return rng.choice(
        [
            f"INSERT INTO {table} SELECT i, i % 3, 0 FROM range({start}, {start + 7}) r(i)",
            f"INSERT INTO {table} SELECT id, p, n + 1 FROM a WHERE id < 9 AND n < 2",
            f"UPDATE {table} SET n = n + 1, p = {rng.choice(['p', '1'])} WHERE {where}",
            f"DELETE FROM {table} WHERE {where}",
            f"MERGE INTO {table} d USING (SELECT i FROM range({start}, {start + 5}) r(i)) s ON id = i "
            "WHEN MATCHED THEN UPDATE SET n = -i WHEN NOT MATCHED THEN INSERT (id, p, n) VALUES (i, 2, 0)",
        ]
    )


@pytest.mark.parametrize(
    "properties", ["'format-version' = '3'", MERGE_ON_READ, f"'format-version' = '3', {MERGE_ON_READ}"]
)
def test_random_transactions_agree_with_duckdb(lake, properties):
    rng = random.Random(len(properties))
    plain = duckdb.connect()
    for table in "ab":
        create = f"CREATE TABLE {table} (id INT, p INT, n INT)"
        plain.execute(create)
        lake.sql(f"{create} PARTITIONED BY (p) TBLPROPERTIES ({properties})")
    everything = "SELECT 'a' AS t, * FROM a UNION ALL SELECT 'b', * FROM b ORDER BY ALL"
    script = []
    for _ in range(10):
        script.append("BEGIN")
        for _ in range(5):
            script += [random_write(rng, rng.choice("aab")), "SELECT count(*) FROM a", everything]
        script += [rng.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]), everything]
    expected = []
    for statement in script:
        rows = plain.execute(statement).fetchall()
        expected += map(list, rows) if statement.startswith("SELECT") else []
    assert lake.sql(";\n".join(script)) == expected
    assert lake.value("SELECT count(*) FROM a.snapshots") <= script.count("COMMIT")
    assert set(map(str, lake.path.glob("*/a/data/**/*.parquet"))) <= {
        path for [path] in lake.sql("SELECT file_path FROM a.all_files")
    }
