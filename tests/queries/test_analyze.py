"""The counts that ANALYZE stores, and what the planner makes of them."""

import re


def counts(lake, table="t"):
    plan = lake.run("sql", stdin=f"EXPLAIN SELECT * FROM {table}").stdout
    return {name: int(count) for name, count in re.findall(r"(\w+): ~(\d+)", plan)}


def test_small_counts_are_exact_and_large_ones_close(lake):
    lake.sql("""CREATE TABLE t PARTITIONED BY (p) AS
                SELECT i AS id, i % 3 AS p, (i % 4096)::STRING AS text, NULL::INT AS nothing, [i] AS items
                FROM range(300000) r(i)""")
    assert counts(lake) == {}
    lake.sql("ANALYZE TABLE t")
    found = counts(lake)
    assert abs(found.pop("id") - 300000) < 15000
    assert found == {"p": 3, "text": 4096, "nothing": 0}


def test_a_count_serves_later_versions_until_there_is_a_newer_one(lake):
    lake.sql("""CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
                AS SELECT i AS id, i % 2 AS odd FROM range(10) r(i)""")
    first = lake.version("default.t")
    lake.sql("INSERT INTO t VALUES (10, 0); ANALYZE TABLE t; DELETE FROM t WHERE id < 4")
    assert (counts(lake), counts(lake, f"t VERSION AS OF {first}")) == ({"id": 11, "odd": 2}, {})
    lake.sql("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS id; ALTER TABLE t RENAME COLUMN id TO n")
    assert counts(lake) == {"n": 7, "odd": 2}
    lake.sql(f"CALL system.compute_table_stats('t', {first}, array('id'))")
    assert counts(lake, f"t VERSION AS OF {first}") == {"id": 10}
    assert counts(lake) == {"n": 7, "odd": 2}

    # Plans need only the table's metadata.
    [path] = lake.path.rglob(f"{first}-*.stats")
    path.unlink()
    assert counts(lake, f"t VERSION AS OF {first}") == {"id": 10}


def test_the_planner_expects_a_join_on_few_values_to_multiply_rows(lake):
    def estimate():
        plan = lake.run("sql", stdin="EXPLAIN SELECT * FROM t a JOIN t b ON a.kind = b.kind").stdout
        return max(int(rows.replace(",", "")) for rows in re.findall(r"~([\d,]+) rows", plan))

    lake.sql("CREATE TABLE t AS SELECT i AS id, md5((i % 4)::STRING) AS kind FROM range(1000) r(i)")
    assert estimate() == 1000
    lake.sql("ANALYZE TABLE t")
    assert estimate() == 1000 * 1000 // 4


def test_a_reader_may_not_analyze_and_a_purge_removes_the_file(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert "read-only" in lake.fails("ANALYZE TABLE t", "--read-only")
    assert not list(lake.path.rglob("*.stats"))
    done = lake.run("sql", stdin="CALL system.compute_table_stats('t')")
    [path] = lake.path.rglob("*.stats")
    assert str(path) in done.stdout + done.stderr
    lake.sql("DROP TABLE t PURGE")
    assert not path.exists()
