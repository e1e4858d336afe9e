"""A file that one process queries again is read from decompressed pages, and must give the same rows."""

import random
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lochan
from table_folders import KINDS, data_files

ROWS = """SELECT i AS id, nullif(hash(i) % 100000, 7)::BIGINT AS n, 'text ' || (hash(i) % 900000) AS s,
                 (i % 1000)::DECIMAL(9,2) AS d, [i, NULL, i % 3] AS l, {'a': i % 77, 'b': i::STRING} AS r
          FROM range(150000) r(i)"""
QUERIES = [
    "SELECT count(*), sum(hash(x)) FROM {} x",
    "SELECT s, l FROM {} WHERE id = 140001",
    "SELECT count(*), sum(n) FROM {} WHERE s LIKE '%77' AND r.a < 9",
]


def damage(file):
    """The first page of the column s."""
    with file.open("r+b") as damaged:
        damaged.seek(pq.read_metadata(file).row_group(0).column(2).data_page_offset)
        damaged.write(b"\xff" * 1000)


def thrice(lake, table, setup=""):
    """The answers of one process, which are checked against those of a new one for each query."""
    first = [row for query in QUERIES for row in lake.sql(query.format(table))]
    assert lake.sql(setup + ";".join(query.format(table) for query in QUERIES * 3)) == first * 3


@pytest.mark.parametrize("kind", ["iceberg-vectors", "delta-vectors", "hudi"])
def test_answers_stay_the_same(lake, kind):
    lake.sql(f"CREATE TABLE t {KINDS[kind].format('')} AS {ROWS}; DELETE FROM t WHERE id % 100 = 3")
    thrice(lake, "t")


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4", "brotli", "none"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_pages_of_another_writer(lake, codec, version):
    lake.sql(f"COPY ({ROWS}) TO 'rows.parquet'")
    (lake.folder / "files").mkdir()
    options = {"data_page_size": 20_000, "row_group_size": 60_000, "write_page_checksum": True}
    rows = pq.read_table(lake.folder / "rows.parquet").append_column("void", pa.nulls(150000, pa.int64()))
    pq.write_table(rows, lake.folder / "files/a.parquet", compression=codec, data_page_version=version, **options)
    thrice(lake, "parquet.`files`")


def test_pages_that_the_memory_limit_drives_out_are_read_again(lake):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    squeeze = "SELECT sum(hash(x)) FROM t x; SELECT count(DISTINCT i) FROM range(3000000) r(i);"
    answers = lake.sql(f"SET memory_limit = '100MB'; SET threads = 1; {squeeze * 4}")
    assert answers == answers[:2] * 4


def test_the_third_query_reads_no_page(lake):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    [file] = data_files(lake.path)
    query = "SELECT sum(hash(s))::STRING FROM t"
    with lochan.connect(lake.path) as session:
        answers = [session.sql(query).fetchall() for _ in range(2)]
        damage(file)
        assert answers == [session.sql(query).fetchall()] * 2
    assert file.name in lake.fails(query)


def test_damage_that_only_a_later_query_meets_names_the_file(lake):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    [file] = data_files(lake.path)
    damage(file)
    assert file.name in lake.fails("SELECT sum(n) FROM t; SELECT sum(hash(s)) FROM t")


def test_merged_logs_are_those_of_each_version(lake):
    lake.sql("CREATE TABLE t USING HUDI TBLPROPERTIES (type = 'mor', primaryKey = 'id') AS FROM range(10) r(id)")
    steps = "".join(f"DELETE FROM t WHERE id = {n}; SELECT count(*) FROM t; SELECT count(*) FROM t;" for n in range(3))
    assert lake.sql(steps) == [[9], [9], [8], [8], [7], [7]]
    versions = lake.sql("SELECT snapshot_id FROM t.snapshots ORDER BY 1")
    past = "".join(f"SELECT count(*) FROM t VERSION AS OF {version};" for [version] in versions * 2)
    assert lake.sql(past) == [[10], [9], [8], [7]] * 2


def test_a_file_that_takes_the_name_and_size_of_another_is_read_anew(lake):
    folder = lake.folder / "table"
    with lochan.connect(lake.path) as session:
        for first in (1, 2):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            numbers = [0, first, *range(3, 300000)]
            pq.write_table(pa.table({"n": numbers}), folder / "2026-01-01-part-0.parquet", use_dictionary=False)
            lake.sql(f"CONVERT TO DELTA parquet.`{folder}`")
            for _ in range(3):
                assert session.sql(f"SELECT sum(n)::BIGINT FROM delta.`{folder}`").fetchall() == [(sum(numbers),)]


def test_a_last_page_that_lies_near_the_end_of_the_file(lake):
    numbers = pa.array([random.Random(n).getrandbits(63) for n in range(100001)])
    (lake.folder / "files").mkdir()
    bare = {"store_schema": False, "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"n": numbers}), lake.folder / "files/a.parquet", **bare)
    assert lake.sql("SELECT sum(n) FROM parquet.`files`;" * 3) == [[sum(numbers.to_pylist())]] * 3
