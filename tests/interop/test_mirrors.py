"""One copy of the data in two formats, read by Lochan, PyIceberg and delta-rs."""

import json
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from mirrored import SOURCES, by_path, place_of, random_history
from table_folders import backdate, data_files, files, traces

FOLDERS = {"delta": "_delta_log", "iceberg": "metadata"}
ROWS = "INSERT INTO t VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0), (4, NULL, 0);"
ALL = "SELECT * FROM {} ORDER BY id"

every_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
each_way = pytest.mark.parametrize(
    "source", [SOURCES["iceberg-vectors"], SOURCES["delta-vectors"]], ids=["iceberg", "delta"]
)


def open_iceberg(lake):
    return StaticTable.from_metadata(str(place_of(lake)))


def theirs(lake, table_format):
    if table_format == "iceberg":
        rows = open_iceberg(lake).scan().to_arrow()
    else:
        rows = pa.table(QueryBuilder().register("t", DeltaTable(place_of(lake))).execute("SELECT * FROM t").read_all())
    return sorted((list(row.values()) for row in rows.to_pylist()), key=lambda row: row[0])


def quietly(lake, script):
    """Runs a script that must not speak of a mirror's troubles."""
    done = lake.run("sql", "--format", "jsonl", stdin=script)
    assert "is behind" not in done.stderr, script
    assert "another writer" not in done.stderr, script
    return done


def assert_current(lake, source, read_by_others=True):
    rows = lake.sql(ALL.format("t"))
    for mirror in source.mirrors:
        assert lake.sql(ALL.format(by_path(lake, mirror))) == rows
        if read_by_others:
            assert theirs(lake, mirror) == rows
    return rows


def delta_actions(lake, kind, version=-1):
    commit = sorted((place_of(lake) / "_delta_log").glob("*.json"))[version]
    return [action[kind] for action in map(json.loads, commit.read_text().splitlines()) if kind in action]


@every_source
def test_a_random_history_is_mirrored_at_each_step(lake, source):
    quietly(lake, source.create() + source.add)
    for statement in random_history(lake, source, str(source), 25):
        quietly(lake, statement)
        assert_current(lake, source)
    lake.run("verify", "t")


@every_source
def test_adding_and_dropping_a_format_touch_no_data(lake, source):
    lake.sql(source.create() + ROWS + "DELETE FROM t WHERE id = 1")
    before = files(place_of(lake))
    data = data_files(place_of(lake))
    quietly(lake, source.add * 2)
    assert assert_current(lake, source) == [[2, "a", 0], [3, "b", 0], [4, None, 0]]
    assert data_files(place_of(lake)) == data
    lake.sql(source.add.replace("ADD", "DROP") * 2)
    for mirror in source.mirrors:
        assert "there is no" in lake.fails(f"FROM {by_path(lake, mirror)}")
        assert not (place_of(lake) / FOLDERS[mirror]).exists()
    assert not [path for path in files(place_of(lake)) - before if path.suffix in (".bin", ".puffin")]
    lake.sql("VACUUM t RETAIN 0 HOURS FORCE")


def test_the_property_of_delta_asks_for_a_mirror_too(lake):
    lake.sql("""CREATE TABLE t USING DELTA TBLPROPERTIES (delta.universalFormat.enabledFormats = 'iceberg')
                AS SELECT 1 AS id; INSERT INTO t VALUES (2)""")
    assert theirs(lake, "iceberg") == [[1], [2]]
    lake.sql("ALTER TABLE t UNSET TBLPROPERTIES (delta.universalFormat.enabledFormats)")
    assert not (place_of(lake) / "metadata").exists()
    message = lake.fails("ALTER TABLE t SET TBLPROPERTIES (delta.universalFormat.enabledFormats = 'iceberg,hudi')")
    assert "cannot be in hudi format" in message


def test_a_table_that_is_compatible_with_iceberg_keeps_its_promises(lake):
    properties = "delta.enableIcebergCompatV2 = true, delta.enableTypeWidening = true"
    lake.sql(f"""CREATE TABLE t USING DELTA PARTITIONED BY (p)
                 TBLPROPERTIES ({properties}, delta.universalFormat.enabledFormats = 'iceberg')
                 AS SELECT 1 AS id, 'a' AS p, [2] AS tags; CREATE TABLE plain (id INT) USING DELTA""")
    assert theirs(lake, "iceberg") == [[1, "a", [2]]]
    [file] = data_files(place_of(lake))
    assert len(pq.read_schema(file)) == 3
    for statement in (
        "ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = true)",
        "ALTER TABLE t ADD COLUMN v VARIANT",
        "ALTER TABLE t ALTER COLUMN id TYPE DOUBLE",
        f"CREATE OR REPLACE TABLE t (id INT, q INT) PARTITIONED BY (q) TBLPROPERTIES ({properties})",
        f"ALTER TABLE plain SET TBLPROPERTIES ({properties})",
    ):
        assert "icebergCompatV2 does not allow" in lake.fails(f"ALTER TABLE t DROP FORMAT ICEBERG; {statement}")


@each_way
def test_a_mirror_outlives_replace_and_restore(lake, source):
    lake.sql(source.create() + ROWS)
    first = lake.version("default.t")
    quietly(lake, f"{source.add} DELETE FROM t WHERE id = 1; RESTORE t VERSION AS OF {first}")
    assert len(assert_current(lake, source)) == 4
    quietly(lake, "CREATE OR REPLACE TABLE t PARTITIONED BY (n) AS SELECT 7 AS id, 1 AS p, 'x' AS n")
    assert assert_current(lake, source) == [[7, 1, "x"]]


def test_an_append_is_one_small_commit_with_partitions_and_statistics(lake):
    source = SOURCES["iceberg"]
    lake.sql(source.create() + ROWS + source.add + "INSERT INTO t VALUES (8, 'c', 5), (9, 'c', NULL)")
    [add] = delta_actions(lake, "add")
    assert add["partitionValues"] == {"p": "c"}
    stats = {"minValues": {"id": 8, "n": 5}, "maxValues": {"id": 9, "n": 5}, "nullCount": {"id": 0, "n": 1}}
    assert json.loads(add["stats"]) == {"numRecords": 2} | stats
    assert delta_actions(lake, "metaData") == delta_actions(lake, "remove") == []
    assert DeltaTable(place_of(lake)).protocol().min_reader_version == 1
    lake.sql("INSERT INTO t VALUES (10, 'c', 0); OPTIMIZE t")
    assert {add["dataChange"] for add in delta_actions(lake, "add")} == {False}


def test_an_iceberg_mirror_prunes_and_has_exact_bounds(lake):
    source = SOURCES["delta"]
    lake.sql(f"""{source.create("id INT, p STRING, at TIMESTAMP")} {source.add}
                 INSERT INTO t VALUES (1, 'a', '2026-01-01 00:00:00.000500Z'); INSERT INTO t VALUES (2, 'b', NULL)""")
    table = open_iceberg(lake)
    assert table.format_version == 2
    assert [len(list(table.scan(test).plan_files())) for test in ("p = 'a'", "id > 1", "id > 2")] == [1, 1, 0]
    [task] = table.scan("p = 'a'").plan_files()
    assert int.from_bytes(task.file.upper_bounds[3], "little") % 1000 == 500


@every_source
def test_nested_columns_and_their_changes_carry_over(lake, source):
    columns = "id INT, tags ARRAY<STRUCT<a: INT>>, s STRUCT<x: INT, m: MAP<STRING, ARRAY<INT>>>"
    insert = "INSERT INTO t (id, tags, s) VALUES ({0}, [{{'a': {0}}}], {{'x': 1, 'm': MAP {{'k': [{0}]}}}});"
    quietly(lake, source.create(columns, "") + insert.format(1) + source.add + insert.format(2))
    quietly(lake, "ALTER TABLE t ADD COLUMN more ARRAY<INT> AFTER id; UPDATE t SET more = [5] WHERE id = 1")
    quietly(lake, insert.format(3) + "ALTER TABLE t ADD COLUMN s.y INT")
    rows = assert_current(lake, source, read_by_others=False)
    for mirror in source.mirrors:
        assert [row[:3] for row in theirs(lake, mirror)] == [row[:3] for row in rows]
        assert [row[3]["m"] for row in theirs(lake, mirror)] == [[("k", [i])] for i in (1, 2, 3)]
    if source.renames:
        quietly(lake, "ALTER TABLE t RENAME COLUMN s.x TO z; ALTER TABLE t DROP COLUMN more")
        assert_current(lake, source, read_by_others=False)
    lake.run("verify", "t")


def test_names_that_changed_hands_before_the_mirror_are_seen(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS id, 'old' AS a; ALTER TABLE t DROP COLUMN a;
                ALTER TABLE t ADD FORMAT DELTA; ALTER TABLE t ADD COLUMN a STRING""")
    assert lake.sql(f"FROM {by_path(lake, 'delta')}") == [[1, None]]
    assert DeltaTable(place_of(lake)).metadata().configuration["delta.columnMapping.mode"] == "id"


def test_names_that_change_hands_in_one_commit_are_seen(lake):
    lake.sql("""CREATE TABLE t AS SELECT 1 AS a, 2 AS b; ALTER TABLE t ADD FORMAT DELTA;
                BEGIN; ALTER TABLE t RENAME COLUMN a TO c; ALTER TABLE t RENAME COLUMN b TO a;
                ALTER TABLE t RENAME COLUMN c TO b; COMMIT""")
    assert lake.sql(f"SELECT a, b FROM {by_path(lake, 'delta')}") == [[2, 1]]


def test_partitioning_that_delta_lacks_is_left_out(lake):
    source = SOURCES["iceberg"]
    quietly(lake, source.create(layout="PARTITIONED BY (p, bucket(2, id))") + source.add + ROWS)
    for change, columns in [("ADD PARTITION FIELD n", ["p"]), ("DROP PARTITION FIELD p", [])]:
        quietly(lake, f"ALTER TABLE t {change}; INSERT INTO t SELECT max(id) + 1, 'c', 1 FROM t")
        assert DeltaTable(place_of(lake)).metadata().partition_columns == columns
        assert_current(lake, source)
    lake.run("verify", "t")


def test_a_wider_type_carries_over(lake):
    source = SOURCES["iceberg"]
    quietly(lake, source.create() + ROWS + source.add + "ALTER TABLE t ALTER COLUMN n TYPE BIGINT")
    assert "typeWidening" in delta_actions(lake, "protocol")[0]["readerFeatures"]
    quietly(lake, "INSERT INTO t VALUES (5, 'a', 9000000000)")
    assert_current(lake, source, read_by_others=False)


def test_only_the_main_branch_is_mirrored(lake):
    source = SOURCES["iceberg"]
    quietly(lake, source.create() + ROWS + source.add + "ALTER TABLE t CREATE BRANCH b; DELETE FROM t.branch_b")
    assert len(assert_current(lake, source)) == 4
    quietly(lake, "INSERT INTO t.branch_b VALUES (9, 'z', 0); CALL system.fast_forward('t', 'main', 'b')")
    assert assert_current(lake, source) == [[9, "z", 0]]


@pytest.mark.parametrize(
    ("kind", "statement", "words"),
    [
        ("iceberg", "ALTER TABLE t ADD COLUMN u UUID", "Delta has no type UUID"),
        ("iceberg", "ALTER TABLE t ADD COLUMN d INT DEFAULT 7", "fill it with UPDATE"),
        ("iceberg", "INSERT INTO t VALUES (9, '', 0)", "NULLIF(p, '')"),
        ("iceberg", "BEGIN; INSERT INTO t VALUES (9, '', 0); COMMIT", "NULLIF(p, '')"),
        ("iceberg", "CALL system.add_files('t', '`orc`.`orc`')", "not Parquet"),
        ("delta", "ALTER TABLE t ALTER COLUMN n TYPE DOUBLE", "a data file holds it as INT"),
        ("delta", "ALTER TABLE t ADD COLUMN v VARIANT FIRST", "add columns at the end"),
    ],
)
def test_what_a_mirror_cannot_show_is_refused_before_the_commit(lake, kind, statement, words):
    source = SOURCES[kind]
    lake.sql(f"""{source.create()} {ROWS} ALTER TABLE t SET TBLPROPERTIES (delta.enableTypeWidening = true);
                 COPY (SELECT 9 AS id, 'a' AS p) TO 'orc' (FORMAT ORC, PARTITION_BY (p)); {source.add}""")
    before = files(place_of(lake))
    message = lake.fails(statement)
    assert words in message
    assert f"DROP FORMAT {source.mirrors[0].upper()}" in message
    assert files(place_of(lake)) == before
    lake.sql(source.add.replace("ADD", "DROP") + statement)
    if "VARIANT" not in statement:
        before = files(place_of(lake))
        assert words in lake.fails(source.add)
        assert files(place_of(lake)) == before


def test_files_without_ids_stop_a_rename_until_they_are_rewritten(lake):
    pq.write_table(pa.table({"id": [1], "a": ["x"]}), lake.folder / "plain.parquet")
    quietly(
        lake,
        """CREATE TABLE t (id BIGINT, a STRING); ALTER TABLE t ADD FORMAT DELTA;
                     CALL system.add_files('t', '`parquet`.`plain.parquet`')""",
    )
    assert theirs(lake, "delta") == [[1, "x"]]
    assert "OPTIMIZE ... FULL" in lake.fails("ALTER TABLE t RENAME COLUMN a TO b")
    quietly(lake, "OPTIMIZE t FULL; ALTER TABLE t RENAME COLUMN a TO b")
    assert lake.records(f"FROM {by_path(lake, 'delta')}") == [{"id": 1, "b": "x"}]


def test_files_with_the_ids_of_another_table_are_refused(lake):
    schema = pa.schema(
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": i}) for name, i in [("a", "2"), ("b", "1")]
    )
    write_deltalake(lake.folder / "d", pa.table({"a": [1], "b": [2]}))
    [file] = data_files(lake.folder / "d")
    shutil.rmtree(lake.folder / "d/_delta_log")
    pq.write_table(pa.table({"a": [1], "b": [2]}, schema), file)
    assert "field ids" in lake.fails("CONVERT TO DELTA parquet.`d`; ALTER TABLE delta.`d` ADD FORMAT ICEBERG")
    assert lake.sql("OPTIMIZE delta.`d` FULL; ALTER TABLE delta.`d` ADD FORMAT ICEBERG; FROM iceberg.`d`") == [[1, 2]]


def test_a_hudi_table_with_logs_is_refused(lake):
    create = "CREATE TABLE t (id INT) USING HUDI TBLPROPERTIES (primaryKey = 'id', type = 'mor'{})"
    assert "merge-on-read" in lake.fails(create.format(", 'mirror.formats' = 'delta'"))
    lake.sql(create.format(""))
    for statement in ("ALTER TABLE t ADD FORMAT ICEBERG", "CONVERT TO DELTA t"):
        assert "merge-on-read" in lake.fails(statement)


def test_a_format_that_cannot_be_a_mirror_is_refused(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id; COPY t TO 'raw/a.parquet'; CREATE TABLE f USING PARQUET LOCATION 'raw'")
    assert "needs no such mirror" in lake.fails("ALTER TABLE t ADD FORMAT ICEBERG")
    assert "only in delta or iceberg" in lake.fails("ALTER TABLE t ADD FORMAT HUDI")
    assert "CONVERT TO" in lake.fails("ALTER TABLE f ADD FORMAT DELTA")
    assert "cannot be set" in lake.fails("ALTER TABLE t SET TBLPROPERTIES ('mirror.of' = 'delta')")
    assert "transaction" in lake.fails("BEGIN; ALTER TABLE t ADD FORMAT DELTA")


def test_another_table_in_the_folder_is_left_alone(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    write_deltalake(place_of(lake), pa.table({"id": [5]}))
    for verb in ("ADD", "DROP"):
        assert "not its mirror" in lake.fails(f"ALTER TABLE t {verb} FORMAT DELTA")
    assert theirs(lake, "delta") == [[5]]


@each_way
def test_lochan_does_not_write_to_a_mirror(lake, source):
    [mirror] = source.mirrors
    lake.sql(source.create() + ROWS + source.add)
    name, before = by_path(lake, mirror), files(place_of(lake))
    for statement in ("DELETE FROM {}", "VACUUM {} RETAIN 0 HOURS FORCE", "CREATE OR REPLACE TABLE {} (a INT)"):
        assert "is a mirror" in lake.fails(statement.format(name))
    lake.run("--lake", "other", "sql", "-c", f"CREATE TABLE r USING {mirror} LOCATION '{place_of(lake)}'")
    for statement in ("ALTER TABLE r ADOPT; DELETE FROM r", "DROP TABLE r PURGE"):
        lake.run("--lake", "other", "sql", "-c", statement, status=1)
    assert files(place_of(lake)) == before


@every_source
@pytest.mark.parametrize("repair", ["INSERT INTO t (id) VALUES (9)", "VACUUM t RETAIN 0 HOURS FORCE"])
def test_the_next_commit_repairs_a_mirror_that_is_behind(lake, source, repair):
    lake.sql(source.create() + ROWS + source.add)
    folder = place_of(lake) / FOLDERS[source.mirrors[0]]
    shutil.copytree(folder, lake.folder / "saved")
    lake.sql("DELETE FROM t WHERE id = 1; ALTER TABLE t ADD COLUMN x INT; UPDATE t SET x = 1 WHERE id = 3")
    shutil.rmtree(folder)
    shutil.copytree(lake.folder / "saved", folder)
    assert "is behind the table" in lake.run("verify", "t", status=1).stderr
    doctor = lake.run("doctor", "t")
    assert "ADD FORMAT" in doctor.stdout + doctor.stderr
    quietly(lake, repair)
    assert_current(lake, source)
    lake.run("verify", "t")


def test_a_commit_that_readers_were_not_told_of_is_announced(lake):
    source = SOURCES["delta"]
    lake.sql(source.create() + source.add + ROWS)
    (place_of(lake) / "metadata/version-hint.text").write_text("1")
    lake.run("verify", "t", status=1)
    quietly(lake, source.add)
    assert len(assert_current(lake, source)) == 4


@each_way
def test_a_writer_may_be_killed_at_any_moment(lake, source):
    lake.sql(source.create() + ROWS + source.add)
    script = "UPDATE t SET n = n + 1 WHERE id < 3; SELECT 1; INSERT INTO t SELECT max(id) + 1, 'a', 0 FROM t;" * 300
    for seed in range(8):
        with lake.start("sql", "--format", "jsonl", "-c", script, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 0.1))
            writer.kill()
        quietly(lake, "UPDATE t SET n = n + 1 WHERE id = 4")
        assert_current(lake, source)


@each_way
def test_racing_writers_leave_it_current(lake, source):
    lake.sql(source.create())
    scripts = [";".join(f"INSERT INTO t VALUES ({row}, 'a', 0)" for row in range(first, 120, 4)) for first in range(4)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda script: quietly(lake, script), [*scripts, source.add]))
    assert len(assert_current(lake, source)) == 120
    lake.run("verify", "t")


@each_way
def test_a_damaged_mirror_stops_clean_ups_but_no_write(lake, source):
    [mirror] = source.mirrors
    lake.sql(source.create() + ROWS + source.add)
    for path in (place_of(lake) / FOLDERS[mirror]).glob("*.json"):
        path.write_text("{")
    assert "DROP FORMAT" in lake.run("sql", "-c", "DELETE FROM t WHERE p = 'b'").stderr
    data = data_files(place_of(lake))
    assert "DROP FORMAT" in lake.fails("VACUUM t RETAIN 0 HOURS FORCE")
    assert data_files(place_of(lake)) == data
    quietly(lake, source.add.replace("ADD", "DROP") + source.add)
    assert len(assert_current(lake, source)) == 3


def test_a_foreign_commit_to_a_delta_mirror_is_reported_and_undone(lake):
    source = SOURCES["iceberg"]
    lake.sql(source.create() + ROWS + source.add)
    write_deltalake(place_of(lake), DeltaTable(place_of(lake)).to_pyarrow_table(), mode="append")
    assert len(theirs(lake, "delta")) == 8
    assert "a commit by another writer" in lake.run("verify", "t", status=1).stderr
    assert "00001.json" in lake.run("sql", "-c", "INSERT INTO t VALUES (5, 'a', 0)").stderr
    assert len(assert_current(lake, source)) == 5
    assert lake.value(f"SELECT count(*) FROM {by_path(lake, 'delta')} VERSION AS OF 1") == 8
    assert {add["path"] for add in delta_actions(lake, "add")}.isdisjoint(
        r["path"] for r in delta_actions(lake, "remove")
    )
    lake.run("verify", "t")


def test_a_foreign_commit_to_an_iceberg_mirror_is_reported(lake):
    source = SOURCES["delta"]
    lake.sql(source.create() + ROWS + source.add)
    catalog = SqlCatalog("other", uri=f"sqlite:///{lake.folder}/other.db")
    catalog.create_namespace("n")
    table = catalog.register_table("n.t", str(place_of(lake) / "metadata/v1.metadata.json"))
    table.delete("p = 'b'")
    assert "through a catalog of its own" in lake.run("verify", "t", status=1).stderr
    assert "another writer" in lake.run("sql", "-c", "INSERT INTO t VALUES (5, 'a', 0)").stderr
    assert len(assert_current(lake, source)) == 5
    # As a writer with no catalog would commit it.
    shutil.move(table.metadata_location.removeprefix("file://"), place_of(lake) / "metadata/v3.metadata.json")
    assert "v3.metadata.json" in lake.run("verify", "t", status=1).stderr
    assert "has been undone" in lake.run("sql", "-c", "INSERT INTO t VALUES (6, 'a', 0)").stderr
    assert len(assert_current(lake, source)) == 6
    lake.run("verify", "t")


def test_a_foreign_commit_to_the_table_is_followed(lake):
    source = SOURCES["delta"]
    lake.sql(source.create() + ROWS + source.add)
    DeltaTable(place_of(lake)).update({"n": "7"}, predicate="id = 1")
    quietly(lake, source.add)
    assert assert_current(lake, source)[0] == [1, "a", 7]


@every_source
def test_vacuum_cleans_both_formats_and_keeps_what_either_needs(lake, source):
    lake.sql(source.create() + source.add + ROWS + "DELETE FROM t WHERE id = 1; DELETE FROM t WHERE p = 'b'")
    backdate(files(place_of(lake)), 4)
    before = files(place_of(lake))
    lake.sql("VACUUM t RETAIN 0 HOURS DRY RUN FORCE; VACUUM t")
    assert before <= files(place_of(lake))
    name = by_path(lake, source.mirrors[0])
    lake.run("verify", "--deep", name)
    quietly(lake, "OPTIMIZE t FULL; VACUUM t RETAIN 0 HOURS FORCE")
    assert assert_current(lake, source) == [[2, "a", 0], [4, None, 0]]
    assert len([path for path in data_files(place_of(lake)) if ".hoodie" not in path.parts]) == 2
    assert not [path for path in files(place_of(lake)) if path.suffix in (".bin", ".puffin")]
    lake.run("verify", "--deep", name)


def test_an_iceberg_mirror_does_not_grow_without_end(lake):
    source = SOURCES["delta"]
    quietly(lake, source.create() + source.add + "".join(f"INSERT INTO t VALUES ({i}, 'a', 0);" for i in range(160)))
    assert len(open_iceberg(lake).snapshots()) <= 101
    assert len(list(place_of(lake).glob("metadata/*.metadata.json"))) <= 101
    assert len(list(place_of(lake).glob("metadata/snap-*"))) <= 101
    assert len(assert_current(lake, source)) == 160


@every_source
@pytest.mark.parametrize("earlier", ["", "DELETE FROM t WHERE id = 9; OPTIMIZE t FULL; VACUUM t RETAIN 0 HOURS FORCE;"])
def test_erase_leaves_no_trace_in_a_mirror(lake, source, earlier):
    lake.sql(f"""{source.create("id INT, p STRING, n STRING")} {source.add}
                 INSERT INTO t VALUES (1, 'a', 'b'), (2, 'a', 'zzq'), (9, 'zzq', 'c'); DELETE FROM t WHERE id = 2;
                 ALTER TABLE t ADD COLUMN x INT; {earlier}""")
    quietly(lake, "ERASE FROM t WHERE id IN (2, 9) FORCE")
    assert traces(lake.path, "zzq") == []
    assert assert_current(lake, source) == [[1, "a", "b", None]]
    lake.run("verify", "t")


@every_source
def test_purge_takes_the_mirror_too(lake, source):
    lake.sql(source.create() + source.add + ROWS + "DELETE FROM t WHERE id = 1; DROP TABLE t PURGE")
    assert not place_of(lake).exists()


@each_way
@pytest.mark.parametrize("how", ["copy", "backup"])
def test_a_copy_of_the_lake_gets_a_mirror_of_its_own(lake, source, how):
    lake.sql(source.create() + ROWS + source.add + "DELETE FROM t WHERE id = 1")
    original = {path: path.read_bytes() for path in files(place_of(lake))}
    if how == "copy":
        shutil.copytree(lake.path, lake.folder / "copy")
    else:
        lake.run("backup", "saved")
        lake.run("--lake", "copy", "restore", "saved")
    lake.run("--lake", "copy", "sql", "-c", "INSERT INTO t VALUES (5, 'a', 0); VACUUM t RETAIN 0 HOURS FORCE")
    assert {path: path.read_bytes() for path in files(place_of(lake))} == original
    shutil.rmtree(lake.path)
    lake.path = lake.folder / "copy"
    assert [row[0] for row in theirs(lake, source.mirrors[0])] == [2, 3, 4, 5]
