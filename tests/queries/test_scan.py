"""What a scan skips, and the ways in which skipping, or DuckDB's optimizer, could make it silently wrong."""

import datetime
import json
import re

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import without_hudi


def skipped(lake, query, explain="EXPLAIN", setup=""):
    """(files skipped, files in all) for each scan in the plan."""
    plan = " ".join(line for [line] in lake.sql(f"{setup} {explain} {query}"))
    plan = re.sub(r"[\s│]+", " ", plan)
    return [(int(a), int(b)) for a, b in re.findall(r"Files skipped: (\d+) of (\d+)", plan)]


def data_files(lake, table="t"):
    return [path for path in (lake.path / "default" / table).rglob("*.parquet") if "_delta_log" not in path.parts]


def add_with_no_statistics(path):
    """Commits a file that lies in a new Delta table's folder."""
    size = path.stat().st_size
    add = {"path": path.name, "partitionValues": {}, "size": size, "modificationTime": 0, "dataChange": True}
    (path.parent / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"add": add}) + "\n")


@pytest.fixture
def five_files(lake, using):
    """File k holds the ids 100k to 100k + 99, in region k, on the first of month k + 1."""
    inserts = "".join(
        f"""INSERT INTO t SELECT i, {k}, DATE '2026-0{k + 1}-01', TIMESTAMP '2026-0{k + 1}-01 12:00:00',
            '{"abcde"[k]}x' || i, {{'zip': i}}, i / 4 FROM range({k * 100}, {k * 100 + 100}) r(i);"""
        for k in range(5)
    )
    lake.sql(f"""
        CREATE TABLE t (id INT, region INT, day DATE, moment TIMESTAMP_NTZ, code STRING, place STRUCT<zip: INT>,
                        price DECIMAL(8,2)) {using} PARTITIONED BY (region); {inserts}""")
    return lake


FILTERS = {  # filter: (files skipped, rows)
    "region = 2": (4, 100),
    "id = 250": (4, 1),
    "id BETWEEN 150 AND 250": (3, 101),
    "id IN (5, 405, NULL)": (3, 2),
    "id NOT IN (5, 405)": (0, 498),
    "id < 50 OR region = 4": (3, 150),
    "NOT (id >= 50 AND region <> 4)": (3, 150),
    "id < 50 OR hash(code) IS NOT NULL": (0, 500),
    "region IS NOT DISTINCT FROM 3": (4, 100),
    "code LIKE 'bx1%'": (4, 100),
    "place.zip > 390": (3, 109),
    "price > 100": (4, 99),
    "day > TIMESTAMPTZ '2026-04-15 10:00:00+02'": (4, 100),
    "CAST(moment AS DATE) < DATE '2026-01-20'": (4, 100),
}


def test_filters_skip_files_and_keep_their_rows(five_files):
    for condition, (files, rows) in FILTERS.items():
        query = f"SELECT code FROM t WHERE {condition}"
        assert skipped(five_files, query) == [(files, 5)], condition
        counts = five_files.sql(
            f"SELECT count(code) FROM ({query}); SET pruning = false; SELECT count(*) FROM ({query})"
        )
        assert counts == [[rows], [rows]], condition


def test_pruning_can_be_switched_off(five_files):
    assert skipped(five_files, "SELECT * FROM t WHERE id = 250", setup="SET pruning = false;") == [(0, 5)]


def test_explain_counts_the_bytes_that_were_skipped(five_files):
    sizes = dict(five_files.sql("SELECT partition.region, file_size_in_bytes FROM t.files"))
    plan = " ".join(line for [line] in five_files.sql("EXPLAIN SELECT * FROM t WHERE region = 2"))
    assert f"{sum(sizes.values()) - sizes[2]} of {sum(sizes.values())}" in plan


@without_hudi("its statistics are in its data files")
def test_a_join_skips_files_while_it_runs(five_files):
    five_files.sql("CREATE TABLE wanted AS SELECT * FROM (VALUES (10, 'y'), (250, 'n'), (410, 'y')) v(id, keep)")
    query = "SELECT code FROM t JOIN wanted USING (id) WHERE keep = 'y'"
    assert (0, 5) in skipped(five_files, query)
    assert (3, 5) in skipped(five_files, query, "EXPLAIN ANALYZE")
    for path in data_files(five_files):
        if "region=2" in path.parts:
            path.unlink()
    assert sorted(five_files.sql(query)) == [["ax10"], ["ex410"]]


def test_only_the_named_columns_are_read(five_files):
    for path in data_files(five_files):
        row_group = pq.read_metadata(path).row_group(0)
        [code] = [c for c in map(row_group.column, range(row_group.num_columns)) if c.path_in_schema == "code"]
        with path.open("r+b") as file:
            file.seek(code.dictionary_page_offset or code.data_page_offset)
            file.write(b"\xff" * code.total_compressed_size)
    assert five_files.value("SELECT sum(id) FROM t") == 124750
    assert five_files.fails("SELECT max(code) FROM t")


@without_hudi("its statistics are in its data files")
def test_counts_and_whole_file_deletes_need_no_data_file(five_files):
    for path in data_files(five_files):
        path.unlink()
    counts = """SELECT count(*) FROM t; SELECT count(*) FROM t WHERE region IN (1, 2);
                DELETE FROM t WHERE id < 200; SELECT count(*) FROM t"""
    assert five_files.sql(counts) == [[500], [200], [300]]
    assert ".parquet" in five_files.fails("SELECT count(*) FROM t WHERE id < 250")


def test_like_scans_of_different_versions_are_not_merged(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 1 AS k, 10 AS n")
    first = lake.version("default.t")
    lake.sql(f"UPDATE t SET n = 20; CREATE TABLE u {using} AS SELECT 1 AS k, 30 AS n; INSERT INTO u VALUES (2, 5)")
    sources = [f"t VERSION AS OF {first}", "t", "u", "t", "u WHERE k = 1", "u WHERE k = 2"]
    sums = " UNION ALL ".join(f"SELECT {i} AS i, (SELECT sum(n + k * 0) FROM {s})" for i, s in enumerate(sources))
    assert [total for _, total in sorted(lake.sql(sums))] == [10, 20, 35, 20, 30, 5]
    files = "SELECT (SELECT sum(record_count) FROM t.files), (SELECT sum(record_count) FROM u.files)"
    assert lake.sql(files) == [[1, 2]]


def test_a_reused_cte_reads_each_of_its_filters(five_files):
    query = """WITH c AS (SELECT id, region FROM t)
               SELECT (SELECT min(id) FROM c WHERE region = 1), (SELECT min(id) FROM c WHERE region = 3)"""
    assert five_files.sql(query) == [[100, 300]]


def test_top_rows_come_from_the_right_file_of_a_pruned_list(five_files):
    query = "SELECT id, code, day FROM t WHERE id >= 250 AND id % 2 = 0 ORDER BY price DESC LIMIT 2"
    assert five_files.sql(query) == [[498, "ex498", "2026-05-01"], [496, "ex496", "2026-05-01"]]


def test_a_file_with_no_statistics_gives_the_optimizer_no_bounds(lake):
    lake.sql("CREATE TABLE t USING DELTA AS SELECT i::INT AS id FROM range(1, 4) r(i)")
    path = lake.path / "default/t/bare.parquet"
    pq.write_table(pa.table({"id": pa.array([1000, None], pa.int32())}), path)
    add_with_no_statistics(path)
    queries = "SELECT count(*) FROM t; SELECT id FROM t WHERE id > 3; SELECT count(*) FROM t WHERE id IS NULL"
    assert lake.sql(queries) == [[5], [1000], [1]]
    assert lake.sql("SELECT id FROM t GROUP BY id ORDER BY id") == [[1], [2], [3], [1000], [None]]


def test_files_with_no_field_ids_are_matched_by_name(lake):
    first = pa.table({"id": [1], "place": [{"city": "Vic", "zip": 8500}], "tags": [[{"a": 1, "b": 2}]]})
    deltalake.write_deltalake(lake.folder / "d", first)
    [path] = (lake.folder / "d").glob("*.parquet")
    shuffled = pa.table({"x": [0], "TAGS": [[{"b": 2, "a": 1}]], "place": [{"zip": 8500, "city": "Vic"}], "id": [1]})
    log = lake.folder / "d/_delta_log" / f"{0:020}.json"
    old_size = path.stat().st_size
    pq.write_table(shuffled, path)
    log.write_text(log.read_text().replace(f'"size":{old_size}', f'"size":{path.stat().st_size}'))
    assert lake.records("SELECT * FROM delta.`d` WHERE place.zip = 8500") == first.to_pylist()


def test_text_is_skipped_by_its_unsigned_bytes(lake, using):
    words = ["z", "é", "\ufffd", "😀"]
    lake.sql(f"CREATE TABLE t (s STRING) {using}; INSERT INTO t VALUES " + ", ".join(f"('{word}')" for word in words))
    lake.sql("".join(f"INSERT INTO t VALUES ('{word}');" for word in words))
    counts = lake.sql("".join(f"SELECT count(*) FROM t WHERE s {op} '{word}';" for op in "<>" for word in words))
    assert counts == [[0], [2], [4], [6], [6], [4], [2], [0]]


def test_nan_is_found_though_parquet_bounds_leave_it_out(lake):
    deltalake.write_deltalake(lake.folder / "d", pa.table({"x": [1.0, float("nan")]}))
    assert lake.sql("SELECT x FROM delta.`d` WHERE x > 5") == [["NaN"]]


def test_int96_instants_do_not_move_with_the_time_zone(lake):
    lake.sql("CREATE TABLE t (moment TIMESTAMP, nested STRUCT<moment: TIMESTAMP>) USING DELTA")
    path = lake.path / "default/t/old.parquet"
    noon = datetime.datetime(2026, 1, 1, 12, tzinfo=datetime.UTC)
    pq.write_table(
        pa.table({"moment": [noon], "nested": [{"moment": noon}]}), path, use_deprecated_int96_timestamps=True
    )
    add_with_no_statistics(path)
    rows = lake.sql(
        "SET TIME ZONE 'Asia/Tokyo'; SELECT moment, nested.moment FROM t WHERE moment = '2026-01-01 21:00:00'"
    )
    assert rows == [["2026-01-01T12:00:00Z"] * 2]


def test_a_location_is_neither_a_pattern_nor_a_source_of_values(lake, using):
    lake.sql(f"""CREATE TABLE decoy {using} LOCATION 'p=9/g1' AS SELECT 'decoy' AS p;
                 CREATE TABLE t {using} LOCATION 'p=9/g[1]' AS SELECT 'real' AS p""")
    assert lake.sql("SELECT p FROM t") == [["real"]]


@pytest.mark.parametrize("damage", [b"", b"PAR1 not really PAR1"])
def test_a_damaged_data_file_is_named(five_files, damage):
    path = data_files(five_files)[0]
    path.write_bytes(damage.ljust(path.stat().st_size) if damage else damage)
    assert f" {path}" in five_files.fails("SELECT sum(id) FROM t").replace("'", " ").replace('"', " ")
