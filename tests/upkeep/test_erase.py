"""After ERASE, no file under the table has a trace of the value, however it is decoded."""

import random
import subprocess
import time

import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from delta_logs import age, versions
from table_folders import KINDS, backdate, data_files, files, plant, traces

ERASE = "ERASE FROM t WHERE email = 'zzq@example.org' FORCE"
IDS = "SELECT list(id ORDER BY id) FROM {}"


def create(lake, kind, partitioning=""):
    lake.sql(f"""CREATE TABLE t (id INT, email STRING, note STRING) {KINDS[kind].format(partitioning)};
                 INSERT INTO t VALUES (1, 'a@example.org', 'a');
                 INSERT INTO t VALUES (2, 'zzq@example.org', 'zzq note'), (3, 'b@example.org', 'b'),
                                      (4, 'zzq@example.org', 'zzq'), (5, NULL, NULL), (6, 'b@example.org', 'c')""")
    return lake.path / "default/t"


def receipt(lake, statement=ERASE):
    done = lake.run("sql", "-c", statement)
    assert "zzq" not in done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("partitioning", ["", "PARTITIONED BY (email)"], ids=["plain", "partitioned"])
@pytest.mark.parametrize(
    "past",
    [
        "UPDATE t SET note = 'zzq again' WHERE id = 2; DELETE FROM t WHERE id IN (3, 4); DELETE FROM t WHERE id = 6",
        "DELETE FROM t WHERE email = 'zzq@example.org' OR id IN (3, 6); OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE",
        "DELETE FROM t WHERE id IN (2, 4); DELETE FROM t WHERE id IN (3, 6)",
        "CREATE OR REPLACE TABLE t {} AS SELECT id, email, 0 AS other FROM t WHERE id IN (1, 5)",
    ],
    ids=["live", "vacuumed", "deleted", "replaced"],
)
def test_no_trace_is_left(lake, kind, partitioning, past):
    place = create(lake, kind, partitioning)
    lake.sql(past.format(KINDS[kind].format(partitioning if "hudi" in kind else "")))
    if "iceberg" in kind:
        lake.sql("ANALYZE TABLE t")
    before = {path: path.read_bytes() for path in files(place)}
    message = lake.fails(ERASE.removesuffix("FORCE"))
    assert "FORCE" in message
    assert "zzq" not in message
    assert {path: path.read_bytes() for path in files(place)} == before

    assert "bucket versioning" in receipt(lake)
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS.format("t")) == [1, 5]
    assert "expired 0 versions" in receipt(lake)
    lake.sql("INSERT INTO t (id) VALUES (7);" * 3)
    assert traces(lake.path, "zzq") == []
    lake.run("verify", "t", "--deep")
    if kind == "delta":
        assert DeltaTable(place).to_pyarrow_table().num_rows == 5
    if kind in ("iceberg", "iceberg-positions"):
        table = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("default.t")
        assert table.scan().to_arrow().num_rows == 5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("between", ["", "OPTIMIZE t", "VACUUM t RETAIN 0 HOURS FORCE"])
def test_what_the_rows_were_before_an_update_goes_too(lake, kind, between):
    create(lake, kind)
    lake.sql(f"""UPDATE t SET id = -id WHERE id IN (2, 4); UPDATE t SET email = 'gone', note = NULL WHERE id < 0;
                 INSERT INTO t (id) VALUES (7); {between}""")
    receipt(lake, "ERASE FROM t WHERE email = 'gone' FORCE")
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS.format("t")) == [1, 3, 5, 6, 7]


@pytest.mark.parametrize("kind", ["hudi", "hudi-logs"])
@pytest.mark.parametrize("condition", ["id IN (2, 4)", "lower(email) LIKE 'zzq%'"])
def test_the_name_of_an_emptied_partition_goes_too(lake, kind, condition):
    create(lake, kind, "PARTITIONED BY (email)")
    lake.sql("DELETE FROM t WHERE id IN (2, 4); VACUUM t RETAIN 0 HOURS FORCE")
    assert traces(lake.path, "zzq") != []
    receipt(lake, f"ERASE FROM t WHERE {condition} FORCE")
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS.format("t")) == [1, 3, 5, 6]
    assert "expired 0 versions" in receipt(lake, f"ERASE FROM t WHERE {condition} FORCE")


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_a_value_that_never_was_costs_no_history(lake, kind):
    place = create(lake, kind)
    before = files(place)
    assert "no version" in lake.fails("ERASE FROM t WHERE email = 'c@example.org'")
    assert "expired 0 versions" in receipt(lake, "ERASE FROM t WHERE email = 'c@example.org' FORCE")
    assert lake.fails("ERASE FROM t WHERE id = 'three' FORCE")
    assert files(place) == before


@pytest.mark.parametrize("kind", ["iceberg", "iceberg-positions", "iceberg-vectors"])
def test_every_branch_and_tag_is_rewritten_and_clean_history_stays(lake, kind):
    place = create(lake, kind)
    clean, held = (row[0] for row in lake.sql("SELECT snapshot_id FROM t.snapshots ORDER BY committed_at"))
    lake.sql(f"""ALTER TABLE t CREATE TAG early AS OF VERSION {clean}; ALTER TABLE t CREATE TAG audit RETAIN 9 DAYS;
                 ALTER TABLE t CREATE BRANCH b; DELETE FROM t.branch_b WHERE id = 3;
                 ALTER TABLE t RENAME COLUMN email TO mail; ALTER TABLE t DROP COLUMN note;
                 ALTER TABLE t SET TBLPROPERTIES ('write.wap.enabled' = true);
                 INSERT INTO t VALUES (7, 'x'); ALTER TABLE t CREATE BRANCH twin; ALTER TABLE t CREATE TAG same;
                 SET spark.wap.id = 'staged'; INSERT INTO t VALUES (8, 'zzq@example.org')""")
    erase = ERASE.replace("email", "mail")
    message = lake.fails(erase.removesuffix("FORCE"))
    assert str(held) in message
    assert str(clean) not in message

    assert "removed 2 rows from tag audit" in receipt(lake, erase)
    assert traces(place, "zzq") == []
    assert lake.value(IDS.format("t")) == [1, 3, 5, 6, 7]
    assert lake.value(IDS.format("t.branch_b")) == [1, 5, 6]
    assert lake.sql("FROM t.tag_audit WHERE id > 5") == [[6, "b@example.org", "c"]]
    refs = {
        name: rest for name, *rest in lake.sql("SELECT name, type, snapshot_id, max_reference_age_in_ms FROM t.refs")
    }
    assert refs["early"][1] == clean
    assert refs["main"][1] == refs["twin"][1] == refs["same"][1]
    assert refs["audit"][::2] == ["TAG", 9 * 86_400_000]
    assert [row[0] for row in lake.sql("DESCRIBE t")] == ["id", "mail"]
    lake.run("verify", "t", "--deep")


@pytest.mark.parametrize("kind", ["iceberg", "delta-vectors"])
def test_a_dropped_column_of_the_same_name_is_searched_too(lake, kind):
    place = create(lake, kind)
    lake.sql("ALTER TABLE t DROP COLUMN note; ALTER TABLE t DROP COLUMN email; ALTER TABLE t ADD COLUMN email STRING")
    receipt(lake)
    assert traces(place, "zzq") == []
    assert lake.value(IDS.format("t")) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_uncommitted_files_are_listed_until_they_are_old(lake, kind):
    place = create(lake, kind)
    names = ["young.parquet", ".lochan-tmp-7", "_temporary/0/part.parquet"]
    if kind == "delta":
        names += [f"_delta_log/{name}" for name in (".2.json.a.tmp", "_commit_a.json.tmp", "2.json#1", ".tmp/a.json")]
    strays = [plant(place / name, 1, b"zzq") for name in names]
    assert f"{len(names)} uncommitted files under 3 days old" in receipt(lake)
    assert sorted(traces(place, "zzq")) == sorted(strays)
    backdate(strays, 4)
    assert "uncommitted" not in receipt(lake)
    assert traces(place, "zzq") == []


def test_a_clone_is_listed_or_with_cascade_erased(lake):
    create(lake, "delta")
    lake.sql("CREATE TABLE c SHALLOW CLONE t; CREATE TABLE cc SHALLOW CLONE c")
    assert "the clone default.c," in receipt(lake)
    assert lake.value("SELECT count(note) FROM cc") == 5
    assert "default.cc" in lake.fails(ERASE.replace("FORCE", "CASCADE"))
    receipt(lake, f"{ERASE} CASCADE")
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS.format("cc")) == [1, 3, 5, 6]

    # They stay clones once they borrow nothing.
    lake.sql("OPTIMIZE c FULL; OPTIMIZE cc FULL; VACUUM c RETAIN 0 HOURS FORCE; VACUUM cc RETAIN 0 HOURS FORCE")
    receipt(lake, "ERASE FROM t WHERE id = 3 FORCE CASCADE")
    assert lake.value(IDS.format("cc")) == [1, 5, 6]
    lake.sql("CREATE OR REPLACE TABLE cc USING DELTA AS SELECT 1 AS other")
    assert "the clone default.cc" in lake.fails(f"{ERASE} CASCADE")


def test_files_that_a_clone_still_needs_keep_no_path_of_others_alive(lake):
    create(lake, "delta", "PARTITIONED BY (email)")
    lake.sql("CREATE TABLE c SHALLOW CLONE t; DELETE FROM t WHERE id = 1")
    assert "needed by another" not in receipt(lake, f"{ERASE} CASCADE")
    assert traces(lake.path, "zzq") == []
    assert lake.value(IDS.format("c")) == [1, 3, 5, 6]


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_files_behind_a_link_go_too(lake, kind):
    place = create(lake, kind, "PARTITIONED BY (id)")
    [folder] = place.rglob("id=2")
    folder.symlink_to(folder.rename(lake.folder / "elsewhere"))
    receipt(lake)
    assert not files(lake.folder / "elsewhere")


def test_a_tag_loses_the_rows_that_the_present_names_mean(lake):
    lake.sql("""CREATE TABLE t AS FROM VALUES (1, 'zzq'), (2, 'b') v(id, email); ALTER TABLE t CREATE TAG z;
                ALTER TABLE t RENAME COLUMN id TO old_id; ALTER TABLE t ADD COLUMN id INT;
                UPDATE t SET id = 3 - old_id""")
    assert "main would lose 1 row, tag z would lose 2 rows" in lake.fails("ERASE FROM t WHERE id IS DISTINCT FROM 1")
    receipt(lake, "ERASE FROM t WHERE id = 2 OR old_id = 1 FORCE")
    assert lake.sql("FROM t.tag_z") == [[2, "b"]]


def test_a_replaced_table_is_searched_as_far_as_can_be(lake):
    lake.sql("""CREATE TABLE t AS FROM VALUES ('1', 'zzq'), ('x', 'b') v(id, email); ALTER TABLE t CREATE TAG z;
                CREATE OR REPLACE TABLE t AS SELECT 1 AS id, 'zzq' AS email, '555' AS phone""")
    assert "from tag z" in lake.fails("ERASE FROM t WHERE id = 1 FORCE")
    assert lake.value("SELECT count(*) FROM t") == 1
    receipt(lake, "ERASE FROM t WHERE email = 'zzq' OR phone = '555' FORCE")
    assert traces(lake.path, "zzq") == []
    assert lake.sql("FROM t.tag_z") == [["x", "b"]]
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 'b' AS address")
    assert "before a REPLACE" in receipt(lake, "ERASE FROM t WHERE address = 'b' FORCE")


def test_a_borrowed_file_is_listed(lake):
    lake.sql("""COPY (SELECT 1 AS id, 'zzq@example.org' AS email UNION ALL SELECT 2, 'b') TO 'outside.parquet';
                CREATE TABLE t (id INT, email STRING); CALL system.add_files('t', '`parquet`.`outside.parquet`')""")
    assert "1 file outside the table's folder, or needed by another table: outside.parquet" in receipt(lake)
    assert (lake.folder / "outside.parquet").exists()
    assert traces(lake.path, "zzq") == []


def test_a_writer_that_began_earlier_does_not_land_behind_the_cut(lake):
    place = create(lake, "delta")
    stale = DeltaTable(place)
    rows = stale.to_pyarrow_table(filters=[("id", "=", 1)])
    receipt(lake)
    with pytest.raises(Exception, match=r"(?i)protocol|metadata|feature|version"):
        write_deltalake(stale, rows, mode="append")
    write_deltalake(place, rows, mode="append")
    assert lake.value(IDS.format("t")) == [1, 1, 3, 5, 6]

    # No writer is that slow.
    age(place, 4)
    newest = versions(place)[-1]
    receipt(lake, "ERASE FROM t WHERE id = 3 FORCE")
    assert versions(place) == [newest + 1, newest + 2]


@pytest.mark.parametrize("kind", ["iceberg-vectors", "delta"])
def test_a_run_that_was_killed_can_be_repeated(lake, kind):
    create(lake, kind, "PARTITIONED BY (email)")
    rng, killed = random.Random(kind), 0
    for turn in range(12):
        lake.sql("INSERT INTO t VALUES (9, 'zzq@example.org', ''); UPDATE t SET note = 'x' WHERE id > 5")
        script = f"SELECT 1; {ERASE}"
        with lake.start("sql", "--format", "jsonl", "-c", script, stdout=subprocess.PIPE) as eraser:
            eraser.stdout.readline()
            time.sleep(rng.uniform(0, 0.01 * turn))
            eraser.kill()
        killed += eraser.returncode != 0
        assert lake.value(IDS.format("t WHERE id NOT IN (2, 4, 9)")) == [1, 3, 5, 6]
        backdate(lake.path.rglob(".lochan-tmp-*"), 4)
        receipt(lake)
        assert traces(lake.path, "zzq") == []
    assert killed > 0
    assert len(data_files(lake.path)) > 0
