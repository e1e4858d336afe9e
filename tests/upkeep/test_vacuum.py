"""Which files VACUUM, remove_orphan_files and automatic upkeep delete, and which they must not."""

import json
import re
import shutil
import time

import pytest
from deltalake import DeltaTable

from conftest import without_hudi
from delta_logs import DAY_S, log_file
from table_folders import KINDS, NO_RETENTION, backdate, data_files, files, plant

NOW = "VACUUM t RETAIN 0 HOURS FORCE"


@pytest.fixture
def place(lake, using):
    """The folder of a table that has one live file, and one that only its history needs."""
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS id; INSERT OVERWRITE t VALUES (2)")
    return lake.path / "default/t"


def rows_of(lake, statement):
    lines = lake.run("sql", "--format", "jsonl", "-c", statement).stderr.splitlines()
    return [list(json.loads(line).values()) for line in lines if line.startswith("{")]


@pytest.mark.parametrize("kind", KINDS)
def test_only_what_the_latest_version_needs_is_left(lake, kind):
    lake.sql(f"""CREATE TABLE t (id INT, p STRING) {KINDS[kind].format("PARTITIONED BY (p)")};
                 INSERT INTO t SELECT i, ['a/b', 'c d%', NULL][i % 3 + 1] FROM range(12) r(i);
                 DELETE FROM t WHERE id = 0; UPDATE t SET id = -id WHERE id < 5; DELETE FROM t WHERE p IS NULL""")
    place, rows = lake.path / "default/t", lake.sql("FROM t ORDER BY id")
    before = {str(path): path.stat().st_size for path in files(place)}
    listed = dict(rows_of(lake, f"{NOW} DRY RUN"))
    assert set(map(str, files(place))) == set(before)
    lake.sql(NOW)
    gone = set(before) - set(map(str, files(place)))
    assert listed == {path: before[path] for path in gone if "/.hoodie/timeline/" not in path}  # Those are archived.
    live = {path for [path] in lake.sql("SELECT file_path FROM t.files")}
    assert set(map(str, data_files(place))) <= live
    folders = [path for path in place.rglob("*") if path.is_dir() and ".hoodie" not in path.parts]
    assert all(any(folder.iterdir()) for folder in folders)
    assert lake.sql("FROM t ORDER BY id") == rows
    assert rows_of(lake, f"{NOW} DRY RUN") == []
    lake.run("verify", "t", "--deep")
    lake.run("backup", "copy")


def test_a_file_ages_from_its_removal(lake, table_format, place):
    first = lake.value("SELECT snapshot_id FROM t.snapshots ORDER BY committed_at LIMIT 1")
    backdate(data_files(place), 365)
    time.sleep(2)
    lake.sql("INSERT OVERWRITE t VALUES (3)")
    second = lake.value("SELECT snapshot_id FROM t.snapshots ORDER BY committed_at OFFSET 1 LIMIT 1")
    # The second version is older than the retention, but was the table until a moment ago.
    lake.sql(f"VACUUM t RETAIN {1.5 / 3600} HOURS FORCE")
    assert lake.value(f"FROM t VERSION AS OF {second}") == 2
    assert f"oldest readable version is {second}" in lake.fails(f"FROM t VERSION AS OF {first}")
    assert len(data_files(place)) == 2, table_format


def test_strays_stay_for_three_days_whatever_is_said(lake, place):
    young = plant(place / "data/young.parquet", 2.9)
    hidden = [plant(place / name, 30) for name in ("_notes/a.txt", ".keep", "data/_SUCCESS")]
    middle = plant(place / "data/middle.parquet", 4)
    old = [plant(place / name, 8) for name in ("_p=1/old.parquet", "_p=1/.old.parquet.crc", "data/.lochan-tmp-1")]
    lake.sql("VACUUM t")
    assert [path for path in old if path.exists()] == []
    assert rows_of(lake, "CALL system.remove_orphan_files('t', dry_run => true)") == [[str(middle)]]
    assert rows_of(lake, f"CALL system.remove_orphan_files('t', location => '{place}/other')") == []
    assert "outside" in lake.fails(f"CALL system.remove_orphan_files('t', location => '{lake.path}')")
    assert rows_of(lake, "CALL system.remove_orphan_files('t', now())") == [[str(middle)]]
    lake.sql(NOW)
    assert all(path.exists() for path in [young, *hidden])
    assert not middle.exists()


def test_other_tables_in_its_folder_are_left_alone(lake, table_format, place):
    lake.sql(f"CREATE TABLE delta.`{lake.folder}/d` AS SELECT 1 AS id; CREATE TABLE i AS SELECT 1 AS id")
    others = {"delta": lake.folder / "d", "iceberg": lake.path / "default/i"}
    for name, other in others.items():
        shutil.copytree(other, place / name)
    nested = files(place / "delta") | files(place / "iceberg")
    backdate(nested, 30)
    assert "another table" in lake.run("sql", "-c", NOW).stderr
    assert nested < files(place)

    lake.sql("INSERT OVERWRITE t VALUES (3)")
    for name, folder in [("iceberg", "metadata"), ("delta", "_delta_log")][: 2 if table_format == "iceberg" else 1]:
        added = [plant(place / folder / path.name, 30, path.read_bytes()) for path in files(others[name] / folder)
                 if path.suffix == ".json"]  # fmt: skip
        before = files(place)
        assert "second table" in lake.fails(NOW)
        assert files(place) == before
        for path in added:
            path.unlink()


def test_no_other_table_takes_in_its_files(lake, place):
    assert "default.t" in lake.fails(f"CREATE TABLE u (id INT); CALL system.add_files('u', 'parquet.`{place}`')")


def test_a_damaged_table_loses_nothing(lake, place):
    live = lake.value("SELECT file_path FROM t.files")
    shutil.move(live, lake.folder)
    before = files(place)
    assert "missing" in lake.fails(NOW)
    assert files(place) == before


def test_files_that_are_known_by_another_path_stay(lake):
    (lake.folder / "real").mkdir()
    (lake.folder / "link").symlink_to("real")
    lake.sql(f"""CREATE TABLE t (id INT) LOCATION '{lake.folder}/real/t'
                 TBLPROPERTIES ('write.data.path' = '{lake.folder}/link/t/data'); INSERT INTO t VALUES (1)""")
    backdate(files(lake.folder / "real"), 30)
    assert lake.value(f"{NOW}; FROM t") == 1


def test_what_any_version_of_a_clone_needs_stays(lake):
    lake.sql("""CREATE TABLE t USING DELTA TBLPROPERTIES (delta.enableDeletionVectors = true) AS FROM range(5) r(id);
                DELETE FROM t WHERE id = 0; CREATE SCHEMA s; CREATE TABLE s.c SHALLOW CLONE t;
                TRUNCATE TABLE s.c; TRUNCATE TABLE t""")
    place = lake.path / "default/t"
    assert "kept 2 files that s.c needs" in lake.run("sql", "-c", NOW).stderr
    assert lake.value("SELECT sum(id) FROM s.c VERSION AS OF 0") == 10
    lake.sql("VACUUM s.c RETAIN 0 HOURS FORCE")
    assert data_files(place)

    commit = log_file(lake.path / "s/c", 1)
    text = commit.read_text()
    commit.write_text("{")
    assert "cannot tell whether s.c" in lake.fails(NOW)
    commit.write_text(text)
    lake.sql(NOW)
    assert not data_files(place)


def test_a_version_that_another_engine_vacuumed_says_so(lake):
    lake.sql("CREATE TABLE t USING DELTA AS SELECT 1 AS id; INSERT OVERWRITE t VALUES (2); INSERT INTO t VALUES (3)")
    DeltaTable(lake.path / "default/t").vacuum(0, dry_run=False, enforce_retention_duration=False)
    message = lake.fails("FROM t VERSION AS OF 0")
    assert "vacuumed" in message
    assert "oldest readable version is 1" in message


def test_a_delta_table_by_its_path_and_by_the_times_in_its_log(lake):
    place = lake.folder / "t"
    lake.sql(f"CREATE TABLE delta.`{place}` AS SELECT 1 AS id; INSERT OVERWRITE delta.`{place}` VALUES (2)")
    then = int((time.time() - 8 * DAY_S) * 1000)
    commit = log_file(place, 1)
    commit.write_text(re.sub(r'"deletionTimestamp":\d+', f'"deletionTimestamp":{then}', commit.read_text()))
    lake.sql(f"OPTIMIZE '{place}'; VACUUM '{place}'")
    assert len(data_files(place)) == 1
    assert DeltaTable(place).to_pyarrow_table()["id"].to_pylist() == [2]


def test_versions_expire_by_themselves_if_asked(lake, place):
    lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ({NO_RETENTION}); INSERT OVERWRITE t VALUES (3)")
    assert len(data_files(place)) == 3
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('upkeep.vacuum.enabled' = true)")
    assert len(data_files(place)) == 1


@without_hudi("its counts are in its data files")
def test_a_failure_of_upkeep_fails_no_statement(lake, place):
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('upkeep.compact.enabled' = true, 'upkeep.compact.min-files' = 2)")
    for path in data_files(place):
        path.write_bytes(b"x" * path.stat().st_size)
    assert "upkeep of t after it failed" in lake.run("sql", "-c", "INSERT INTO t VALUES (3)").stderr
    assert lake.value("SELECT count(*) FROM t") == 2
