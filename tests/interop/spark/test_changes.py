"""table_changes and MERGE BRANCH over the deletes, upserts and compactions of other engines."""

import pytest

from .test_row_deletes import commit_as_flink, create, ids, modes


def last_changes(lake):
    return lake.sql("SELECT _change_type, id, n FROM table_changes('t', 'main') ORDER BY ALL")


@pytest.mark.parametrize("version", [2, 3])
def test_each_kind_of_commit_shows_just_the_rows_that_it_changed(lake, spark, version):
    create(spark, f"'format-version' = '{version}', 'write.delete.granularity' = 'partition', {modes('merge-on-read')}")
    spark.sql("DELETE FROM t WHERE id = 0", "UPDATE t SET n = 1 WHERE id = 1")
    assert last_changes(lake) == [["delete", 1, 0], ["insert", 1, 1]]
    commit_as_flink(spark, '"id"', ["0", "1", "2", "5"], partition="a", inserts=['2, "a", 2'])
    assert last_changes(lake) == [["delete", 1, 1], ["delete", 2, 0], ["insert", 2, 2]]
    commit_as_flink(spark, '"n"', ["2"], partition="a")
    lake.sql("ALTER TABLE t DROP COLUMN n; ALTER TABLE t ADD COLUMN n INT")
    assert last_changes(lake) == [["delete", 2, None]]
    spark.sql("CALL system.rewrite_manifests('default.t')")
    assert last_changes(lake) == []
    net = """SELECT id FROM table_changes('t', '2000-01-01')
             GROUP BY id HAVING sum(if(_change_type = 'insert', 1, -1)) <> 0 ORDER BY id"""
    assert lake.sql(net) == [[row] for row in range(3, 10)]


@pytest.mark.parametrize("version", [2, 3])
def test_a_merge_brings_equality_deletes_as_the_rows_that_they_hit(lake, spark, version):
    create(lake, f"'format-version' = '{version}'")
    lake.sql("ALTER TABLE t CREATE TAG start")
    commit_as_flink(spark, '"id"', ["1", "2", "20"], partition="a", inserts=['2, "a", 2'])
    lake.sql("""ALTER TABLE t CREATE BRANCH b; CALL system.set_current_snapshot('t', ref => 'start');
                INSERT INTO t VALUES (20, 'a', 0); ALTER TABLE t MERGE BRANCH b""")
    assert ids(spark, "p = 'a'") == [0, 2, 3, 4, 20]
    assert last_changes(lake) == [["delete", 1, 0], ["delete", 2, 0], ["insert", 2, 2]]
