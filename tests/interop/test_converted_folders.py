"""A folder that PyArrow wrote becomes a table where it lies, which delta-rs and PyIceberg then read."""

import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from conftest import without_hudi

ROWS = [
    {"id": 1, "day": date(2026, 1, 1), "place": {"city": "Vic"}, "tags": ["a"], "region": "a/b %20"},
    {"id": 2, "day": date(2026, 1, 2), "place": {"city": None}, "tags": [], "region": "north"},
    {"id": 3, "day": None, "place": {"city": "Olot"}, "tags": ["b", None], "region": "north"},
    {"id": 4, "day": date(2026, 1, 4), "place": {"city": "Reus"}, "tags": ["c"], "region": None},
]


@pytest.fixture
def folder(lake):
    pq.write_to_dataset(pa.Table.from_pylist(ROWS), lake.folder / "raw", partition_cols=["region"])
    return lake.folder / "raw"


def data_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.parquet")}


def open_iceberg(folder):
    return StaticTable.from_metadata(str(max((folder / "metadata").glob("*.metadata.json"))))


def read(folder, table_format):
    delta = table_format == "delta"
    rows = DeltaTable(folder).to_pyarrow_table() if delta else open_iceberg(folder).scan().to_arrow()
    return rows.sort_by("id").to_pylist()


def adds(folder):
    actions = map(json.loads, (folder / "_delta_log" / f"{0:020}.json").read_text().splitlines())
    return [action["add"] for action in actions if "add" in action]


@without_hudi("its files need meta columns")
def test_conversion_by_path_copies_nothing_and_can_be_repeated(lake, folder, table_format):
    before = data_files(folder)
    for _ in range(2):
        lake.sql(f"CONVERT TO {table_format} parquet.`raw`")
        assert data_files(folder) == before
        assert read(folder, table_format) == ROWS
    assert lake.value(f"SELECT list(id ORDER BY id) FROM {table_format}.`raw` WHERE region = 'north'") == [2, 3]
    assert lake.sql("SHOW TABLES") == []


@without_hudi("its files need meta columns")
def test_a_registered_folder_keeps_its_name_and_takes_changes(lake, folder, table_format):
    lake.sql(f"CREATE TABLE t USING PARQUET LOCATION 'raw'; CONVERT TO {table_format} t; DELETE FROM t WHERE id = 2")
    assert lake.sql("SHOW TABLES") == [["default", "t", table_format]]
    assert read(folder, table_format) == [row for row in ROWS if row["id"] != 2]


def test_the_name_follows_a_folder_that_was_converted_by_path(lake, folder):
    lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'; CONVERT TO DELTA parquet.`raw`")
    assert f"delta.`{folder}`" in lake.fails("FROM t")
    assert lake.value("CONVERT TO DELTA t; DELETE FROM t WHERE id = 1; SELECT count(*) FROM t") == 3


def test_delta_gets_the_statistics_of_the_footers(lake, folder):
    lake.sql("CONVERT TO DELTA parquet.`raw` PARTITIONED BY (region STRING)")
    [stats] = [json.loads(add["stats"]) for add in adds(folder) if add["partitionValues"] == {"region": "north"}]
    assert (stats["numRecords"], stats["minValues"]["id"], stats["maxValues"]["id"]) == (2, 2, 3)
    assert (stats["nullCount"]["day"], stats["maxValues"]["place"]) == (1, {"city": "Olot"})
    assert next(iter(DeltaTable(folder).history()))["operation"] == "CONVERT"


def test_no_statistics(lake, folder):
    lake.sql("CONVERT TO DELTA parquet.`raw` NO STATISTICS")
    assert [json.loads(add["stats"]).get("minValues", {}) for add in adds(folder)] == [{}] * 3
    assert read(folder, "delta") == ROWS


@pytest.mark.usefixtures("folder")
def test_migrate(lake):
    lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'")
    assert (
        "migrated_files_count"
        in lake.run("sql", "--format", "jsonl", "-c", "CALL system.migrate('t', map('team', 'x'))").stderr
    )
    with SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db") as catalog:
        table = catalog.load_table("default.t")
    assert table.properties["team"] == "x"
    assert table.scan().to_arrow().sort_by("id").to_pylist() == ROWS
    assert len(list(table.scan(row_filter="id = 4").plan_files())) == 1
    assert "already" in lake.fails("CALL system.migrate('t')")


@without_hudi("its files need meta columns")
def test_files_with_different_columns_are_merged(lake, table_format):
    (lake.folder / "raw").mkdir()
    pq.write_table(pa.table({"id": [1], "note": pa.nulls(1)}), lake.folder / "raw/a.parquet")
    pq.write_table(pa.table({"id": [2], "note": ["x"], "more": [True]}), lake.folder / "raw/b.parquet")
    lake.sql(f"CONVERT TO {table_format} parquet.`raw`")
    assert lake.sql(f"SELECT id, note, more FROM {table_format}.`raw` ORDER BY id") == [[1, None, None], [2, "x", True]]
