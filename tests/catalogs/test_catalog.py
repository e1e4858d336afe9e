"""Shares catalog.db with PyIceberg's SQL catalog, and moves it."""

import contextlib
import shutil
import sqlite3

import pyarrow as pa
import pytest
from deltalake import DeltaTable
from pyiceberg.catalog.sql import SqlCatalog

from serving import Server

ROWS = pa.table({"id": [1, 2]})


def peer_catalog(lake):
    return SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db", warehouse=lake.path.as_uri())


def names(lake, statement, *flags):
    return [record["name"] for record in lake.records(statement, *flags)]


def test_pyiceberg_sees_our_schemas_and_only_our_iceberg_tables(lake):
    lake.sql("""
        CREATE SCHEMA Silver;
        CREATE TABLE silver.i (id INT);
        CREATE TABLE silver.d (id INT) USING DELTA;
        CREATE VIEW silver.v AS SELECT 1 AS id
    """)
    peer = peer_catalog(lake)
    assert sorted(peer.list_namespaces()) == [("Silver",), ("default",)]
    assert peer.list_tables("Silver") == [("Silver", "i")]

    peer.create_table("default.theirs", ROWS.schema).append(ROWS)
    peer.rename_table("Silver.i", "Silver.j")
    assert lake.value("SELECT sum(id) FROM theirs") == 3
    assert names(lake, "USE silver; SHOW TABLES") == ["d", "j", "v"]


def test_we_take_up_a_catalog_that_pyiceberg_made(lake):
    lake.path.mkdir()
    peer = peer_catalog(lake)
    peer.create_namespace("raw")
    table = peer.create_table("raw.t", ROWS.schema)
    table.append(ROWS)
    peer.update_namespace_properties("raw", removals={"exists"})  # It now exists only through its table.

    before = (lake.path / "catalog.db").read_bytes()
    assert names(lake, "SHOW SCHEMAS") == ["default", "raw"]
    assert lake.value("SELECT count(*) FROM raw.t") == 2
    assert (lake.path / "catalog.db").read_bytes() == before

    lake.sql("INSERT INTO raw.t VALUES (3)")
    assert table.refresh().scan().to_arrow().num_rows == 3
    assert "overlaps" in lake.fails(f"CREATE TABLE u (id INT) LOCATION '{lake.path}/raw/t/data'")
    lake.sql("DROP TABLE raw.t")
    assert sorted(peer.list_namespaces()) == [("default",), ("raw",)]


def test_delta_rs_opens_a_table_with_an_awkward_name(lake):
    lake.sql("CREATE SCHEMA `catalog.db`; CREATE TABLE `catalog.db`.`50% é/..` USING DELTA AS SELECT 1 AS id")
    [log] = lake.path.glob("*/*/_delta_log")
    assert DeltaTable(log.parent).to_pyarrow_dataset().to_table().to_pylist() == [{"id": 1}]


def test_the_catalog_alone_may_move(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    (lake.folder / "other").mkdir()
    (lake.path / "catalog.db").rename(lake.folder / "other/catalog.db")
    script = f"ALTER TABLE t RENAME TO u; CREATE TABLE t {using} AS SELECT 2 AS id; FROM u"
    assert lake.value(script, "--lake", "other") == 1


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE CREDENTIAL c (TYPE S3 SECRET 'hunter2')",
        "CREATE CREDENTIAL c (TYPE S3,\n SECRET 'a' 'hunter2')",
        "CREATE CREDENTIAL c (TYPE S3, SECRET 'hunter2)",
        "CREATE CREDENTIAL c (TYPE S3, hunter2 'x')",
        "CREATE CREDENTIAL c (TYPE S3, SCOPE 's3://key:hunter2@b')",
        "CREATE CREDENTIAL c (TYPE AZURE, ENDPOINT 'https://host/?sig=hunter2')",
        "CREAT CREDENTIAL c (TYPE GCS, TOKEN 'hunter2')",
        "CREATE SECRET (TYPE S3, SECRET 'hunter2')",
        "CREATE CREDENTIAL c (TYPE GCS, TOKEN 'hunter2'); SELECT nothing",
    ],
)
def test_no_error_shows_a_secret(lake, statement):
    assert "hunter2" not in lake.fails(statement)


@pytest.mark.parametrize("catalog", ["host=db dbname=lake password=hunter2", "postgresql:/u:hunter2@db/lake"])
def test_a_mistyped_server_is_no_file(lake, catalog):
    assert "hunter2" not in lake.fails("CREATE TABLE t (id INT)", "--catalog", catalog)
    assert list(lake.folder.iterdir()) == []


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_many_commits_leave_the_journal_as_it_was(lake, mode):
    lake.sql("CREATE TABLE t (n INT)")
    with contextlib.closing(sqlite3.connect(lake.path / "catalog.db")) as other:
        other.execute(f"PRAGMA journal_mode = {mode}")
        other.execute("SELECT * FROM iceberg_tables").fetchall()
        assert lake.value("INSERT INTO t VALUES (1);" * 40 + "SELECT count(*) FROM t") == 40
        assert other.execute("PRAGMA journal_mode").fetchall() == [(mode,)]
    assert not (lake.path / "catalog.db-journal").exists()


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(path.with_name("old"))])
def test_a_process_whose_catalog_was_replaced_leaves_the_new_one_alone(lake, remove):
    lake.sql("CREATE TABLE t (n INT)")
    server = Server(lake)
    remove(lake.path)
    lake.sql("CREATE TABLE u (n INT)")
    with contextlib.closing(sqlite3.connect(lake.path / "catalog.db")) as writer:
        writer.execute("PRAGMA synchronous = OFF")  # The journal then looks complete from the start.
        writer.execute("UPDATE iceberg_tables SET table_name = 'v'")
        assert server.admin.send("GET", "namespaces").status_code >= 500
        assert (lake.path / "catalog.db-journal").exists()
        writer.commit()
    assert "deleted, moved or replaced" in server.log_file.read_text()
    assert names(lake, "SHOW TABLES") == ["v"]
