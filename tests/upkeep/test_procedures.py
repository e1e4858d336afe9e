"""CALL through the program: arguments, results, races, and which files expire_snapshots deletes."""

import json
import subprocess

import pytest

from commits.test_durability import assert_all_succeed, race

LATER = "older_than => now() + INTERVAL 1 DAY"


def call(lake, text):
    """The rows of a CALL, which with jsonl go to standard error."""
    done = lake.run("sql", "--format", "jsonl", "-c", f"CALL system.{text}")
    assert done.stdout == ""
    return [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]


def expire(lake, arguments=LATER):
    """How many files went: data, position deletes, equality deletes, manifests, lists and statistics."""
    [counts] = call(lake, f"expire_snapshots('t', {arguments})")
    return list(counts.values())


def versions(lake):
    return [row[0] for row in lake.sql("SELECT snapshot_id FROM t.snapshots ORDER BY committed_at")]


def files(lake, pattern):
    return sorted((lake.path / "default/t").rglob(pattern))


def test_results_are_sparks(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); ALTER TABLE t CREATE TAG x")
    one, two = versions(lake)
    assert [row["snapshot_id"] for row in call(lake, "ancestors_of('t')")] == [two, one]
    time_ms = lake.value("SELECT epoch_ms(min(committed_at)) FROM t.snapshots")
    assert call(lake, f"ancestors_of('t', {one})") == [{"snapshot_id": one, "timestamp": time_ms}]
    moved = [{"previous_snapshot_id": two, "current_snapshot_id": one}]
    assert call(lake, f"rollback_to_snapshot('t', {one})") == moved
    forwarded = [{"branch_updated": "main", "previous_ref": one, "updated_ref": two}]
    assert call(lake, "fast_forward('t', 'main', 'x')") == forwarded
    assert call(lake, f"rollback_to_timestamp('t', epoch_ms({time_ms}))") == moved
    lake.sql("INSERT INTO t VALUES (3)")
    picked = call(lake, f"cherrypick_snapshot('t', {two})")
    assert picked == [{"source_snapshot_id": two, "current_snapshot_id": versions(lake)[-1]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rollback_to_snapshot('t')", "snapshot_id is missing"),
        ("rollback_to_snapshot('t', NULL)", "may not be NULL"),
        ("cherrypick_snapshot('t', 1, 2)", "not expected"),
        ("rollback_to_snapshot('t', 1, 2)", "t.`1` does not exist"),
        ("rollback_to_snapshot('t', 1.5)", "a whole number"),
        ("rollback_to_snapshot('t', table => 't')", "given twice"),
        ("rollback_to_snapshot('t; DROP TABLE t', 1)", "a table's name"),
        ("rollback_to_timestamp('t', 'soon')", "a timestamp"),
        ("expire_snapshots('t', retain_last => 0)", "at least 1"),
        ("expire_snapshots('t', snapshot_ids => 1)", "an array"),
        ("expire_snapshots('t', older => now())", "[older_than]"),
    ],
)
def test_bad_arguments_are_named(lake, text, message):
    assert message in lake.fails(f"CREATE TABLE t (id INT); CALL system.{text}")


def test_a_read_only_lake_allows_only_procedures_that_read(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.run("--read-only", "sql", "-c", "CALL system.ancestors_of('t')")
    for statement in ("CALL system.expire_snapshots('t')", "ALTER TABLE t CREATE TAG x"):
        assert "read-only" in lake.run("--read-only", "sql", "-c", statement, status=1).stderr


def test_racing_merges_and_writes_land_once_each(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t CREATE BRANCH b; ALTER TABLE t CREATE BRANCH c;
                INSERT INTO t.branch_b VALUES (10); INSERT INTO t VALUES (100)""")
    scripts = ["ALTER TABLE t MERGE BRANCH b"] * 3 + ["UPDATE t.branch_c SET id = id + 1;" * 3] * 2
    racers = [lake.start("sql", "-c", script, stdout=subprocess.DEVNULL) for script in scripts]
    assert [racer.wait() for racer in racers] == [0] * len(racers)
    assert lake.sql("SELECT sum(id), (SELECT id FROM t.branch_c) FROM t") == [[111, 7]]


def test_expiry_keeps_what_refs_and_young_snapshots_need(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t CREATE TAG x;
                UPDATE t SET id = 2; ALTER TABLE t CREATE BRANCH b WITH SNAPSHOT RETENTION 2 SNAPSHOTS;
                UPDATE t.branch_b SET id = 20; UPDATE t.branch_b SET id = 21;
                UPDATE t SET id = 3; UPDATE t SET id = 4; UPDATE t SET id = 5""")
    one, two, twenty, twenty_one, three, four, five = versions(lake)
    assert expire(lake, "stream_results => true") == [0] * 6
    assert expire(lake, f"{LATER}, retain_last => 2, max_concurrent_deletes => 3")[0] == 2
    assert versions(lake) == [one, twenty, twenty_one, four, five]
    assert [lake.value(f"SELECT id FROM t VERSION AS OF {kept}") for kept in versions(lake)] == [1, 20, 21, 4, 5]
    assert str(two) in lake.fails(f"SELECT * FROM t VERSION AS OF {two}")
    assert "tag 'x'" in lake.fails(f"CALL system.expire_snapshots('t', snapshot_ids => array({three}, {one}))")

    lake.sql("""ALTER TABLE t SET TBLPROPERTIES
                ('history.expire.max-snapshot-age-ms' = 1, 'history.expire.max-ref-age-ms' = 1)""")
    assert expire(lake, "NULL")[0] == 4
    assert lake.sql("SELECT name, (SELECT id FROM t) FROM t.refs") == [["main", 5]]
    assert len(files(lake, "*.parquet")) == 1
    assert len(files(lake, "*.avro")) == 1 + lake.value("SELECT count(*) FROM t.manifests")


def test_expiring_the_snapshot_that_deleted_a_file_keeps_the_file(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id; DELETE FROM t; INSERT INTO t VALUES (2)")
    added, deleted, _ = versions(lake)
    assert expire(lake, f"snapshot_ids => array({deleted})")[0] == 0
    assert lake.value(f"SELECT id FROM t VERSION AS OF {added}") == 1


@pytest.mark.parametrize("version", [2, 3])
def test_expiry_deletes_replaced_delete_files_and_statistics(lake, version):
    lake.sql(f"""CREATE TABLE t TBLPROPERTIES ('format-version' = {version}, 'write.delete.mode' = 'merge-on-read')
                 AS SELECT * FROM range(10) r(id);
                 CALL system.compute_table_stats('t'); DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 2""")
    data, positions, equalities, _, lists, statistics = expire(lake)
    assert (data, positions, equalities, lists, statistics) == (0, 1, 0, 2, 1)
    assert lake.value("SELECT sum(id) FROM t") == 42


def test_expiry_can_drop_unused_schemas_and_specs(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id, 2 AS gone;
                CREATE OR REPLACE TABLE t PARTITIONED BY (id) AS SELECT 3 AS id""")
    expire(lake, f"{LATER}, clean_expired_metadata => true")
    metadata = json.loads(files(lake, "0*.metadata.json")[-1].read_text())
    assert (len(metadata["schemas"]), len(metadata["partition-specs"])) == (1, 1)
    assert lake.sql("ALTER TABLE t ADD COLUMN n INT; INSERT INTO t VALUES (4, 4); FROM t") == [[3, None], [4, 4]]


def test_expiry_leaves_files_outside_the_tables_folders(lake):
    lake.sql(f"""CREATE TABLE t TBLPROPERTIES ('write.data.path' = '{lake.path}/default/t2') AS SELECT 1 AS id;
                 ALTER TABLE t UNSET TBLPROPERTIES ('write.data.path'); DELETE FROM t""")
    assert "outside" in lake.run("sql", "-c", f"CALL system.expire_snapshots('t', {LATER})").stderr
    assert len(list((lake.path / "default/t2").rglob("*.parquet"))) == 1


def test_expiry_refuses_a_table_that_forbids_it_or_is_damaged(lake):
    lake.sql("CREATE TABLE t TBLPROPERTIES ('gc.enabled' = false) AS SELECT 1 AS id; UPDATE t SET id = 2")
    statement = f"CALL system.expire_snapshots('t', {LATER})"
    assert "gc.enabled" in lake.fails(statement)
    assert "gc.enabled" in lake.fails("DROP TABLE t PURGE")
    lake.sql("ALTER TABLE t UNSET TBLPROPERTIES ('gc.enabled')")
    before = files(lake, "*")
    for file in files(lake, "*.avro"):
        whole = file.read_bytes()
        header = whole[: whole.index(whole[-16:]) + 16]  # It ends with the marker that ends each block.
        for damaged in (whole[:-20], header):
            file.write_bytes(damaged)
            assert file.name in lake.fails(statement)
        file.write_bytes(whole)
    assert files(lake, "*") == before


def test_a_replaced_table_keeps_the_properties_that_guard_its_files(lake):
    lake.sql("""CREATE TABLE t COMMENT 'shared' TBLPROPERTIES ('gc.enabled' = false, a = 1) AS SELECT 1 AS id;
                CREATE OR REPLACE TABLE t TBLPROPERTIES (a = 2) AS SELECT 'one' AS word""")
    assert "gc.enabled" in lake.fails(f"CALL system.expire_snapshots('t', {LATER})")
    assert dict(lake.sql("SHOW TBLPROPERTIES t"))["a"] == "2"
    assert lake.value("SELECT description FROM (DESCRIBE DETAIL t)") == "shared"


def test_a_registered_table_expires_only_once_it_is_adopted(lake):
    lake.sql(f"""CREATE TABLE old AS SELECT 1 AS id; UPDATE old SET id = 2; DROP TABLE old;
                 CALL system.register_table('t', '{lake.path}/default/old')""")
    assert "ADOPT" in lake.fails(f"CALL system.expire_snapshots('t', {LATER})")
    assert "ADOPT" in lake.fails("ALTER TABLE t CREATE TAG x")
    lake.sql("ALTER TABLE t ADOPT")
    assert expire(lake)[0] == 1


def test_a_delta_table_is_refused_by_name(lake):
    assert "delta table" in lake.fails("CREATE TABLE t (id INT) USING DELTA; CALL system.fast_forward('t', 'a', 'b')")


def test_writers_outlive_the_expiry_of_what_they_read(lake):
    lake.sql("CREATE TABLE t AS SELECT 0 AS id, 0 AS n")
    statements = ["UPDATE t SET n = n + 1 WHERE id = 0;", "INSERT INTO t VALUES (1, 1);"] * 2
    expiry = f"CALL system.expire_snapshots('t', {LATER});"
    assert_all_succeed(race(lake, [expiry * 60, *(statement * 20 for statement in statements)]))
    assert lake.value("SELECT sum(n) FROM t") == 80
