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
    SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("default.t").append(pa.table({"id": [3]}))
    assert "has moved on" in lake.fails(EXPIRE, *COPY)
    lake.sql(EXPIRE)


def test_a_stale_catalog_does_not_purge_a_later_table_in_the_same_place(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    copy_catalog(lake)
    lake.sql(f"DROP TABLE t PURGE; CREATE TABLE t {using} AS SELECT 2 AS id")
    assert "has moved on" in lake.fails("DROP TABLE t PURGE", *COPY)
    assert lake.value("FROM t") == 2
