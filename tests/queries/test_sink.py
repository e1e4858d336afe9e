"""The files that writes leave: their number, size and statistics, and that a failed write leaves none."""

import pyarrow.parquet as pq
import pytest

from table_folders import TARGET_SIZE

ROW_GROUP_ROWS = 122880


def files_under(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_nan_in_an_early_row_group_is_counted(lake, using):
    lake.sql(f"""CREATE TABLE t {using} AS
                 SELECT CASE WHEN i = 0 THEN 'NaN'::DOUBLE ELSE 1 END AS x FROM range({3 * ROW_GROUP_ROWS}) r(i)""")
    [[path]] = lake.sql("SELECT file_path FROM t.files")
    assert pq.read_metadata(path).num_row_groups == 3
    assert lake.sql("SELECT x FROM t WHERE x > 5") == [["NaN"]]
    assert lake.sql("DELETE FROM t WHERE x <= 1; SELECT x FROM t") == [["NaN"]]


def test_iceberg_bounds_put_negative_zero_first(lake):
    lake.sql("CREATE TABLE t AS SELECT * FROM (VALUES (0.0::DOUBLE), ('-0.0'::DOUBLE), ('NaN'::DOUBLE)) v(x)")
    bounds = lake.sql("SELECT lower_bounds[1], upper_bounds[1], nan_value_counts[1] FROM t.files")
    assert bounds == [["0000000000000080", "0000000000000000", 1]]
    assert lake.value("SELECT count(x) FROM t WHERE x = 0") == 2


def test_wide_decimal_bounds_span_all_row_groups(lake, using):
    rows = 2 * ROW_GROUP_ROWS
    lake.sql(f"CREATE TABLE t {using} AS SELECT (i - {ROW_GROUP_ROWS})::DECIMAL(30,2) AS x FROM range({rows}) r(i)")
    assert lake.value(f"SELECT count(x) FROM t WHERE x IN (-{ROW_GROUP_ROWS}, {ROW_GROUP_ROWS - 1})") == 2


def test_a_sum_of_integers_is_stored_and_exported_exactly(lake, using):
    query = f"SELECT sum(n) AS total FROM (VALUES ({2**53}), (1)) v(n)"
    lake.sql(f"CREATE TABLE t {using} AS {query}; COPY ({query}) TO 'out.parquet'")
    assert lake.value("SELECT total FROM t") == 2**53 + 1
    assert pq.read_table(lake.folder / "out.parquet")["total"][0].as_py() == 2**53 + 1


def test_a_column_read_twice_by_an_update_keeps_each_rows_own_value(lake, using):
    lake.sql(f"""CREATE TABLE t {using} AS
                 SELECT i AS id, [i] AS a, 0::BIGINT AS b, 0::BIGINT AS c FROM range(5000) r(i);
                 UPDATE t SET b = id, c = id, a = [id, id] WHERE id % 7 = 4""")
    assert lake.value("SELECT count(*) FROM t WHERE b = id AND c = id AND a = [id, id] AND id % 7 = 4") == 714
    assert lake.sql("SELECT count(*), count(DISTINCT id) FROM t") == [[5000, 5000]]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE t SET n = s.n FROM s WHERE t.id = s.id",
        "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n",
        "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.n = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET *",
        "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.n > 0 THEN DELETE",
    ],
)
def test_two_source_rows_cannot_change_one_row(lake, using, statement):
    lake.sql(f"""CREATE TABLE t {using} AS SELECT i AS id, 0 AS n FROM range(300000) r(i);
                 CREATE TABLE s AS SELECT i AS id, 1 AS n FROM range(300000) r(i); INSERT INTO s VALUES (48213, 2)""")
    before = files_under(lake.path)
    assert "id = 48213" in lake.fails(statement)
    assert files_under(lake.path) == before


def test_deletes_count_physical_rows_in_every_row_group(lake, using):
    rows = 3 * ROW_GROUP_ROWS
    gone = [0, 2047, 2048, ROW_GROUP_ROWS + 5, rows - 1]
    lake.sql(
        f"CREATE TABLE t {using} AS SELECT i AS id FROM range({rows}) r(i); DELETE FROM t WHERE id IN {tuple(gone)}"
    )
    assert lake.sql(f"SELECT i FROM range({rows}) r(i) ANTI JOIN t ON i = id ORDER BY i") == [[i] for i in gone]
    assert lake.value("SELECT count(id) FROM t") == rows - len(gone)


def test_only_the_files_that_hold_changed_rows_are_rewritten(lake, using):
    lake.sql(f"CREATE TABLE t {using} PARTITIONED BY (p) AS SELECT i AS id, i % 4 AS p FROM range(40) r(i)")
    before = dict(lake.sql("SELECT partition.p, file_path FROM t.files"))
    lake.sql("UPDATE t SET id = -1 WHERE id = 6")
    after = lake.sql("SELECT partition.p, file_path FROM t.files")
    assert [p for p, path in after if path != before[p]] == [2]


def test_each_of_many_partitions_gets_one_file_within_a_memory_limit(lake, using):
    lake.sql(f"""SET memory_limit = '150MB'; CREATE TABLE t {using} PARTITIONED BY (p) AS
                 SELECT i AS id, i % 700 AS p, md5(i::VARCHAR) || repeat('x', 200) AS pad FROM range(700000) r(i)""")
    assert lake.sql("SELECT count(*), min(record_count), max(record_count) FROM t.files") == [[700, 1000, 1000]]
    assert lake.sql("SELECT count(DISTINCT id), count_if(id % 700 <> p) FROM t") == [[700000, 0]]


def test_null_is_a_partition_of_its_own(lake, using):
    values = "(1, NULL), (2, '__HIVE_DEFAULT_PARTITION__'), (3, 'null')"
    lake.sql(f"CREATE TABLE t (id INT, p STRING) {using} PARTITIONED BY (p); INSERT INTO t VALUES {values}")
    assert lake.sql("SELECT * FROM t ORDER BY id") == [[1, None], [2, "__HIVE_DEFAULT_PARTITION__"], [3, "null"]]


def test_files_roll_at_the_target_size(lake, table_format, using):
    key = TARGET_SIZE[table_format]
    lake.sql(f"""CREATE TABLE t {using} TBLPROPERTIES ('{key}' = '1000000') AS
                 SELECT hash(i)::UHUGEINT AS a, md5(i::VARCHAR) AS b FROM range(300000) r(i)""")
    sizes = sorted(size for [size] in lake.sql("SELECT file_size_in_bytes FROM t.files"))
    assert len(sizes) > 4
    assert 1000000 <= sizes[1] <= sizes[-1] < 2000000
    assert lake.value("SELECT count(DISTINCT b) FROM t") == 300000


def test_a_write_that_fails_late_leaves_no_file(lake, table_format, using):
    key = TARGET_SIZE[table_format]
    lake.sql(f"CREATE TABLE t (id BIGINT NOT NULL, pad STRING) {using} TBLPROPERTIES ('{key}' = '1000000')")
    before = files_under(lake.path)
    assert "NOT NULL" in lake.fails("INSERT INTO t SELECT nullif(i, 399999), md5(i::VARCHAR) FROM range(400000) r(i)")
    assert files_under(lake.path) == before


def test_raising_the_delta_protocol_prints_a_notice(lake):
    assert "reader version" not in lake.run("sql", "-c", "CREATE TABLE t (id INT) USING DELTA").stderr
    notice = lake.run("sql", "-c", "ALTER TABLE t ADD COLUMN seen TIMESTAMP_NTZ").stderr
    assert "reader version 3" in notice
    assert "timestampNtz" in notice
