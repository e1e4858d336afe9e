"""Loads, folders, COPY and backups, in every store."""

import gzip
import shutil

import pytest

from conftest import without_hudi

ROWS = "SELECT i AS id, 'r' || i % 2 AS region FROM range(6) r(i)"


def test_files_are_written_queried_and_loaded_once(lake, anywhere):
    for name in ["a.csv", "b.csv.gz", "c.jsonl", "d/e f+%é.parquet", "g.xlsx"]:
        lake.sql(f"COPY ({ROWS}) TO '{anywhere}/in/{name}'")
    assert lake.value(f"SELECT count(*) FROM read_csv('{anywhere}/in/*.csv*')") == 12
    assert lake.value(f"SELECT sum(id) FROM '{anywhere}/in/**/*.parquet'") == 15
    lake.run("ingest", f"{anywhere}/in/*.csv", "--into", "t")
    assert "skipped 1 file" in lake.run("ingest", f"{anywhere}/in", "--into", "t").stdout
    lake.sql(f"COPY INTO t FROM '{anywhere}/in/'")
    assert lake.sql("SELECT count(*), sum(id) FROM t") == [[30, 75]]
    lake.sql(f"COPY (SELECT 1 AS id) TO '{anywhere}/in/a.csv'")
    assert "has changed" in lake.fails(f"COPY INTO t FROM '{anywhere}/in/'")
    assert "no file matches" in lake.fails(f"COPY INTO t FROM '{anywhere}/none'")


@without_hudi("its files need meta columns")
def test_a_partitioned_folder_is_queried_and_converted(lake, anywhere, table_format):
    for kind in ("csv", "parquet"):
        for mode in ("", ", OVERWRITE"):
            lake.sql(f"COPY ({ROWS}) TO '{anywhere}/{kind}' (FORMAT {kind}, PARTITION_BY (region){mode})")
        assert lake.value(f"SELECT sum(id) FROM {kind}.`{anywhere}/{kind}` WHERE region = 'r1'") == 9
    lake.sql(f"CREATE TABLE t USING PARQUET LOCATION '{anywhere}/parquet'; CONVERT TO {table_format} t")
    assert lake.sql("DELETE FROM t WHERE id = 1; SELECT sum(id) FROM t") == [[14]]
    lake.run("verify", "t", "--deep")


@pytest.mark.full
def test_a_backup_goes_from_the_disk_to_a_store_and_back(lake, anywhere, using):
    warehouse = lake.env.pop("LOCHAN_WAREHOUSE")
    lake.sql(f"CREATE TABLE t {using} PARTITIONED BY (region) AS {ROWS}; DELETE FROM t WHERE id = 0")
    lake.run("backup", f"{anywhere}/backup")
    shutil.rmtree(lake.path)
    lake.run("restore", f"{anywhere}/backup", "--warehouse", warehouse)
    lake.sql("DELETE FROM t WHERE id = 1")
    lake.run("backup", "second")
    lake.sql("DROP TABLE t PURGE")
    assert lake.sql(f"SELECT * FROM glob('{warehouse}/default/**')") == []
    lake.run("restore", "second")
    assert lake.value("SELECT sum(id) FROM t") == 14


def test_a_file_of_many_parts(lake, anywhere, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT i, hash(i) % 9000000000000000000 AS h FROM range(2500000) r(i)")
    assert lake.value("SELECT max(file_size_in_bytes) FROM t.files") > 16 << 20
    assert lake.value("SELECT count(*) FROM t WHERE h = hash(i) % 9000000000000000000") == 2_500_000


def test_a_bucket_that_is_not_there_is_no_empty_one(lake, on_s3):
    (lake.folder / "a.csv.gz").write_bytes(gzip.compress(b"a\n1\n"))
    assert (
        "does not exist" in lake.run("ingest", "a.csv.gz", "--into", "t", "--warehouse", "s3://absent", status=1).stderr
    )
    assert "bucket" in lake.fails("SELECT * FROM delta.`s3://absent/t`")
    assert "two slashes" in lake.fails(f"FROM read_csv('{on_s3}/a//b.csv')")


def test_a_file_that_is_rewritten_at_once_is_read_anew(lake, anywhere):
    file = f"{anywhere}/x.parquet"
    rounds = "".join(f"COPY (SELECT {i} AS i) TO '{file}'; FROM read_parquet('{file}');" for i in range(4))
    assert lake.sql(rounds) == [[0], [1], [2], [3]]
    load = f"COPY INTO t FROM '{file}'"
    assert "has changed" in lake.fails(f"CREATE TABLE t (i INT); {load}; COPY (SELECT 4 AS i) TO '{file}'; {load}")
