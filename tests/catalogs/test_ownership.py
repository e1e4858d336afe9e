"""Two catalogs, or two copies of one, over one warehouse."""

import shutil

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

COPY = ("--lake", "copy")
EXPIRE = "CALL system.expire_snapshots('t', now() + INTERVAL 1 DAY, 1)"


@pytest.fixture(autouse=True)
def warehouse(lake):
    lake.env["LOCHAN_WAREHOUSE"] = str(lake.folder / "warehouse")


def copy_catalog(lake):
    shutil.copytree(lake.path, lake.folder / "copy")


def append_with_pyiceberg(lake, times=1):
    table = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("default.t")
    for _ in range(times):
        table.append(pa.table({"id": [3]}))


def test_a_warehouse_takes_one_catalog(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert "another catalog" in lake.fails("CREATE TABLE u (id INT)", *COPY)
    assert lake.value("CREATE TABLE t USING ICEBERG LOCATION 'elsewhere' AS SELECT 2 AS id; FROM t", *COPY) == 2
    lake.sql("DROP TABLE t; CALL system.register_table('t', 'warehouse/default/t')", *COPY)
    assert "another catalog" in lake.fails("ALTER TABLE t ADOPT", *COPY)
    (lake.folder / "warehouse/.lochan-catalog-id").unlink()
    lake.sql("ALTER TABLE t ADOPT; INSERT INTO t VALUES (2)", *COPY)
    assert "another catalog" in lake.fails("DROP TABLE t PURGE")


@pytest.mark.parametrize("commits", [1, 5], ids=["its file is there", "its file is trimmed"])
def test_a_stale_catalog_neither_writes_nor_cleans_until_it_catches_up(lake, commits):
    lake.sql("""CREATE TABLE t TBLPROPERTIES (write.metadata.previous-versions-max = 2) AS SELECT 1 AS id;
                INSERT INTO t VALUES (1); CREATE TABLE still (id INT)""")
    copy_catalog(lake)
    lake.sql("INSERT INTO t VALUES (1);" * commits)
    for statement in ["INSERT INTO t VALUES (9)", "ALTER TABLE t ADD COLUMN c INT", EXPIRE, "DROP TABLE t PURGE"]:
        assert "has moved on" in lake.fails(statement, *COPY)
    lake.run("verify", "t")
    lake.sql("INSERT INTO still VALUES (1); ALTER TABLE t ADOPT; INSERT INTO t VALUES (1)", *COPY)
    assert lake.value("SELECT sum(id) FROM t", *COPY) == commits + 3
    assert "has moved on" in lake.fails("INSERT INTO t VALUES (1)")


def test_another_engines_commit_stops_a_stale_clean_up(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id; INSERT OVERWRITE t VALUES (2)")
    copy_catalog(lake)
    append_with_pyiceberg(lake)
    assert "has moved on" in lake.fails(EXPIRE, *COPY)
    lake.sql(EXPIRE)


def test_a_stale_catalog_does_not_touch_a_later_table_in_the_same_place(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    copy_catalog(lake)
    lake.sql(f"DROP TABLE t PURGE; CREATE TABLE t {using} AS SELECT 2 AS id")
    for statement in ["DROP TABLE t PURGE", "TRUNCATE TABLE t"]:
        assert "has moved on" in lake.fails(statement, *COPY)
    assert lake.value("FROM t") == 2


def test_a_stale_catalog_does_not_write_after_other_engines_have(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    copy_catalog(lake)
    append_with_pyiceberg(lake, times=2)
    assert "has moved on" in lake.fails("INSERT OVERWRITE t VALUES (9)", *COPY)
    assert lake.value("INSERT INTO t VALUES (1); SELECT count(*) FROM t") == 4


def test_a_fork_is_not_caught_up_with(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    copy_catalog(lake)
    append_with_pyiceberg(lake)
    lake.sql("INSERT INTO t VALUES (9); INSERT INTO t VALUES (9)", *COPY)
    assert "two catalogs" in lake.fails("ALTER TABLE t ADOPT")
    assert lake.value("SELECT sum(id) FROM t") == 4


def test_a_table_with_its_metadata_elsewhere_is_guarded_too(lake):
    lake.sql(f"CREATE TABLE t TBLPROPERTIES (write.metadata.path = '{lake.folder}/meta') AS SELECT 1 AS id")
    copy_catalog(lake)
    for statement in [EXPIRE, "INSERT INTO t VALUES (9)"]:
        lake.sql("INSERT INTO t VALUES (1)")
        assert "has moved on" in lake.fails(statement, *COPY)


def test_an_earlier_version_that_was_adopted_takes_writes(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    [first] = (lake.folder / "warehouse").rglob("*.metadata.json")
    append_with_pyiceberg(lake, times=4)
    lake.sql(f"DROP TABLE t; CALL system.register_table('t', '{first}'); ALTER TABLE t ADOPT")
    assert lake.value("INSERT INTO t VALUES (1); SELECT sum(id) FROM t") == 2
    lake.sql(EXPIRE)


def test_a_stale_catalog_leaves_the_files_of_a_view_that_has_changed(lake):
    lake.sql("CREATE VIEW v AS SELECT 1 AS x")
    copy_catalog(lake)
    lake.sql("CREATE OR REPLACE VIEW v AS SELECT 2 AS x")
    lake.sql("DROP VIEW v", *COPY)
    assert lake.value("FROM v") == 2


def test_only_a_new_catalog_in_the_old_ones_place_takes_a_lakes_folder_over(lake):
    del lake.env["LOCHAN_WAREHOUSE"]
    lake.sql("CREATE TABLE t (id INT)")
    (lake.path / "catalog.db").unlink()
    lake.sql("CREATE TABLE u (id INT)")
    lake.sql("CREATE TABLE t (id INT)", "--lake", "shared", "--catalog", "team.db")
    assert "another catalog" in lake.fails("CREATE TABLE u (id INT)", "--lake", "shared")
