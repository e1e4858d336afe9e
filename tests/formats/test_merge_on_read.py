"""Iceberg's delete files, deletion vectors and row lineage, and the upkeep of its metadata at each commit."""

import subprocess
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable

MODES = ", ".join(f"'write.{operation}.mode' = 'merge-on-read'" for operation in ("delete", "update", "merge"))


@pytest.fixture(params=[2, 3])
def version(request):
    return request.param


def create(lake, version, rows=10, clauses=""):
    lake.sql(f"""CREATE TABLE t (id BIGINT, v BIGINT) {clauses} TBLPROPERTIES ('format-version' = '{version}', {MODES});
                 INSERT INTO t SELECT id, id FROM range({rows}) r(id)""")


def ids(lake):
    return lake.value("SELECT list(id ORDER BY id) FROM t")


def delete_files(lake):
    return lake.sql("SELECT file_format, record_count FROM default.t.delete_files ORDER BY ALL")


def summary(lake):
    return dict(lake.value("SELECT summary FROM default.t.snapshots ORDER BY committed_at DESC LIMIT 1"))


def test_a_new_record_of_deletes_absorbs_the_old(lake, version):
    create(lake, version)
    data = lake.sql("SELECT file_path FROM default.t.data_files")
    lake.sql("DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 2")
    assert delete_files(lake) == [["PUFFIN" if version == 3 else "PARQUET", 2]]
    assert lake.sql("SELECT file_path FROM default.t.data_files") == data
    assert ids(lake) == [0, 3, 4, 5, 6, 7, 8, 9]
    totals = summary(lake)
    assert [totals[f"total-{what}"] for what in ("delete-files", "position-deletes", "records")] == ["1", "2", "10"]
    assert int(totals["total-files-size"]) == lake.value(
        "SELECT sum(coalesce(content_size_in_bytes, file_size_in_bytes)) FROM default.t.files"
    )


def test_aggregates_leave_out_deleted_rows(lake, version):
    create(lake, version, rows=3)
    lake.sql("DELETE FROM t WHERE id = 2")
    assert lake.sql("SELECT count(*) FROM t; SELECT max(id) FROM t; SELECT count(*) FROM t WHERE id >= 0") == [
        [2],
        [1],
        [2],
    ]


def test_positions_count_physical_rows(lake, version):
    create(lake, version, rows=300_000)
    lake.sql("DELETE FROM t WHERE id = 250000; UPDATE t SET v = -1 WHERE id IN (250001, 7)")
    assert lake.sql("SELECT * FROM t WHERE id BETWEEN 249999 AND 250002 ORDER BY id") == [
        [249999, 249999],
        [250001, -1],
        [250002, 250002],
    ]
    assert lake.sql("SELECT id FROM t ORDER BY v LIMIT 3")[2] == [0]
    assert lake.value("SELECT count(v) FROM t") == 299_999


def test_a_rewrite_applies_deletes_and_drops_their_files(lake, version):
    create(lake, version)
    lake.sql("""DELETE FROM t WHERE id = 1; ALTER TABLE t UNSET TBLPROPERTIES ('write.delete.mode');
                DELETE FROM t WHERE id = 2""")
    assert ids(lake) == [0, 3, 4, 5, 6, 7, 8, 9]
    assert delete_files(lake) == []


@pytest.mark.parametrize("rest", ["DELETE FROM t WHERE id % 2 = 1", "DELETE FROM t", "TRUNCATE TABLE t"])
def test_a_file_with_no_rows_left_goes_with_its_deletes(lake, version, rest):
    create(lake, version)
    lake.sql(f"DELETE FROM t WHERE id % 2 = 0; {rest}")
    assert lake.sql("SELECT * FROM default.t.files") == []
    assert summary(lake)["total-files-size"] == "0"


def test_an_upgrade_turns_position_deletes_into_a_vector(lake):
    create(lake, 2)
    done = lake.run("sql", stdin="DELETE FROM t WHERE id = 1; ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')")
    assert "version 3" in done.stderr
    assert lake.value("SELECT count(_row_id) FROM t") == 0
    lake.sql("DELETE FROM t WHERE id = 2")
    assert delete_files(lake) == [["PUFFIN", 2]]
    assert lake.sql("SELECT count(*) AS n, count(DISTINCT _row_id) AS ids FROM t") == [[8, 8]]
    assert "version" in lake.fails("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2')")


def test_pyiceberg_reads_our_deletes(lake, version):
    create(lake, version, clauses="PARTITIONED BY (bucket(2, id))")
    lake.sql("DELETE FROM t WHERE id = 1; UPDATE t SET v = -1 WHERE id IN (2, 3)")
    newest = max((lake.path / "default/t/metadata").glob("*.metadata.json"))
    rows = StaticTable.from_metadata(str(newest)).scan().to_arrow().sort_by("id").to_pylist()
    assert rows == lake.records("SELECT * FROM t ORDER BY id")
    assert len(rows) == 9


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_rows_keep_their_lineage(lake, mode):
    modes = MODES.replace("merge-on-read", mode)
    lake.sql(f"""CREATE TABLE t (id INT, v INT) TBLPROPERTIES ('format-version' = '3', {modes});
                 INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0);
                 UPDATE t SET v = 1 WHERE id = 2;
                 DELETE FROM t WHERE id = 1;
                 MERGE INTO t USING (VALUES (3), (5)) s(id) ON t.id = s.id
                   WHEN MATCHED THEN UPDATE SET v = 2 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 2)""")
    *old, new = lake.sql("SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id")
    assert old == [[2, 1, 2], [3, 2, 4], [4, 3, 1]]
    assert new[1] > 3
    assert lake.sql("""SELECT id FROM t WHERE _row_id = 3;
                       SELECT count(*) FROM t WHERE _last_updated_sequence_number > 1 AND _pos >= 0;
                       SELECT a.id FROM t a JOIN (SELECT 2 AS wanted) ON a._row_id = wanted;
                       SELECT id FROM t ORDER BY _row_id LIMIT 1;
                       DELETE FROM t WHERE _row_id = 1;
                       SELECT min(id) FROM t""") == [[4], [3], [3], [2], [3]]


def test_a_column_of_the_table_hides_a_hidden_one(lake):
    lake.sql("""CREATE TABLE t (id INT, _row_id STRING, _pos INT) TBLPROPERTIES ('format-version' = '3');
                INSERT INTO t VALUES (1, 'a', 7), (2, 'b', 8); UPDATE t SET id = 3 WHERE _row_id = 'a'""")
    assert lake.sql("SELECT id, _row_id, _pos FROM t ORDER BY id") == [[2, "b", 8], [3, "a", 7]]


def test_racing_writers_lose_no_delete_and_share_no_row_id(lake, version):
    create(lake, version, rows=100)
    scripts = [
        ";".join(f"DELETE FROM t WHERE id = {i}; INSERT INTO t VALUES ({1000 + i}, 0)" for i in range(first, 15, 3))
        for first in range(3)
    ]
    writers = [lake.start("sql", "-c", script, stdout=subprocess.DEVNULL) for script in scripts]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert ids(lake) == [*range(15, 100), *range(1000, 1015)]
    assert len(list((lake.path / "default/t/data").glob("*-deletes.*"))) == 15  # None of a lost attempt.
    if version == 3:
        assert lake.value("SELECT count(DISTINCT _row_id) FROM t") == 100


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped"])
def test_a_damaged_delete_file_is_named(lake, version, damage):
    create(lake, version)
    lake.sql("DELETE FROM t WHERE id = 1")
    file = Path(lake.value("SELECT file_path FROM default.t.delete_files"))
    good = file.read_bytes()
    file.unlink()
    flipped = bytes(byte ^ 0xFF if 8 <= place < 44 else byte for place, byte in enumerate(good))
    if damage != "missing":
        file.write_bytes({"empty": b"", "cut": good[:20], "flipped": flipped}[damage])
    assert file.name in lake.fails("SELECT * FROM t")
    assert file.name in lake.fails("DELETE FROM t WHERE id = 2")


def test_position_delete_files_are_sorted_and_have_field_ids(lake):
    create(lake, 2, rows=50_000)
    lake.sql("DELETE FROM t WHERE id % 3 = 0")
    rows = pq.read_table(lake.value("SELECT file_path FROM default.t.delete_files"))
    assert [field.metadata[b"PARQUET:field_id"] for field in rows.schema] == [b"2147483546", b"2147483545"]
    assert rows["pos"].to_pylist() == list(range(0, 50_000, 3))


def test_small_manifests_are_merged(lake, version):
    create(lake, version, rows=0, clauses="PARTITIONED BY (bucket(4, id))")
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '5')")
    lake.sql(";".join(f"INSERT INTO t VALUES ({i}, 0), ({i}, 1); DELETE FROM t WHERE v = 1" for i in range(20)))
    assert lake.value("SELECT count(*) FROM default.t.manifests") <= 12
    assert lake.sql("SELECT * FROM t ORDER BY id") == [[i, 0] for i in range(20)]
    assert lake.sql("SELECT * FROM t WHERE id = 3") == [[3, 0]]
    if version == 3:
        assert lake.value("SELECT list(_last_updated_sequence_number ORDER BY _row_id) FROM t") == [*range(1, 40, 2)]

    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('commit.manifest-merge.enabled' = 'false')")
    lake.sql("INSERT INTO t VALUES (0, 0);" * 13)
    assert lake.value("SELECT count(*) FROM default.t.manifests") > 13


@pytest.mark.parametrize(
    ("setting", "kept"), [("", 3), (", 'write.metadata.delete-after-commit.enabled' = 'false'", 7)]
)
def test_old_metadata_files_are_trimmed(lake, setting, kept):
    lake.sql(f"CREATE TABLE t (id INT) TBLPROPERTIES ('write.metadata.previous-versions-max' = '2'{setting})")
    lake.sql("INSERT INTO t VALUES (1);" * 6)
    assert len(list((lake.path / "default/t/metadata").glob("*.metadata.json"))) == kept
    assert lake.value("SELECT count(*) FROM iceberg.`lake/default/t`") == 6
    assert lake.value("SELECT count(*) FROM default.t.snapshots") == 6
