"""Tables that come from elsewhere: registered ones, copies, and those of a lake that was copied or moved."""

import json
import shutil
from pathlib import Path

import pyarrow
import pytest
from pyiceberg.table import StaticTable

from catalogs.test_catalog import peer_catalog

THEIRS = ("--lake", "theirs")
IDS = "SELECT list(id ORDER BY id) FROM t"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def original(lake):
    """The folder of a table of another lake's, which has the ids 1 and 2."""
    lake.sql("CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2)", *THEIRS)
    return lake.folder / "theirs/default/t"


@pytest.mark.parametrize(
    "register", ["CALL system.register_table('t', '{}')", "CREATE TABLE t USING ICEBERG LOCATION '{}'"]
)
def test_a_registered_table_is_only_read_until_it_is_adopted(lake, original, register):
    before = contents(original)
    assert lake.value(f"{register.format(original)}; {IDS}") == [1, 2]
    for statement in (
        "INSERT INTO t VALUES (3)",
        "BEGIN; DELETE FROM t",
        "ALTER TABLE t SET TBLPROPERTIES (k = 'v')",
        "ALTER TABLE t CREATE TAG now",
        "CREATE OR REPLACE TABLE t (id INT)",
        "CALL system.expire_snapshots('t', now())",
        "DROP TABLE t PURGE",
    ):
        assert "ALTER TABLE default.t ADOPT" in lake.fails(statement)
    assert contents(original) == before

    lake.sql("INSERT INTO t VALUES (3)", *THEIRS)
    assert lake.value(IDS) == [1, 2]
    assert "written to after" in lake.run("sql", "-c", "ALTER TABLE t ADOPT").stderr
    assert lake.value(f"ALTER TABLE t ADOPT; INSERT INTO t VALUES (4); {IDS}") == [1, 2, 3, 4]


def test_an_earlier_metadata_file_stays_the_one_that_was_chosen(lake, original):
    [first] = original.glob("metadata/00000-*")
    call = f"CALL lochan.system.register_table(metadata_file => '{first.as_uri()}', table => 'default.t')"
    assert "without the later commits" in lake.run("sql", "-c", f"{call}; ALTER TABLE t ADOPT").stderr
    assert lake.value(f"INSERT INTO t VALUES (5); {IDS}") == [1, 5]


def test_what_cannot_be_registered_or_adopted(lake, original):
    (lake.folder / "link").symlink_to(original)
    (lake.folder / "apart").mkdir()
    lone = shutil.copy(max(original.glob("metadata/*.json")), lake.folder / "apart")
    assert "lies apart" in lake.fails(f"CALL system.register_table('t', '{lone}'); ALTER TABLE t ADOPT")
    lake.sql(f"DROP TABLE t; CALL system.register_table('t', '{original}')")
    for statement, word in [
        (f"CALL system.register_table('t', '{original}')", "already exists"),
        (f"CALL system.register_table('u', '{original}')", "overlaps"),
        ("CALL system.register_table('u', 'link')", "overlaps"),
        ("CALL system.register_table('u', 'nowhere')", "no table"),
        (f"CALL system.register_table('absent.u', '{original}')", "schema absent"),
        (f"BEGIN; CREATE TABLE u USING ICEBERG LOCATION '{original}'", "transaction"),
        (f"ALTER TABLE iceberg.`{original}` ADOPT", "register_table"),
    ]:
        assert word in lake.fails(statement)
    assert "read-only" in lake.fails("ALTER TABLE t ADOPT", "--read-only")


@pytest.mark.parametrize("version", [2, 3])
def test_an_adopted_copy_keeps_its_history_and_leaves_the_original_alone(lake, version):
    original = lake.folder / "theirs/default/t"
    lake.sql(
        f"""CREATE TABLE t PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('format-version' = '{version}',
              'write.delete.mode' = 'merge-on-read', 'write.data.path' = '{original}/rows',
              'write.metadata.compression-codec' = '{"gzip" if version == 2 else "none"}')
            AS SELECT i AS id FROM range(8) r(i);
            DELETE FROM t WHERE id IN (0, 3); ALTER TABLE t CREATE TAG early; DELETE FROM t WHERE id IN (1, 6);
            ANALYZE TABLE t""",
        *THEIRS,
    )
    copy = shutil.copytree(original, lake.folder / "copy")
    before = contents(original)
    assert lake.value(f"CALL system.register_table('t', '{copy}'); {IDS}") == [2, 4, 5, 7]
    lake.sql("ALTER TABLE t ADOPT; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (9)")
    assert contents(original) == before

    hidden = original.rename(lake.folder / "hidden")
    assert lake.sql(f"{IDS}; {IDS} VERSION AS OF 'early'") == [[[4, 5, 7, 9]], [[1, 2, 4, 5, 6, 7]]]
    assert lake.value(f"SELECT count(*) FROM iceberg.`{copy}`") == 4
    table = StaticTable.from_metadata(peer_catalog(lake).load_table("default.t").metadata_location)
    assert str(original) not in repr(table.metadata)
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == [4, 5, 7, 9]

    hidden.rename(original)
    lake.sql("ALTER TABLE t DROP TAG early; CALL system.expire_snapshots('t', now()); DROP TABLE t PURGE")
    assert contents(original) == before


def test_a_copy_whose_metadata_has_a_folder_of_its_own(lake):
    original = lake.folder / "theirs/default/t"
    lake.sql(f"CREATE TABLE t TBLPROPERTIES ('write.metadata.path' = '{original}/a/b') AS SELECT 1 AS id", *THEIRS)
    [file] = shutil.copytree(original, lake.folder / "copy").glob("a/b/*.json")
    shutil.rmtree(original)
    script = f"CALL system.register_table('t', '{file}'); ALTER TABLE t ADOPT; INSERT INTO t VALUES (2)"
    assert lake.value(f"{script}; {IDS}") == [1, 2]
    assert not original.exists()


def test_a_damaged_copy_is_not_adopted_and_gains_no_file(lake, original):
    copy = shutil.copytree(original, lake.folder / "copy")
    lake.sql(f"CALL system.register_table('t', '{copy}')")
    for file in sorted(copy.glob("metadata/*.avro")):
        good = file.read_bytes()
        file.write_bytes(good[:-20])
        before = contents(copy)
        assert str(file) in lake.fails("ALTER TABLE t ADOPT")
        assert contents(copy) == before
        file.write_bytes(good)
    assert "ADOPT" in lake.fails("DELETE FROM t")

    Path(lake.value("SELECT manifest_list FROM t.snapshots WHERE parent_id IS NULL")).unlink()
    assert "dropped from the history" in lake.run("sql", "-c", "ALTER TABLE t ADOPT").stderr
    assert lake.sql(f"{IDS}; SELECT count(*) FROM t.snapshots") == [[[1, 2]], [1]]


def test_a_copy_with_the_first_fields_of_version_1_is_adopted_and_upgraded(lake):
    copy = lake.folder / "copy"
    (copy / "metadata").mkdir(parents=True)
    metadata = {
        "format-version": 1,
        "location": "s3://bucket/t",
        "last-updated-ms": 1,
        "last-column-id": 1,
        "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "int", "required": False}]},
        "partition-spec": [{"name": "id", "transform": "identity", "source-id": 1}],
    }
    (copy / "metadata/v1.metadata.json").write_text(json.dumps(metadata))
    lake.sql("CALL system.register_table('t', 'copy'); ALTER TABLE t ADOPT")
    assert peer_catalog(lake).load_table("default.t").location() == str(copy)
    assert all(path.read_text().count('"partition-spec":') == 1 for path in copy.glob("metadata/*.json"))
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2'); INSERT INTO t VALUES (1)")
    assert peer_catalog(lake).load_table("default.t").scan("id = 1").to_arrow().num_rows == 1


def test_a_copied_lake_works_and_leaves_the_original_alone(lake, using):
    lake.sql(f"""
        CREATE TABLE t {using} AS SELECT 1 AS id; CREATE TABLE u {using} AS FROM t; CREATE TABLE w {using} AS FROM t;
        CREATE VIEW v AS FROM t; CREATE VIEW gone AS FROM t; CREATE SCHEMA s LOCATION '{lake.path}/deep/s'
    """)
    copy = shutil.copytree(lake.path, lake.folder / "copy")
    before, copied = contents(lake.path), contents(copy)
    assert lake.value("FROM v", "--lake", copy) == 1
    assert "overlaps" in lake.fails(f"COPY (SELECT 1) TO '{copy}/default/t/out.csv'", "--lake", copy)
    assert "ADOPT" in lake.fails("BEGIN; FROM t; DELETE FROM t", "--lake", copy)
    assert contents(copy) == copied

    script = f"""
        BEGIN; INSERT INTO t SELECT id + 1 FROM t; UPDATE t SET id = id * 10; COMMIT;
        ALTER TABLE w ADOPT; DELETE FROM w; DROP TABLE u PURGE; DROP VIEW gone;
        CREATE OR REPLACE VIEW v AS {IDS}; CREATE TABLE s.t {using} AS FROM t; FROM v
    """
    assert lake.value(script, "--lake", copy) == [10, 20]
    assert not (copy / "default/u").exists()
    assert contents(lake.path) == before


def test_a_copied_lake_leaves_alone_the_tables_that_another_engine_made(lake):
    lake.sql("CREATE SCHEMA s")
    rows = pyarrow.table({"id": [1]})
    peer_catalog(lake).create_table("s.t", rows.schema).append(rows)
    copy = shutil.copytree(lake.path, lake.folder / "copy")
    before = contents(lake.path)
    script = "UPDATE s.t SET id = 2; CALL system.expire_snapshots('s.t', now() + INTERVAL 1 DAY); FROM s.t"
    assert lake.value(script, "--lake", copy) == 2
    assert contents(lake.path) == before


def test_the_first_write_to_a_copied_lake_warns_of_files_that_it_shares(lake):
    lake.sql(f"CREATE TABLE t TBLPROPERTIES ('write.data.path' = '{lake.folder}/data') AS SELECT 1 AS id")
    copy = shutil.copytree(lake.path, lake.folder / "copy")
    assert "warning" in lake.run("sql", "--lake", copy, "-c", "INSERT INTO t VALUES (2)").stderr


def test_a_lake_may_move_again_and_again(lake, using):
    lake.sql(
        f"CREATE TABLE t {using} AS SELECT 0 AS id; CREATE TABLE idle {using} AS FROM t; CREATE VIEW v AS FROM idle"
    )
    place = lake.path
    for step, name in enumerate(("second", "third", "lake"), 1):
        place = place.rename(lake.folder / name)
        assert lake.value(f"INSERT INTO t SELECT id + {step} FROM v; {IDS}", "--lake", place) == list(range(step + 1))
