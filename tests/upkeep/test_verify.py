"""`lochan verify`."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from delta_logs import age, log_file

MERGE_ON_READ = {
    "iceberg": "write.delete.mode = 'merge-on-read'",
    "delta": "delta.enableDeletionVectors = true",
    "hudi": "type = 'mor'",
}


def mismatches(lake, *flags):
    return lake.run("verify", "t", *flags, status=1).stderr


def test_a_table_that_has_seen_everything_is_sound(lake, table_format, using):
    # Hudi has no variants, and keeps its type and its partitioning.
    variant = "i" if table_format == "hudi" else "parse_json(i::STRING)"
    kept = "PARTITIONED BY (p) TBLPROPERTIES (type = 'mor')" if table_format == "hudi" else ""
    lake.sql(f"""
        CREATE TABLE t {using} PARTITIONED BY (p) TBLPROPERTIES ({MERGE_ON_READ[table_format]}) AS
        SELECT i AS id, nullif(i % 3, 0) AS p, (['nan', '-0.0', NULL, '1.5'])[i % 4 + 1]::DOUBLE AS x,
          repeat('é', 40) || i AS s, {{n: i}} AS nested, [i] AS list, {variant} AS v FROM range(30) r(i);
        DELETE FROM t WHERE id IN (0, 29); UPDATE t SET p = 7 WHERE id = 4; ALTER TABLE t ADD COLUMN later DATE;
        INSERT INTO t (id, later) VALUES (99, '2026-02-01');
        CREATE OR REPLACE TABLE t {using} {kept} AS SELECT TIMESTAMP '2026-02-01 00:00:00.000123' AS id, 1 AS p""")
    assert "sound" in lake.run("verify", "t", "--deep", "--read-only").stdout


def test_any_file_of_any_kept_version_is_missed(lake, table_format, using):
    lake.sql(f"""CREATE TABLE t {using} TBLPROPERTIES ({MERGE_ON_READ[table_format]}) AS SELECT * FROM range(9) r(id);
                 DELETE FROM t WHERE id = 1; INSERT OVERWRITE t VALUES (1)""")
    files = [file for suffix in ("parquet", "avro", "bin", "log.*") for file in lake.path.rglob(f"*.{suffix}")]
    assert len(files) >= 3
    for file in files:
        content = file.read_bytes()
        file.unlink()
        assert file.name in mismatches(lake)
        if file.suffix == ".parquet":
            file.write_bytes(content + b"x")
            assert f"it has {len(content) + 1} bytes" in mismatches(lake)
        file.write_bytes(content)
    lake.run("verify", "t")


def test_delta_need_not_keep_files_past_their_retention(lake):
    lake.sql("CREATE TABLE t USING DELTA AS SELECT 1 AS id")
    [old] = lake.path.rglob("*.parquet")
    lake.sql("INSERT OVERWRITE t VALUES (2)")
    old.unlink()
    assert "earlier version" in mismatches(lake)
    age(lake.path / "default/t", 8)
    lake.run("verify", "t", "--deep")


def test_files_that_changed_places_show_only_in_their_rows(lake):
    lake.sql("CREATE TABLE t (id INT) PARTITIONED BY (truncate(10, id)); INSERT INTO t VALUES (1), (11)")
    first, second = lake.path.rglob("*.parquet")
    contents = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(contents)
    lake.run("verify", "t")
    found = mismatches(lake, "--deep")
    assert all(words in found for words in ("outside its partition id_trunc=10", "holds 11, which is above", "below"))


@pytest.mark.parametrize(
    ("stats", "words"),
    [
        ({"numRecords": 4}, "3 rows"),
        ({"nullCount": {"id": 0}}, "1 NULLs"),
        ({"minValues": {"id": 2}}, "below its bound 2"),
    ],
)
def test_statistics_that_lie(lake, stats, words):
    lake.sql("CREATE TABLE t (id BIGINT) USING DELTA")
    file = lake.path / "default/t/a.parquet"
    pq.write_table(pa.table({"id": [1, None, 3]}), file)
    add = {"path": file.name, "partitionValues": {}, "size": file.stat().st_size, "modificationTime": 0}
    add |= {"dataChange": True, "stats": json.dumps({"numRecords": 3} | stats)}
    log_file(file.parent, 1).write_text(json.dumps({"add": add}) + "\n")
    lake.run("verify", "t")
    assert words in mismatches(lake, "--deep")


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        ("CREATE TABLE t AS SELECT 1 AS id; CALL system.compute_table_stats('t')", "*.stats"),
        (
            f"""CREATE TABLE t USING DELTA TBLPROPERTIES ({MERGE_ON_READ["delta"]}) AS FROM range(9) r(id);
                DELETE FROM t WHERE id = 1""",
            "*.bin",
        ),
    ],
    ids=["statistics", "vector"],
)
def test_a_cut_file_that_holds_no_rows(lake, script, pattern):
    lake.sql(script)
    [file] = lake.path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:-1])
    assert file.name in mismatches(lake)
    assert file.name in lake.run("backup", "safe", status=1).stderr


def test_a_gap_in_a_delta_log_before_its_checkpoint(lake):
    lake.sql("CREATE TABLE t (id INT) USING DELTA TBLPROPERTIES (delta.checkpointInterval = 3)")
    lake.sql("INSERT INTO t VALUES (1);" * 4)
    lost = log_file(lake.path / "default/t", 1)
    lost.unlink()
    assert lost.name in mismatches(lake)
