"""ORC and Avro data files, files that are added where they lie, and Spark's legacy calendar."""

import re
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from data_files import WRITERS, add_files, write

each_format = pytest.mark.parametrize("kind", WRITERS)
SMALL_PARTS = {"parquet": {"row_group_size": 7000}, "orc": {"stripe_size": 1 << 16}, "avro": {"codec": "deflate"}}


def skipped(lake, condition):
    plan = lake.run("sql", "-c", f"EXPLAIN SELECT * FROM t WHERE {condition}").stdout
    return int(re.search(r"Files skipped:\W*(\d+) of", plan)[1])


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("kind", ["orc", "avro"])
def test_rows_keep_their_order_and_numbers_across_the_parts_of_a_file(lake, kind, mode):
    ids = range(60_000)
    texts = [None if i % 10 == 0 else f"{i * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**200:x}" for i in ids]
    write(lake.folder / f"in/f.{kind}", {"id": ids, "text": texts}, **SMALL_PARTS[kind])
    lake.sql(f"CREATE TABLE t (id BIGINT, text STRING) TBLPROPERTIES (write.delete.mode = '{mode}'); {add_files(kind)}")
    assert lake.sql("SELECT * FROM t") == [[i, texts[i]] for i in ids]
    assert lake.sql("SELECT * FROM t ORDER BY id DESC LIMIT 1") == [[59_999, texts[-1]]]
    assert lake.sql("SELECT id FROM t JOIN (VALUES (3), (50001)) v(id) USING (id) ORDER BY id") == [[3], [50_001]]

    lake.sql("DELETE FROM t WHERE id % 7 = 0 AND text IS NOT NULL; DELETE FROM t WHERE id BETWEEN 100 AND 50000")
    left = [i for i in ids if (i % 7 or not texts[i]) and not 100 <= i <= 50_000]
    assert lake.value("SELECT list(id ORDER BY id) FROM t") == left
    assert lake.value("SELECT count(*) FROM t WHERE text IS NULL") == sum(i % 10 == 0 for i in left)
    formats = lake.sql("SELECT DISTINCT file_format FROM t.files WHERE content = 0")
    assert formats == [["PARQUET" if mode == "copy-on-write" else kind.upper()]]


@each_format
def test_added_files_follow_the_columns_as_they_change(lake, kind):
    columns = {
        "Place": [{"zip": 8500, "city": "Vic"}, None, {"zip": None, "city": "Đà Nẵng"}],
        "extra": [1, 2, 3],
        "id": pa.array([1, 2, 3], pa.int32()),
        "stops": [[{"at": [1, None]}, None], [], None],
    }
    write(lake.folder / f"in/f.{kind}", columns)
    lake.sql("CREATE TABLE t (id INT, place STRUCT<city: STRING, zip: BIGINT>, stops ARRAY<STRUCT<at: ARRAY<BIGINT>>>)")
    assert "does not show: extra" in lake.run("sql", "-c", add_files(kind)).stderr
    lake.sql("""ALTER TABLE t RENAME COLUMN place.city TO town; ALTER TABLE t DROP COLUMN place.zip;
                ALTER TABLE t ADD COLUMN place.zip BIGINT; ALTER TABLE t ALTER COLUMN id TYPE BIGINT""")
    assert lake.sql("FROM t") == [
        [1, {"town": "Vic", "zip": None}, [{"at": [1, None]}, None]],
        [2, None, []],
        [3, {"town": "Đà Nẵng", "zip": None}, None],
    ]
    assert lake.sql("SELECT id FROM t WHERE place.town > 'W' AND id < 5000000000") == [[3]]
    assert "Place.zip stands for an earlier column" in lake.fails(
        add_files(kind, more="check_duplicate_files => false")
    )


@each_format
def test_folders_give_the_partition_values(lake, kind):
    folders = ["p=a%2Fb+c/d=2026-02-01", "p=__HIVE_DEFAULT_PARTITION__/d=2026-02-01", "p=007/d=1969-12-31"]
    for number, folder in enumerate(folders):
        write(lake.folder / f"in/{folder}/f.{kind}", {"id": [number], "p": ["stored"]})
    for hidden in ["_SUCCESS", "p=007/d=1969-12-31/.f.crc", "_temporary/0/f.parquet"]:
        (lake.folder / "in" / hidden).parent.mkdir(parents=True, exist_ok=True)
        (lake.folder / "in" / hidden).write_text("no data")
    lake.sql("CREATE TABLE t (id BIGINT NOT NULL, d DATE, p STRING) PARTITIONED BY (p, d)")

    result = lake.run("sql", "--format", "csv", "-c", add_files(kind, more="map('d', '2026-02-01')")).stderr
    assert "added_files_count,changed_partition_count\n2,2\n" in result
    assert "has this file already" in lake.fails(add_files(kind))
    lake.sql(add_files(kind, more="partition_filter => map('P', '007'), parallelism => 4"))
    expected = [[0, "2026-02-01", "a/b+c"], [1, "2026-02-01", None], [2, "1969-12-31", "007"]]
    assert lake.sql("FROM t ORDER BY id") == expected
    assert lake.sql("SELECT id FROM t WHERE p = '007' OR p IS NULL ORDER BY id") == [[1], [2]]

    lake.sql(add_files(kind, more="check_duplicate_files => false"))
    assert lake.value("SELECT count(*) FROM t") == 6
    lake.sql("DROP TABLE t PURGE")
    assert len(list(lake.folder.glob(f"in/p=*/*/f.{kind}"))) == 3


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_footers_give_the_statistics(lake, kind):
    for n in (1, 2):
        columns = {
            "i": pa.array([-n, None], pa.int16()),
            "x": [n - 1.0, float("nan")],
            "m": pa.array([Decimal(f"-{n}.50"), None], pa.decimal128(20, 2)),
            "s": ["zé"[n - 1] * 40] * 2,
            "d": [date(1960 + n, 1, 1)] * 2,
            "ts": [datetime(2026, 1, 1, 0, 0, 0, n, UTC)] * 2,
            "r": [{"a": n}, None],
        }
        write(lake.folder / f"in/{n}.{kind}", columns)
    lake.sql(f"""CREATE TABLE t (i INT, x DOUBLE, m DECIMAL(22,2), s STRING, d DATE, ts TIMESTAMPTZ,
                                 r STRUCT<a: BIGINT>);
                 {add_files(kind)}""")
    for condition in [
        "i = -2",
        "x = 1",
        "m = -2.5",
        "s = repeat('é', 40)",
        "d > '1961-01-01'",
        "ts > '2026-01-01 00:00:00.000001Z'",
        "r.a = 2",
    ]:
        assert lake.value(f"SELECT min(i) FROM t WHERE {condition}") == -2
        assert skipped(lake, condition) == 1, condition
    assert lake.value("SELECT count(*) FROM t WHERE x > 5") == 2  # NaN, which bounds leave out.
    assert lake.value("SELECT count(*) FROM t WHERE r.a IS NULL") == 2


def test_parquet_in_older_and_rarer_forms(lake):
    instant = datetime(2026, 2, 1, 1, 2, 3, 4000)
    columns = {"ts": pa.array([instant], "timestamp[ms]"), "u": pa.array([2**32 - 1], pa.uint32()), "l": [[[1], None]]}
    write(lake.folder / "in/a.parquet", columns | {"m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int32()))})
    write(lake.folder / "in/b.parquet", columns, use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)
    write(lake.folder / "in/c.parquet", pa.table(columns).slice(0, 0))
    write(lake.folder / "in/d.parquet", {"ts": pa.nulls(1), "u": [1]}, write_statistics=False)
    lake.sql(
        f"CREATE TABLE t (ts TIMESTAMP, u BIGINT, l ARRAY<ARRAY<BIGINT>>, m MAP<STRING, INT>); {add_files('parquet')}"
    )
    row = [instant.isoformat(), 2**32 - 1, [[1], None]]
    assert lake.sql("FROM t") == [[*row, [["k", 1]]], [*row, None], [None, 1, None, None]]
    assert lake.value(f"SELECT count(*) FROM t WHERE ts = '{instant}' AND u > 5") == 2


def test_text_that_parquet_holds_as_plain_bytes(lake):
    write(lake.folder / "in/f.parquet", {"s": ["é\\".encode()], "r": [{"l": ["😀".encode()]}]})
    lake.sql(f"CREATE TABLE t (s STRING, r STRUCT<l: ARRAY<STRING>>); {add_files('parquet')}")
    assert lake.sql("FROM t WHERE s LIKE 'é_'") == [["é\\", {"l": ["😀"]}]]
    assert lake.value("SELECT CAST(unhex('c3a9') AS STRING)") == "\\xC3\\xA9"
    file = write(lake.folder / "bad/f.parquet", {"s": [b"\xff"]})
    assert f"not UTF-8\n  at {file}" in lake.fails(add_files("parquet", "bad") + "FROM t")


@pytest.mark.parametrize(
    ("table", "path", "columns", "message"),
    [
        ("(id INT)", "f.parquet", {"id": [1]}, "id is INT in the table but BIGINT in the file"),
        ("(r STRUCT<a: ARRAY<INT>>)", "f.avro", {"r": [{"a": ["x"]}]}, "r.a.element is INT in the table but STRING"),
        ("(id BIGINT NOT NULL)", "f.parquet", {"id": [1, None]}, "id is NOT NULL, but the file holds NULL"),
        ("(id BIGINT NOT NULL)", "f.orc", {"id": [1, None]}, "id is NOT NULL, but the file holds NULL"),
        ("(id BIGINT NOT NULL)", "f.avro", {"id": [1, None]}, "id is NOT NULL, but the file holds NULL"),
        ("(id BIGINT, k INT NOT NULL)", "f.orc", {"id": [1]}, "lacks k, which is NOT NULL"),
        ("(id BIGINT)", "f.orc", {"other": [1]}, "none of the table's columns"),
        ("(id BIGINT)", "f.parquet", {"id": [1], "ID": [2]}, "holds ID twice"),
        ("(id BIGINT)", "p=1/f.orc", {"id": [1]}, "not partitioned by p"),
        ("(id BIGINT)", "old/f.orc", {"id": [1]}, "the folder 'old' names no partition"),
        ("(id BIGINT, p INT) PARTITIONED BY (p)", "f.orc", {"id": [1]}, "no folder gives a value for p"),
        ("(id BIGINT, p INT) PARTITIONED BY (p)", "p=x/f.orc", {"id": [1]}, "'x' is no value of the column p INT"),
    ],
)
def test_a_file_that_does_not_fit_is_named(lake, table, path, columns, message):
    file = write(lake.folder / "in" / path, columns)
    error = lake.fails(f"CREATE TABLE t {table}; {add_files(file.suffix[1:])}")
    assert message in error
    assert f"at {file}" in error
    assert lake.sql("FROM default.t.snapshots") == []


def test_what_add_files_refuses(lake):
    write(lake.folder / "in/p=1/f.orc", {"id": [1]})
    lake.sql("""CREATE TABLE t (id BIGINT, p INT) PARTITIONED BY (p); CREATE TABLE d (id BIGINT) USING DELTA;
                CREATE TABLE b (id BIGINT) PARTITIONED BY (bucket(4, id));
                CREATE TABLE other AS SELECT 1 AS a, 2 AS b; CREATE TABLE swapped (b INT, a INT)""")
    shutil.copytree(lake.path / "default/other/data", lake.folder / "copied")
    for statement, message in [
        (add_files("csv"), "must be a folder of Parquet, ORC or Avro files"),
        (add_files("parquet"), "damaged Parquet file"),
        (add_files("avro"), "Avro file"),
        (add_files("orc", "absent"), "there are no files to add"),
        (add_files("orc", more="map('p', '2')"), "no partition matches"),
        (add_files("orc", more="map('id', '1')"), "not partitioned by id"),
        (add_files("orc", more="parallelism => 0"), "parallelism must be 1 or more"),
        (add_files("orc", table="d"), "not supported for delta tables"),
        (add_files("orc", table="b"), "partitioned by bucket(4, id)"),
        (add_files("parquet", "lake/default/other/data", table="swapped"), "overlaps that of table default.other"),
        (add_files("parquet", "copied", table="swapped"), "a has the field id 1"),
        ("BEGIN; " + add_files("orc"), "transaction"),
    ]:
        assert message in lake.fails(statement), statement
    assert lake.sql("FROM default.t.snapshots") == []


@pytest.mark.parametrize("kind", ["parquet", "avro"])
@pytest.mark.parametrize("mark", [{"org.apache.spark.legacyDateTime": ""}, {"org.apache.spark.version": "2.4.8"}])
def test_old_dates_in_sparks_legacy_calendar_are_refused(lake, kind, mark):
    # Spark stores its 1001-01-01 as this day.
    columns = {"id": [1], "new": [date(1582, 10, 15)], "old": [[date(1001, 1, 7)]]}
    file = write(lake.folder / f"in/f.{kind}", columns, mark)
    lake.sql(f"CREATE TABLE t (id BIGINT, new DATE, old ARRAY<DATE>); {add_files(kind)}")
    assert lake.sql("SELECT id, new FROM t") == [[1, "1582-10-15"]]
    for statement in ["FROM t", "SELECT id FROM t WHERE old[1] = '1001-01-01'", "UPDATE t SET id = 2"]:
        error = lake.fails(statement)
        assert "a date before 1582-10-15 in Spark's legacy Julian calendar" in error
        assert f"at {file}" in error


def test_a_load_refuses_them_too(lake):
    mark = {"org.apache.spark.legacyDateTime": ""}
    write(lake.folder / "new.parquet", {"r": [{"days": [date(2026, 2, 1)]}]}, mark)
    write(lake.folder / "old.parquet", {"r": [{"days": [None, date(1001, 1, 7)]}]}, mark)
    lake.sql("COPY INTO t FROM 'new.parquet' FILEFORMAT = PARQUET")
    assert "legacy Julian calendar\n  at old.parquet" in lake.fails(
        "COPY INTO t FROM 'old.parquet' FILEFORMAT = PARQUET"
    )


def test_old_dates_of_a_modern_spark_are_read(lake):
    write(lake.folder / "in/f.parquet", {"d": [date(1001, 1, 1)]}, {"org.apache.spark.version": "3.5.0"})
    assert lake.value(f"CREATE TABLE t (d DATE); {add_files('parquet')} FROM t") == "1001-01-01"
