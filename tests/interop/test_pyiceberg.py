"""Lochan and PyIceberg share one catalog file, and each reads and goes on writing what the other wrote."""

import gzip
import shutil
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo, GreaterThanOrEqual, IsNaN, IsNull, LessThanOrEqual
from pyiceberg.table import StaticTable
from pyiceberg.transforms import BucketTransform, DayTransform, IdentityTransform, TruncateTransform
from pyiceberg.types import DoubleType, IntegerType, LongType, StringType

# PyIceberg warns when a delete matches nothing, as it does inside each overwrite of an empty table.
pytestmark = pytest.mark.filterwarnings("ignore:Delete operation did not match")

ID = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")

# A column's type, a value in SQL, and that value in Python.
PRIMITIVES = {
    "flag": ("BOOLEAN", "true", True),
    "tiny": ("TINYINT", "-128", -128),
    "whole": ("INT", "-2147483648", -(2**31)),
    "big": ("BIGINT", "9007199254740993", 2**53 + 1),
    "single": ("FLOAT", "1.5", 1.5),
    "precise": ("DOUBLE", "-0.125", -0.125),  # PyIceberg rounds a double partition value to a float.
    "d5": ("DECIMAL(5,2)", "1.28", Decimal("1.28")),
    "d18": ("DECIMAL(18,0)", "-999999999999999999", Decimal(1 - 10**18)),
    "d19": ("DECIMAL(19,2)", "-12345678901234567.89", Decimal("-12345678901234567.89")),
    "d28": ("DECIMAL(28,8)", "12345678901234567890.12345678", Decimal("12345678901234567890.12345678")),
    "d35": ("DECIMAL(35,0)", "9" * 35, Decimal("9" * 35)),
    "d38": ("DECIMAL(38,0)", "-" + "9" * 38, Decimal("-" + "9" * 38)),
    "on_day": ("DATE", "DATE '1969-12-31'", date(1969, 12, 31)),
    "at_time": ("TIME", "TIME '23:59:59.000001'", time(23, 59, 59, 1)),
    "at_local": ("TIMESTAMP", "TIMESTAMP '1969-12-31 23:59:59.999999'", datetime(1969, 12, 31, 23, 59, 59, 999999)),
    "at_utc": ("TIMESTAMPTZ", "TIMESTAMPTZ '2026-01-01 01:00:00+01'", datetime(2026, 1, 1, tzinfo=UTC)),
    "words": ("STRING", "'Đà Nẵng 😀 and a long way past sixteen'", "Đà Nẵng 😀 and a long way past sixteen"),
    "raw": ("BINARY", "unhex('00ff')", b"\x00\xff"),
    "tag": ("UUID", f"'{ID}'", ID),
}
NESTED = {
    "items": ("ARRAY<INT>", "[1, NULL]", [1, None]),
    "counts": ("MAP<STRING, ARRAY<INT>>", "MAP {'a': [2]}", [("a", [2])]),
    "place": (
        "STRUCT<city: STRING, spot: STRUCT<x: INT>>",
        "{'city': 'Vic', 'spot': {'x': 3}}",
        {"city": "Vic", "spot": {"x": 3}},
    ),
}


@pytest.fixture
def catalog(lake):
    lake.sql("CREATE SCHEMA shop")
    with SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db", warehouse=f"file://{lake.path}") as opened:
        yield opened


def rows(table, *row_filter, **options):
    """What PyIceberg reads, as lists in the order of the first column."""
    found = table.refresh().scan(*row_filter, **options).to_arrow().to_pylist()
    return sorted((list(row.values()) for row in found), key=lambda row: row[0])


def planned_ids(table, row_filter):
    """The ids in the files that PyIceberg cannot rule out from our metadata."""
    files = [pq.ParquetFile(task.file.file_path) for task in table.scan(row_filter).plan_files()]
    return sorted(value for file in files for value in file.read(["id"])["id"].to_pylist())


def arrow(table, *new_rows):
    schema = table.refresh().schema().as_arrow()
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in new_rows], schema)


def assert_both_read(lake, table, expected):
    assert rows(table) == expected
    assert lake.sql(f"SELECT * FROM {'.'.join(table.name())} ORDER BY 1") == expected
    assert table.current_snapshot().summary["total-records"] == str(len(expected))


def create_typed(lake, columns, clause=""):
    """Makes shop.t with a row of values, whose id is 1, and a row of NULLs in a file of its own."""
    declarations = ", ".join(f"{name} {column[0]}" for name, column in columns.items())
    values = ", ".join(column[1] for column in columns.values())
    lake.sql(f"""CREATE TABLE shop.t (id INT NOT NULL, {declarations}) {clause};
                 INSERT INTO shop.t VALUES (1, {values});
                 INSERT INTO shop.t (id) VALUES (2)""")


def test_every_type_goes_both_ways(lake, catalog):
    columns = PRIMITIVES | NESTED
    create_typed(lake, columns)
    table = catalog.load_table("shop.t")
    assert table.schema().find_field("id").required
    assert rows(table) == [[1, *(column[2] for column in columns.values())], [2, *[None] * len(columns)]]

    table.append(table.scan().to_arrow())
    assert lake.sql(f"SELECT count(*) FROM shop.t GROUP BY id, {', '.join(columns)}") == [[2], [2]]
    for name, (declared, literal, _) in PRIMITIVES.items():
        assert lake.sql(f"SELECT id FROM shop.t WHERE {name} = CAST({literal} AS {declared})") == [[1], [1]], name


def test_our_bounds_keep_the_files_that_match_and_no_others(lake, catalog):
    create_typed(lake, PRIMITIVES | NESTED)
    table = catalog.load_table("shop.t")
    values = {name: column[2] for name, column in PRIMITIVES.items()} | {"place.spot.x": 3}
    for name, value in values.items():
        assert planned_ids(table, EqualTo(name, value)) == [1], name
        assert planned_ids(table, IsNull(name)) == [2], name
    assert planned_ids(table, "big > 9007199254740993 OR d28 < 0 OR words > 'Đà Nẵng 😀 b'") == []


def test_nan_is_counted(lake, catalog):
    lake.sql("""CREATE TABLE shop.t (id INT, x DOUBLE);
                INSERT INTO shop.t VALUES (1, 1.0), (2, 'NaN'::DOUBLE);
                INSERT INTO shop.t VALUES (3, 0.0)""")
    table = catalog.load_table("shop.t")
    assert planned_ids(table, IsNaN("x")) == [1, 2]
    table.append(arrow(table, [4, 1.0], [5, float("nan")]))
    assert lake.sql("SELECT id FROM shop.t WHERE x > 5 ORDER BY id") == [[2], [5]]


@pytest.mark.parametrize(
    ("transform", "names"),
    [
        ("{}", [name for name in PRIMITIVES if name != "tag"]),
        ("bucket(16, {})", [name for name in PRIMITIVES if name not in ("flag", "single", "precise")]),
        ("truncate(3, {})", ["tiny", "big", "d5", "d19", "words", "raw"]),
        ("year({})", ["on_day", "at_local", "at_utc"]),
        ("month({})", ["on_day", "at_local", "at_utc"]),
        ("day({})", ["on_day", "at_local", "at_utc"]),
        ("hour({})", ["at_local", "at_utc"]),
    ],
)
def test_our_partitions_are_those_that_pyiceberg_computes(lake, catalog, transform, names):
    columns = {name: PRIMITIVES[name] for name in names}
    create_typed(lake, columns, f"PARTITIONED BY ({', '.join(map(transform.format, names))})")
    table = catalog.load_table("shop.t")
    for name, (_, _, value) in columns.items():
        for test in (EqualTo, LessThanOrEqual, GreaterThanOrEqual):
            assert planned_ids(table, test(name, value)) == [1], (name, test)
        assert planned_ids(table, IsNull(name)) == [2], name
    assert lake.sql("SELECT * FROM shop.t WHERE id = 1") == lake.sql(
        f"SELECT 1, {', '.join(f'CAST({column[1]} AS {column[0]}) AS {name}' for name, column in columns.items())}"
    )


@pytest.mark.parametrize(
    "partitioning", ["id", "bucket(4, id)", "truncate(2, code)", "year(at)", "month(at)", "day(at)", "hour(at)", "net"]
)
def test_both_put_a_row_in_the_same_partition(lake, catalog, partitioning):
    lake.sql(f"""CREATE TABLE shop.t (id BIGINT, code STRING, `at` TIMESTAMP, net DECIMAL(20,2))
                   PARTITIONED BY ({partitioning.replace("(at)", "(`at`)")});
                 INSERT INTO shop.t VALUES (-34, 'éèa', '1969-12-31 23:59:59', -1.28), (34, 'ab', '2026-02-03', 14.2),
                                           (NULL, NULL, NULL, NULL)""")
    table = catalog.load_table("shop.t")
    partitions = table.inspect.partitions().num_rows
    table.append(table.scan().to_arrow())
    assert table.inspect.partitions().num_rows == partitions
    assert lake.value("SELECT count(*) FROM shop.t.partitions") == partitions
    assert (
        lake.sql("""SELECT id FROM shop.t WHERE id = -34 AND code = 'éèa' AND `at` < '1970-01-01' AND net < 0;
                       SELECT id FROM shop.t WHERE `at` BETWEEN '2026-02-02' AND '2026-02-10'""")
        == [[-34]] * 2 + [[34]] * 2
    )


def test_a_uuid_partition(lake, catalog):
    create_typed(lake, {"tag": PRIMITIVES["tag"]}, "PARTITIONED BY (tag)")
    # With no filter: PyIceberg compares such a partition value with bytes, and never finds them equal.
    assert {task.file.partition[0] for task in catalog.load_table("shop.t").scan().plan_files()} == {ID, None}
    assert lake.sql(f"SELECT id FROM shop.t WHERE tag = '{ID}'") == [[1]]


def test_awkward_names_and_values(lake, catalog):
    values = ["a/b", "x=y z", "50%25", "..", "", "null", "Москва", "g[1]*", "é" * 300, None]
    literals = ", ".join(f"({i}, {'NULL' if v is None else repr(v)}, {{'a': {i % 2}}})" for i, v in enumerate(values))
    lake.sql(f"""CREATE TABLE shop.`odd one` (`1x` INT, `preu €` STRING, s STRUCT<a: INT>)
                   PARTITIONED BY (`preu €`, bucket(2, `1x`), s.a);
                 INSERT INTO shop.`odd one` VALUES {literals}""")
    table = catalog.load_table(("shop", "odd one"))
    expected = [[i, value, {"a": i % 2}] for i, value in enumerate(values)]
    assert rows(table) == expected
    assert rows(table, EqualTo("preu €", "50%25")) == [expected[2]]
    table.append(arrow(table, [20, "a/b", {"a": 7}]))
    assert lake.sql("SELECT * FROM shop.`odd one` ORDER BY 1") == [*expected, [20, "a/b", {"a": 7}]]


@pytest.mark.parametrize("clause", ["", "PARTITIONED BY (region)"])
def test_turns_at_every_kind_of_change(lake, catalog, clause):
    lake.sql(f"CREATE TABLE shop.t (id INT NOT NULL, region STRING) {clause}")
    table = catalog.load_table("shop.t")
    assert rows(table) == []
    merge = """MERGE INTO shop.t USING (VALUES (1, 'm'), (5, 'm')) s(id, region) ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    steps = [
        ("INSERT INTO shop.t VALUES (1, 'n'), (2, 'n'), (3, 's')", "1n 2n 3s"),
        (lambda: table.append(arrow(table, [4, "s"], [6, "s"])), "1n 2n 3s 4s 6s"),
        ("DELETE FROM shop.t WHERE id IN (2, 6)", "1n 3s 4s"),
        ("UPDATE shop.t SET region = 'e' WHERE id = 3", "1n 3e 4s"),
        (lambda: table.delete("id = 4"), "1n 3e"),
        (merge, "1m 3e 5m"),
        (lambda: table.overwrite(arrow(table, [7, "m"]), "id = 5"), "1m 3e 7m"),
        ("INSERT INTO shop.t REPLACE WHERE region = 'm' SELECT 8, 'm'", "3e 8m"),
        ("INSERT OVERWRITE shop.t VALUES (9, 'o')", "9o"),
        ("TRUNCATE TABLE shop.t", ""),
        (lambda: table.append(arrow(table, [1, "z"])), "1z"),
    ]
    versions = {}
    for step, words in steps:
        lake.sql(step) if isinstance(step, str) else step()
        expected = [[int(word[0]), word[1]] for word in words.split()]
        assert_both_read(lake, table, expected)
        versions[table.current_snapshot().snapshot_id] = expected
    for version, expected in versions.items():
        assert rows(table, snapshot_id=version) == expected
        assert lake.sql(f"SELECT * FROM shop.t VERSION AS OF {version} ORDER BY id") == expected


def test_add_column_replace_and_restore(lake, catalog):
    lake.sql("CREATE TABLE shop.t PARTITIONED BY (bucket(2, id)) COMMENT 'sales' AS SELECT 1 AS id")
    table = catalog.load_table("shop.t")
    first = table.current_snapshot()
    assert table.properties["comment"] == "sales"

    lake.sql("ALTER TABLE shop.t ADD COLUMN note STRING")
    table.append(arrow(table, [2, "new"]))
    assert_both_read(lake, table, [[1, None], [2, "new"]])

    lake.sql("CREATE OR REPLACE TABLE shop.t PARTITIONED BY (name) AS SELECT 'a' AS name")
    table.append(arrow(table, ["b"]))
    assert_both_read(lake, table, [["a"], ["b"]])

    lake.sql(f"RESTORE TABLE shop.t TO VERSION AS OF {first.snapshot_id}")
    assert table.refresh().current_snapshot().parent_snapshot_id == first.snapshot_id
    assert [field.name for field in table.spec().fields] == ["id_bucket"]
    table.append(arrow(table, [3]))
    assert_both_read(lake, table, [[1], [3]])
    assert table.snapshot_as_of_timestamp(first.timestamp_ms) == first


def test_filters_see_a_promoted_float_as_the_double_that_it_now_is(lake, catalog):
    lake.sql("CREATE TABLE shop.t AS SELECT 0.1::FLOAT AS x")
    with catalog.load_table("shop.t").update_schema() as update:
        update.update_column("x", DoubleType())
    lake.sql("INSERT INTO shop.t VALUES (0), (1)")
    counts = [f"SET pruning = false; SELECT count(*) FROM shop.t WHERE x {op} 0.1::DOUBLE" for op in (">", "=")]
    assert lake.sql(";".join(counts)) == [[2], [0]]


def test_rows_of_a_file_that_is_listed_twice_are_not_changed(lake, catalog):
    lake.sql("CREATE TABLE shop.t AS SELECT i AS id FROM range(3) r(i)")
    table = catalog.load_table("shop.t")
    [task] = table.scan().plan_files()
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(task.file)
    assert "twice" in lake.fails("DELETE FROM shop.t WHERE id = 0")
    lake.sql("INSERT OVERWRITE shop.t SELECT * FROM shop.t; DELETE FROM shop.t WHERE id = 0")
    assert_both_read(lake, table, [[1], [1], [2], [2]])


def test_a_table_whose_schema_and_spec_have_evolved(lake, catalog):
    table = catalog.create_table(
        "shop.t", pa.schema([("id", pa.int32()), ("x", pa.float32()), ("code", pa.string()), ("c", pa.int32())])
    )
    table.append(arrow(table, [-1, 1.5, "aa", 10]))
    with table.update_spec() as spec:
        spec.add_field("id", IdentityTransform())
        spec.add_field("code", TruncateTransform(1), "initial")
    table.append(arrow(table, [-2, 2.5, "bb", 20], [3, 3.5, "bc", 30]))
    before = table.current_snapshot().snapshot_id
    with table.update_schema() as schema:
        schema.update_column("id", LongType())
        schema.update_column("x", DoubleType())
        schema.rename_column("code", "name")
        schema.delete_column("c")
    with table.update_schema() as schema:
        schema.add_column("c", IntegerType())
    with table.update_spec() as spec:
        spec.remove_field("initial")
        spec.add_field("name", BucketTransform(2), "shard")
    table.append(arrow(table, [2**40, 4.5, "cc", 40]))

    assert lake.sql("SELECT id, name, c FROM shop.t WHERE id < 0 ORDER BY id") == [[-2, "bb", None], [-1, "aa", None]]
    assert lake.sql("SELECT id FROM shop.t WHERE x BETWEEN 2 AND 3; SELECT id FROM shop.t WHERE name = 'cc'") == [
        [-2],
        [2**40],
    ]
    assert lake.sql(f"SELECT code, c FROM shop.t VERSION AS OF {before} WHERE id = -2") == [["bb", 20]]
    lake.sql("DELETE FROM shop.t WHERE name = 'bb'; UPDATE shop.t SET c = 1 WHERE id = -1")
    assert_both_read(lake, table, [[-1, 1.5, "aa", 1], [3, 3.5, "bc", None], [2**40, 4.5, "cc", 40]])


def test_a_partition_field_whose_column_was_dropped(lake, catalog):
    table = catalog.create_table(
        "shop.t", pa.schema([("id", pa.int32()), ("sold", pa.date32()), ("shop", pa.string())])
    )
    with table.update_spec() as spec:
        spec.add_field("sold", DayTransform(), "sold_day")
        spec.add_identity("shop")
    table.append(arrow(table, [1, date(2026, 2, 1), "a"], [2, date(2026, 2, 2), "b"], [3, date(2026, 2, 2), "b"]))
    with table.update_spec() as spec:
        spec.remove_field("sold_day")
        spec.remove_field("shop")
    with table.update_schema() as schema:
        schema.delete_column("sold")
        schema.delete_column("shop")
    assert lake.sql("SELECT file_count, record_count FROM shop.t.partitions") == [[2, 3]]
    assert lake.sql("DELETE FROM shop.t WHERE id = 2; SELECT * FROM shop.t ORDER BY id") == [[1], [3]]


def test_added_files_are_read_through_the_name_mapping(lake, catalog):
    plain = pa.table({"place": [{"zip": 8500, "city": "Vic"}, None], "id": [1, 2], "tags": [["a"], []]})
    pq.write_table(plain, lake.folder / "plain.parquet")
    table = catalog.create_table("shop.t", plain.select(["id", "place", "tags"]).schema)
    table.add_files([f"file://{lake.folder}/plain.parquet"])
    with table.update_schema() as schema:
        schema.rename_column("id", "number")
        schema.rename_column("place.city", "town")
    lake.sql("ALTER TABLE shop.t ADD COLUMN note STRING")
    assert_both_read(lake, table, [[1, {"zip": 8500, "town": "Vic"}, ["a"], None], [2, None, [], None]])

    pq.write_table(pa.table({"number": [3], "note": ["late"]}), lake.folder / "late.parquet")
    table.add_files([f"file://{lake.folder}/late.parquet"])
    lake.sql("DELETE FROM shop.t WHERE number = 2")
    assert_both_read(lake, table, [[1, {"zip": 8500, "town": "Vic"}, ["a"], None], [3, None, None, "late"]])


def test_what_we_do_not_use_survives_our_commits(lake, catalog):
    table = catalog.create_table(
        "shop.t",
        pa.schema([pa.field("id", pa.int32(), nullable=False)]),
        properties={"write.delete.mode": "merge-on-read", "write.avro.compression-codec": "zstd"},
    )
    with table.update_schema() as schema:
        schema.set_identifier_fields("id")
    with table.update_spec() as spec:
        spec.add_identity("id")
    with table.update_sort_order() as order:
        order.desc("id", IdentityTransform())
    table.append(arrow(table, [1], [2]))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audit", max_ref_age_ms=10**9).commit()
    before = table.refresh().metadata
    [kept] = [task.file for task in table.scan("id = 2").plan_files()]

    lake.sql("DELETE FROM shop.t WHERE id = 1; ALTER TABLE shop.t ADD COLUMN note STRING")
    [task] = table.refresh().scan().plan_files()
    assert kept.column_sizes
    for name in ("file_path", "column_sizes", "split_offsets", "sort_order_id", "key_metadata", "lower_bounds"):
        assert getattr(task.file, name) == getattr(kept, name)
    assert table.refs()["audit"] == before.refs["audit"]
    assert table.sort_order() == before.sort_orders[-1]
    assert table.schema().identifier_field_ids == [1]
    assert table.properties["write.delete.mode"] == "merge-on-read"


def test_time_travel_follows_a_rollback(lake, catalog):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id; INSERT INTO shop.t VALUES (2)")
    table = catalog.load_table("shop.t")
    table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()
    assert lake.sql("SELECT id FROM shop.t TIMESTAMP AS OF '2999-01-01'") == [[1]]
    lake.sql("INSERT INTO shop.t VALUES (3)")
    assert_both_read(lake, table, [[1], [3]])


def test_version_1_is_read_and_written_once_upgraded(lake, catalog):
    table = catalog.create_table("shop.t", pa.schema([("id", pa.int32())]), properties={"format-version": "1"})
    with table.update_spec() as spec:
        spec.add_identity("id")
    table.append(arrow(table, [1], [2]))
    assert_both_read(lake, table, [[1], [2]])
    assert "format version 1" in lake.fails("INSERT INTO shop.t VALUES (3)")
    with table.transaction() as transaction:
        transaction.upgrade_table_version(2)
    lake.sql("INSERT INTO shop.t VALUES (3); DELETE FROM shop.t WHERE id = 1")
    assert_both_read(lake, table, [[2], [3]])


def test_a_default_value_fills_old_rows(lake, catalog):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id")
    with catalog.load_table("shop.t").update_schema() as schema:
        schema.add_column("note", StringType(), default_value="none")
    assert_both_read(lake, catalog.load_table("shop.t"), [[1, "none"]])


def test_a_folder_opens_by_path_whoever_wrote_last(lake, catalog):
    lake.sql("CREATE TABLE shop.t AS SELECT 1 AS id")
    folder = lake.path / "shop/t"
    assert StaticTable.from_metadata(str(folder)).scan().to_arrow()["id"].to_pylist() == [1]

    table = catalog.load_table("shop.t")
    table.append(arrow(table, [2]))
    current = Path(table.metadata_location)
    zipped = current.with_name(current.name.replace(".metadata.json", ".gz.metadata.json"))
    zipped.write_bytes(gzip.compress(current.read_bytes()))
    current.unlink()
    shutil.move(folder, lake.folder / "moved")
    assert lake.sql("SELECT id FROM iceberg.`moved` ORDER BY id") == [[1], [2]]


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "uncompressed"])
def test_fixed_columns_at_any_depth(lake, catalog, codec):
    code = pa.binary(4)
    schema = pa.schema({"id": pa.int64(), "code": code, "codes": pa.list_(code), "by": pa.map_(code, code)})
    properties = {"write.parquet.compression-codec": codec, "write.parquet.row-group-size-bytes": "100000"}
    table = catalog.create_table("shop.t", schema, properties=properties)
    # `code` repeats, so it gets a dictionary. The others do not.
    lake.sql("""INSERT INTO shop.t SELECT i, CASE WHEN i % 3 = 0 THEN 'same'::BINARY END, [own, NULL], map([own], [own])
                FROM (SELECT i, printf('%04d', i)::BINARY AS own FROM range(6000) r(i))""")
    owns = [b"%04d" % i for i in range(6000)]
    assert rows(table) == [[i, None if i % 3 else b"same", [own, None], [(own, own)]] for i, own in enumerate(owns)]
    assert lake.value("SELECT id FROM shop.t WHERE code = 'same' AND codes[1] = '5997'") == 5997
