"""The order of rows in the files of a table that has a sort order."""

import itertools
import math

import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType


def files(lake):
    return [task.file for task in StaticTable.from_metadata(str(lake.path / "default/t")).scan().plan_files()]


def stored(file, column):
    return pq.ParquetFile(file.file_path).read([column])[column].to_pylist()


def shuffled(count):
    """The numbers below `count`, as `i`."""
    return f"(SELECT n * 7919 % {count} AS i FROM range({count}) r(n))"


BUCKET = BucketTransform(4).transform(LongType())


@pytest.mark.parametrize(
    ("order", "key"),
    [
        ("id DESC", lambda i: -i),
        ("s.tens NULLS LAST, id", lambda i: (i % 10 or 99, i)),
        ("s.tens DESC NULLS FIRST, id DESC", lambda i: (-(i % 10 or 99), -i)),
        ("s.tens, id", lambda i: (i % 10, i)),
        ("s.tens DESC, id", lambda i: (-(i % 10), i)),
        ("bucket(4, id), id DESC", lambda i: (BUCKET(i), -i)),
        ("truncate(1, text) DESC, id", lambda i: (-(i % 3), i)),
        ("truncate(1000, price), id DESC", lambda i: (i // 10, -i)),
        ("day(moment) DESC, id", lambda i: (-((i - 30) // 24), i)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_directions_nulls_and_transforms(lake, order, key):
    lake.sql(f"""CREATE TABLE t (id BIGINT, s STRUCT<tens: INT>, text STRING, price DECIMAL(30,2),
                   moment TIMESTAMP_LTZ);
                 ALTER TABLE t WRITE ORDERED BY {order}; SET TIME ZONE 'Asia/Tokyo';
                 INSERT INTO t SELECT i, CASE WHEN i % 10 > 0 THEN {{'tens': i % 10}} END,
                   CASE i % 3 WHEN 0 THEN 'z' WHEN 1 THEN 'é' ELSE '😀' END || md5(i::STRING), i,
                   to_timestamp((i - 30) * 3600) FROM {shuffled(100)}""")
    [file] = files(lake)
    assert stored(file, "id") == sorted(range(100), key=key)
    assert file.sort_order_id == 1


def test_floats_keep_their_zeros_and_sort_as_iceberg_has_it(lake):
    values = ["-Infinity", "-1.5", "-0.0", "-0.0", "0.0", "0.0", "2.0", "Infinity", "NaN"]
    rows = ", ".join(f"('{value}'::DOUBLE)" for value in values[::-2] + values[1::2])
    lake.sql(f"CREATE TABLE t (x DOUBLE); ALTER TABLE t WRITE ORDERED BY x; INSERT INTO t VALUES {rows}, (NULL)")
    [file] = files(lake)
    assert str(stored(file, "x")) == str([None, *map(float, values)])


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_every_kind_of_write_sorts(lake, mode):
    (lake.folder / "in.csv").write_text("id,p\n2003,0\n2001,0\n2002,0\n")
    modes = ", ".join(f"'write.{kind}.mode' = '{mode}'" for kind in ("delete", "update", "merge"))
    lake.sql(f"""CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('format-version' = 3, {modes})
                 AS SELECT i AS id, i % 2 AS p FROM {shuffled(100)};
                 ALTER TABLE t WRITE ORDERED BY id""")
    known = set()

    def new_files():
        paths = {path for [path] in lake.sql("SELECT DISTINCT file_path FROM t.data_files")} - known
        known.update(paths)
        return [pq.ParquetFile(path).read()["id"].to_pylist() for path in paths]

    assert all(ids != sorted(ids) for ids in new_files())
    for statement in [
        "DELETE FROM t WHERE id = 7; UPDATE t SET id = -id WHERE id % 3 = 0",
        f"INSERT INTO t SELECT i + 1000, i % 2 FROM {shuffled(100)}",
        f"""MERGE INTO t USING {shuffled(200)} s ON id = i
            WHEN MATCHED THEN UPDATE SET id = 500 - id WHEN NOT MATCHED THEN INSERT VALUES (i, 1)""",
        "COPY INTO t FROM 'in.csv'",
        "INSERT OVERWRITE t SELECT * FROM t ORDER BY id DESC",
    ]:
        lake.sql(statement)
        written = new_files()
        assert written, statement
        assert all(ids == sorted(ids) for ids in written), statement


def test_more_rows_than_fit_in_memory_make_files_that_do_not_overlap(lake):
    count = 1_000_000
    lake.sql(f"""CREATE TABLE t (id BIGINT, pad STRING) TBLPROPERTIES ('write.target-file-size-bytes' = 6000000);
                 ALTER TABLE t WRITE ORDERED BY id; SET memory_limit = '150MB'; SET threads = 2;
                 INSERT INTO t SELECT i, md5(i::STRING) || repeat('x', 300) FROM {shuffled(count)}""")
    runs = sorted(stored(file, "id") for file in files(lake))
    assert len(runs) > 2
    assert list(itertools.chain(*runs)) == list(range(count))
    assert lake.value("SELECT count_if(pad = md5(id::STRING) || repeat('x', 300)) FROM t") == count


def test_each_of_many_partitions_is_sorted(lake):
    lake.sql(f"""CREATE TABLE t (id BIGINT) PARTITIONED BY (truncate(30, id)); ALTER TABLE t WRITE ORDERED BY id;
                 INSERT INTO t SELECT i FROM {shuffled(5000)}""")
    runs = sorted(stored(file, "id") for file in files(lake))
    assert len(runs) == math.ceil(5000 / 30)
    assert list(itertools.chain(*runs)) == list(range(5000))


def test_an_unordered_table_claims_no_order(lake):
    lake.sql("""CREATE TABLE t (id INT); ALTER TABLE t WRITE ORDERED BY id; ALTER TABLE t WRITE UNORDERED;
                INSERT INTO t VALUES (2), (1)""")
    [file] = files(lake)
    assert (stored(file, "id"), file.sort_order_id or 0) == ([2, 1], 0)


@pytest.mark.parametrize("order", ["moment DESC", "hour(moment) DESC, id DESC"])
def test_version_3_types_go_through_sorting_bloom_filters_and_analyze(lake, order):
    columns = ["nothing", "body", "moment", "place", "id"]
    blooms = ", ".join(f"'write.parquet.bloom-filter-enabled.column.{name}' = true" for name in columns)
    lake.sql(f"""CREATE TABLE t (nothing VOID, body VARIANT, moment TIMESTAMPTZ_NS, place GEOMETRY, id INT)
                 TBLPROPERTIES ({blooms}); ALTER TABLE t WRITE ORDERED BY {order};
                 INSERT INTO t SELECT NULL, parse_json('[' || i || ']'), '2026-01-01 00:00:00.00000000' || i || 'Z',
                   ST_Point(i, 0), i FROM {shuffled(10)};
                 ANALYZE TABLE t""")
    assert lake.sql("SELECT id, body[0]::INT, ST_X(place)::INT FROM t") == [[i, i, i] for i in range(9, -1, -1)]
    assert lake.value("SELECT body[0]::INT FROM t WHERE id = 4") == 4
    assert "moment: ~10" in lake.run("sql", stdin="EXPLAIN FROM t").stdout
