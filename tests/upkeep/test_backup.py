"""`lochan backup` and `lochan restore`."""

import shutil
import subprocess

import pytest
from deltalake import DeltaTable, QueryBuilder
from pyiceberg.catalog.sql import SqlCatalog

LAKE = """
CREATE SCHEMA shop COMMENT 'the shop';
CREATE TABLE shop.i (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (write.delete.mode = 'merge-on-read');
CREATE TABLE shop.d (id INT, p STRING) USING DELTA PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 2);
INSERT INTO shop.i VALUES (1, 'a/b'), (2, 'a/b'), (3, 'é'); INSERT INTO shop.d FROM shop.i;
ALTER TABLE shop.i CREATE TAG before;
DELETE FROM shop.i WHERE id = 1; DELETE FROM shop.d WHERE id = 1;
CREATE VIEW shop.v AS SELECT sum(id) AS total FROM (FROM shop.i UNION ALL FROM shop.d);
"""


def files_in(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()}


def test_a_lake_comes_up_elsewhere_with_its_history(lake):
    (lake.folder / "a.csv").write_text("id,p\n4,x\n")
    lake.sql(LAKE + "COPY INTO shop.i FROM 'a.csv'; CREATE TABLE plain USING CSV LOCATION 'a.csv'")
    times = lake.sql("SELECT committed_at FROM shop.d.snapshots")
    lake.run("backup", "safe")
    shutil.rmtree(lake.path)
    lake.env["LOCHAN_LAKE"] = str(lake.folder / "new")
    lake.run("restore", "safe")
    assert "had been restored" in lake.run("restore", "safe").stdout
    shutil.rmtree(lake.folder / "safe")

    lake.sql("COPY INTO shop.i FROM 'a.csv'; INSERT INTO shop.d FROM plain")
    assert lake.value("SELECT total FROM shop.v") == 18
    assert lake.sql("SELECT sum(id) FROM shop.i VERSION AS OF 'before'; SELECT sum(id) FROM shop.d@v1") == [[6], [6]]
    assert lake.sql("SELECT committed_at FROM shop.d.snapshots")[:-1] == times
    for table in ("shop.i", "shop.d"):
        lake.run("verify", table, "--deep")
    theirs = SqlCatalog("lochan", uri=f"sqlite:///{lake.folder}/new/catalog.db").load_table("shop.i").scan().to_arrow()
    for rows in (theirs, DeltaTable(lake.folder / "new/shop/d").to_pyarrow_dataset().to_table()):
        assert sorted(rows["id"].to_pylist()) == [2, 3, 4]
    assert not lake.path.exists()
    assert str(lake.path) not in max((lake.folder / "new/shop/v/metadata").iterdir()).read_text()


def test_a_later_backup_adds_only_what_is_new_and_keeps_the_earlier_point(lake):
    lake.sql(LAKE)
    lake.run("backup", "safe")
    before = files_in(lake.folder / "safe")
    assert "copied 0 files" in lake.run("backup", "safe").stdout
    lake.sql("DROP TABLE shop.d PURGE; CREATE TABLE shop.d USING DELTA AS SELECT 7 AS id, 'z' AS p")
    lake.run("backup", "safe")
    assert before.items() <= files_in(lake.folder / "safe").items()
    for source, total in [("safe", 12), ("safe/points/0000000001.json", 10)]:
        lake.run("restore", source, "--lake", f"to{total}")
        assert lake.value("SELECT total FROM shop.v", "--lake", f"to{total}") == total


def test_every_point_is_one_moment_of_all_the_tables(lake):
    lake.sql("CREATE TABLE a (n INT); CREATE TABLE b (n INT) USING DELTA; CREATE TABLE c (n INT)")
    turn = "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO c VALUES (1);"
    (lake.folder / "writes.sql").write_text((turn + "CALL system.expire_snapshots('a', now(), 10);") * 5000)
    writer = lake.start("sql", "-f", "writes.sql", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    for _ in range(5):
        lake.run("backup", "safe")
    assert writer.poll() is None
    writer.kill()
    counts = []
    for point in sorted((lake.folder / "safe/points").iterdir()):
        lake.run("restore", point, "--lake", point.stem)
        [a], [b], [c] = lake.sql("".join(f"SELECT count(n) FROM {t};" for t in "abc"), "--lake", point.stem)
        assert a >= b >= c >= a - 1
        counts.append(a)
    assert counts[0] < counts[-1]


def test_files_outside_an_iceberg_tables_folder_are_gathered(lake):
    outside = lake.folder / "outside"
    lake.sql(f"""
        CREATE TABLE t (id INT) TBLPROPERTIES (write.data.path = '{outside}/data', write.delete.mode = 'merge-on-read');
        INSERT INTO t VALUES (1), (2);
        ALTER TABLE t SET TBLPROPERTIES (write.metadata.path = '{outside}/meta'); DELETE FROM t WHERE id = 1""")
    lake.run("backup", "safe")
    before = files_in(outside)
    lake.run("restore", "safe", "--lake", "new")
    lake.sql("INSERT INTO t VALUES (3)", "--lake", "new")
    assert files_in(outside) == before
    shutil.rmtree(outside)
    assert lake.value("SELECT sum(id) FROM t", "--lake", "new") == 5


def test_a_restored_clone_outlives_its_source(lake):
    lake.sql("""CREATE TABLE t USING DELTA TBLPROPERTIES (delta.enableDeletionVectors = true) AS FROM range(4) r(id);
                DELETE FROM t WHERE id = 1; CREATE TABLE c SHALLOW CLONE t; INSERT INTO c VALUES (10)""")
    lake.run("backup", "safe")
    shutil.rmtree(lake.path)
    assert "default.c got a version" in lake.run("restore", "safe", "--lake", "new").stderr
    assert "default.c" not in lake.run("restore", "safe", "--lake", "new").stderr
    assert lake.value("SELECT sum(id) FROM c", "--lake", "new") == 15
    theirs = (
        QueryBuilder().register("c", DeltaTable(lake.folder / "new/default/c")).execute("SELECT sum(id) AS n FROM c")
    )
    assert theirs.read_all()["n"].to_pylist() == [15]


def test_nothing_is_replaced_and_damage_is_named(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    assert "no finished backup" in lake.run("restore", "safe", status=1).stderr
    assert "overlaps" in lake.run("backup", "lake/default/t/safe", status=1).stderr
    lake.run("backup", "safe")
    assert "already has default.t" in lake.run("restore", "safe", status=1).stderr
    for folder, command in [("safe", ["restore", "safe", "--lake", "new"]), ("lake", ["backup", "other"])]:
        [file] = (lake.folder / folder).rglob("*.parquet")
        file.unlink()
        assert file.name in lake.run(*command, status=1).stderr
    assert lake.sql("SHOW TABLES", "--lake", "new") == []
    assert not (lake.folder / "other/points").exists()


@pytest.mark.parametrize("pattern", ["points/*", "entries/*/lists/*"])
def test_a_cut_record_of_a_backup_is_refused(lake, pattern):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.run("backup", "safe")
    [file] = (lake.folder / "safe").glob(pattern)
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert file.name in lake.run("restore", "safe", "--lake", "new", status=1).stderr


def test_a_lake_that_is_not_there_adds_no_point(lake):
    assert "no table or view" in lake.run("backup", "safe", status=1).stderr
    assert not (lake.folder / "safe").exists()


def test_what_only_an_earlier_version_lacks_is_warned_of(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id")
    [old] = lake.path.rglob("*.parquet")
    lake.sql("INSERT OVERWRITE t VALUES (2)")
    old.unlink()
    assert old.name in lake.run("backup", "safe").stderr
    lake.run("restore", "safe", "--lake", "new")
    assert lake.value("FROM t", "--lake", "new") == 2


def test_a_schema_may_have_the_name_of_the_gathering_folder(lake):
    lake.sql("CREATE SCHEMA _gathered; CREATE TABLE _gathered.t AS SELECT 1 AS id")
    lake.run("backup", "safe")
    lake.run("restore", "safe", "--lake", "new")
    assert lake.value("FROM iceberg.`new/_gathered/t`") == 1
