"""Branches, tags, staged writes and expiry, made by one engine and carried on by the other."""

import pytest

REFS = "SELECT * FROM default.t.refs ORDER BY name"
LATER = "older_than => TIMESTAMP '2100-01-01 00:00:00'"


@pytest.fixture(params=["lochan", "spark"])
def turns(request, lake, spark):
    """The two engines, the one that creates the table first."""
    return (lake, spark) if request.param == "lochan" else (spark, lake)


def ids(spark, source="default.t"):
    return [row[0] for row in spark.agrees(f"SELECT id FROM {source} ORDER BY id")]


def test_branches_and_tags(lake, spark, turns):
    first, second = turns
    first.sql("CREATE TABLE t (id INT, p STRING) USING ICEBERG PARTITIONED BY (p)")
    first.sql("ALTER TABLE t CREATE BRANCH early")
    first.sql("INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')")
    start = lake.version("default.t")
    first.sql("ALTER TABLE t CREATE TAG `v-1` RETAIN 30 DAYS")
    first.sql("ALTER TABLE t CREATE BRANCH b RETAIN 9 HOURS WITH SNAPSHOT RETENTION 2 SNAPSHOTS 40 MINUTES")
    first.sql("UPDATE default.t.branch_b SET id = 10 WHERE id = 1")
    second.sql("INSERT INTO default.t.branch_b VALUES (4, 'c')")
    appended = lake.version("default.t")
    second.sql("ALTER TABLE t ADD COLUMN n INT")
    second.sql("INSERT INTO default.t.branch_early VALUES (9, 'z', 9)")
    assert len(spark.agrees(REFS)) == 4
    assert spark.agrees("SELECT * FROM t VERSION AS OF 'b' ORDER BY id")[-1] == [10, "a", None]
    assert spark.agrees("SELECT * FROM default.t.`tag_v-1` ORDER BY id")[0] == [1, "a"]
    assert ids(spark, "default.t.branch_early") == [9]

    first.sql("CALL system.fast_forward('default.t', 'main', 'b')")
    second.sql(f"CALL system.rollback_to_snapshot('default.t', {start})")
    first.sql(f"CALL system.cherrypick_snapshot('default.t', {appended})")
    with pytest.raises(Exception, match="already"):
        second.sql(f"CALL system.cherrypick_snapshot('default.t', {appended})")
    assert ids(spark) == [1, 2, 3, 4]
    lake.sql("ALTER TABLE t MERGE BRANCH b")
    spark.sql("DELETE FROM t WHERE id = 2")
    assert ids(spark) == [3, 4, 10]


def test_staged_writes(lake, spark, turns):
    first, second = turns

    def write(setting, value, statement):
        statements = [f"SET spark.wap.{setting} = {value}", statement, f"RESET spark.wap.{setting}"]
        first.sql(*statements if first is spark else [";".join(statements)])

    first.sql("CREATE TABLE t USING ICEBERG TBLPROPERTIES ('write.wap.enabled' = 'true') AS SELECT 1 AS id")
    write("id", "load", "INSERT INTO t VALUES (2)")
    write("branch", "audit", "INSERT INTO t VALUES (3)")
    assert ids(spark) == [1]
    second.sql("CALL system.fast_forward('default.t', 'main', 'audit')")
    second.sql("CALL system.publish_changes('default.t', 'load')")
    with pytest.raises(Exception, match=r"already published|Duplicate"):
        first.sql("CALL system.publish_changes('default.t', 'load')")
    assert ids(spark) == [1, 2, 3]


def test_sparks_dynamic_overwrite_is_picked_unless_its_partition_changed(lake, spark):
    lake.sql("""CREATE TABLE t PARTITIONED BY (p) AS FROM (VALUES (1, 'a'), (2, 'b')) v(id, p);
                ALTER TABLE t CREATE BRANCH b; INSERT INTO t VALUES (3, 'b')""")
    spark.sql("SET spark.sql.sources.partitionOverwriteMode = dynamic")
    spark.sql("INSERT OVERWRITE default.t.branch_b VALUES (10, 'a')")
    lake.sql(f"CALL system.cherrypick_snapshot('t', {lake.version('default.t')})")
    spark.sql("INSERT OVERWRITE default.t.branch_b VALUES (20, 'b')")
    assert "partition" in lake.fails(f"CALL system.cherrypick_snapshot('t', {lake.version('default.t')})")
    assert ids(spark) == [2, 3, 10]


def test_expiry_leaves_spark_nothing_to_expire_and_no_orphans(lake, spark):
    spark.sql(
        "CREATE TABLE t (id INT) USING ICEBERG TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')",
        "INSERT INTO t SELECT /*+ COALESCE(1) */ id FROM range(5)",
        "DELETE FROM t WHERE id = 1",
        "ALTER TABLE t CREATE TAG x",
        "DELETE FROM t WHERE id = 2",
    )
    lake.sql("UPDATE t SET id = id + 10; ALTER TABLE t CREATE BRANCH b; INSERT INTO t.branch_b VALUES (7)")
    spark.sql("INSERT OVERWRITE t VALUES (100)")
    lake.sql(f"CALL system.expire_snapshots('t', {LATER})")
    assert lake.value("SELECT count(*) FROM t.snapshots") == 3
    assert [ids(spark, f"t VERSION AS OF '{ref}'") for ref in ("x", "b", "main")] == [
        [0, 2, 3, 4],
        [7, 10, 13, 14],
        [100],
    ]

    needed = spark.sql("""SELECT file_path FROM default.t.all_files UNION SELECT path FROM default.t.all_manifests
                          UNION SELECT manifest_list FROM default.t.snapshots""")
    stored = {file.name for kind in ("parquet", "avro") for file in lake.path.rglob(f"*.{kind}")}
    assert stored == {path.rsplit("/", 1)[1] for [path] in needed}
    assert spark.sql(f"CALL system.expire_snapshots('default.t', {LATER})") == [[0] * 6]

    lake.sql("ALTER TABLE t DROP TAG x; ALTER TABLE t DROP BRANCH b; INSERT INTO t VALUES (101)")
    spark.sql(f"CALL system.expire_snapshots('default.t', {LATER})")
    assert ids(spark) == [100, 101]


def test_sparks_expiry_keeps_the_files_that_main_took_from_a_branch(lake, spark):
    spark.sql(
        f"""CREATE TABLE t (id INT NOT NULL) LOCATION 'file:{lake.folder}/t'
            TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.metadata.metrics.default' = 'none')""",
        "INSERT INTO t VALUES (0)",
        "ALTER TABLE t CREATE BRANCH b",
        "INSERT INTO default.t.branch_b SELECT /*+ COALESCE(1) */ id FROM range(1, 4)",
        "DELETE FROM default.t.branch_b WHERE id = 2",
    )
    lake.sql("INSERT INTO t VALUES (4); ALTER TABLE t MERGE BRANCH b; ALTER TABLE t DROP BRANCH b")
    spark.sql(f"CALL system.expire_snapshots('default.t', {LATER})")
    assert ids(spark) == [0, 1, 3, 4]


def test_an_overwrite_that_deletes_by_position_is_not_picked_without_its_deletes(lake, spark):
    lake.sql("""
        CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS SELECT i AS id FROM range(2) r(i);
        ALTER TABLE t ADD PARTITION FIELD id; ALTER TABLE t CREATE BRANCH b; INSERT INTO t VALUES (2);
        SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE default.t.branch_b VALUES (1)""")
    assert "not append" in spark.fails(f"CALL system.cherrypick_snapshot('default.t', {lake.version('default.t')})")
