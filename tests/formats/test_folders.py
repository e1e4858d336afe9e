"""Folders of plain files, laid out as Hive does it: queries, names, COPY ... TO, and what conversion refuses."""

import ctypes
import gzip
import json
import os
import struct
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from data_files import WRITERS
from loading import assert_mentions
from loading import put as put_text

ROWS = {"year=2025/month=02": [4], "year=2026/month=01": [1], "year=2026/month=02": [2, 3]}
EVERY_FORMAT = pytest.mark.parametrize("kind", ["parquet", "orc", "avro", "csv", "json"])


def write_json(table, path):
    path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))


def put(lake, name, content):
    """`content` is text, bytes, or columns to write in the format that the name says."""
    path = put_text(lake, name, "" if isinstance(content, dict) else content)
    if isinstance(content, dict):
        (WRITERS | {"csv": pyarrow.csv.write_csv, "json": write_json})[path.suffix[1:]](pa.table(content), path)


def put_sales(lake, kind="parquet"):
    for folder, ids in ROWS.items():
        put(lake, f"raw/{folder}/a.{kind}", {"id": ids, "note": [f"n{i}" for i in ids]})
    for hidden in ["_SUCCESS", "_temporary/0/a", "year=2026/month=02/.a.crc"]:
        put(lake, f"raw/{hidden}", "junk")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def opened_folders(root):
    """Gives a set that, at the end, has the folders below `root` that any process opened or opened a file in."""
    libc, in_open, opened = ctypes.CDLL(None), 0x20, set()
    folders = [path for path in root.rglob("*") if path.is_dir()]
    events = libc.inotify_init1(os.O_NONBLOCK)
    watches = {libc.inotify_add_watch(events, bytes(path), in_open): str(path.relative_to(root)) for path in folders}
    assert -1 not in watches
    yield opened
    data = os.read(events, 1 << 20)
    os.close(events)
    while data:
        watch, _, _, length = struct.unpack_from("iIII", data)
        opened.add(watches[watch])
        data = data[16 + length :]


@EVERY_FORMAT
def test_a_folder_or_a_file_is_queried_by_path(lake, kind):
    put_sales(lake, kind)
    assert lake.records(f"FROM {kind}.`raw` WHERE id = 4") == [{"id": 4, "note": "n4", "year": 2025, "month": 2}]
    assert lake.sql(f"SELECT id FROM {kind}.`raw` WHERE year = 2026 AND month = 2 ORDER BY id") == [[2], [3]]
    assert lake.sql(f"SELECT year, count(*) FROM {kind}.`raw` GROUP BY 1 ORDER BY 1") == [[2025, 1], [2026, 3]]
    assert lake.value(f"SELECT count(*) FROM {kind}.`raw` WHERE year = 1999") == 0
    assert lake.sql(f"FROM {kind}.`raw/year=2025/month=02/a.{kind}`") == [[4, "n4"]]
    assert_mentions(lake.fails(f"FROM {kind}.`raw/*/*/*.{kind}`"), "never a pattern")
    assert not lake.path.exists()


@EVERY_FORMAT
def test_a_folder_that_the_filter_excludes_is_not_listed(lake, kind):
    put_sales(lake, kind)
    lake.sql(f"CREATE TABLE t USING {kind} LOCATION 'raw'")
    with opened_folders(lake.folder / "raw") as opened:
        assert lake.value("SELECT sum(id) FROM t WHERE year = 2026 AND month < 2") == 1
    assert opened == {"year=2026", "year=2026/month=01"}

    # By path, the last partition tells the columns.
    with opened_folders(lake.folder / "raw") as opened:
        assert lake.value(f"SELECT sum(id) FROM {kind}.`raw` WHERE year > 2025 AND month IN (2, 3)") == 5
    assert opened == {"year=2026", "year=2026/month=02"}


@pytest.mark.parametrize(
    "test",
    ["year * 100 + month = 202601", "make_date(year, month, 1) = '2026-01-01'", "(year, month) = (2026, 1)"],
)
def test_any_expression_over_partition_columns_excludes_folders(lake, test):
    put_sales(lake)
    lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'")
    with opened_folders(lake.folder / "raw") as opened:
        assert lake.value(f"SELECT sum(id) FROM t WHERE {test} AND id > 0") == 1
    assert {folder for folder in opened if "month" in folder} == {"year=2026/month=01"}


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["9.5", "10.5", "2", "3.0"], "DOUBLE"),
        (["1.1", "1.10"], "VARCHAR"),
        (["2026-01-02 00%3A00%3A00.000000000", "2026-01-02 10%3A30%3A00"], "TIMESTAMP"),
    ],
)
def test_the_type_of_a_partition_column(lake, texts, kind):
    for text in texts:
        put(lake, f"raw/p={text}/a.parquet", {"id": [1]})
    assert lake.sql("SELECT DISTINCT typeof(p) FROM parquet.`raw`") == [[kind]]


def test_a_code_outside_the_sample_is_not_taken_for_a_number(lake):
    put(lake, "raw/y=2025/c=007/a.parquet", {"id": [1]})
    put(lake, "raw/y=2026/c=12/a.parquet", {"id": [2]})
    assert_mentions(lake.fails("FROM parquet.`raw`"), "'007'", "CREATE TABLE")


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_a_sample_goes_on_until_each_column_has_a_value(lake, kind):
    put(lake, f"raw/y=1/c=9/a.{kind}", {"id": [1, 2], "v": [9, 10]})
    put(lake, f"raw/y=1/c=10/a.{kind}", {"id": [3], "v": [1]})
    put(lake, f"raw/y=2/c=__HIVE_DEFAULT_PARTITION__/a.{kind}", {"id": [4], "v": [None]})
    assert lake.sql(f"SELECT max(v), max(c) FROM {kind}.`raw`") == [[10, 10]]


@pytest.mark.parametrize(
    "text",
    [
        "day,net\n2026-02-13,1.500\n2026-02-03,2.25\n",
        "day;net\n13/02/2026;1,500\n03/02/2026;2,25\n",
        "sep=|\nday|net\n2026-02-13|1.5\n|\n2026-02-03|2.25\n",
        "Sales\n\nday,net\n02/13/2026,1.5\n02/03/2026,2.25\n",
    ],
)
def test_a_csv_file_is_queried_as_it_would_be_loaded(lake, text):
    put(lake, "a.csv", text)
    assert lake.sql("SELECT day, net::STRING FROM csv.`a.csv`") == [["2026-02-13", "1.5"], ["2026-02-03", "2.25"]]


def test_a_number_with_two_meanings_is_refused(lake):
    put(lake, "raw/a.csv", "id;v\n1;1,500\n2;2,250\n")
    declared = "CREATE TABLE t (id INT, v DECIMAL(10,3)) USING CSV LOCATION 'raw'; FROM t"
    for query in ["FROM csv.`raw`", declared]:
        assert_mentions(lake.fails(query), "'1,500'", "ambiguous", "OPTIONS")


def test_files_as_hive_writes_them(lake):
    put(lake, "text/p=1/000000_0", "1\x01a,b\n")
    put(lake, "orc/p=1/a.orc", {"_col0": [1], "_col1": ["a,b"]})
    columns = "(id BIGINT, note STRING)"
    lake.sql(f"CREATE TABLE a {columns} USING CSV LOCATION 'text' OPTIONS (header 'false', sep '\\001')")
    lake.sql(f"CREATE TABLE b {columns} USING ORC LOCATION 'orc'")
    assert lake.sql("FROM a") == lake.sql("FROM b WHERE id = 1") == [[1, "a,b", 1]]


def test_the_folder_of_a_spark_stream_is_refused(lake):
    put(lake, "raw/a.parquet", {"id": [1]})
    put(lake, "raw/_spark_metadata/0", "v1")
    for statement in ["FROM parquet.`raw`", "CONVERT TO DELTA parquet.`raw`"]:
        assert_mentions(lake.fails(statement), "_spark_metadata")


def test_folder_names_are_decoded_once_and_codes_stay_text(lake):
    for i, text in enumerate(["00501", "a%2Fb", "a+b", "%2520", "[x]*", "__HIVE_DEFAULT_PARTITION__"]):
        put(lake, f"raw/p={text}/day=2026-02-0{i + 1}/a.parquet", {"id": [i]})
    assert lake.value("SELECT list(p ORDER BY id) FROM parquet.`raw`") == ["00501", "a/b", "a+b", "%20", "[x]*", None]
    assert lake.sql("SELECT id, typeof(day) FROM parquet.`raw` WHERE p IS NULL") == [[5, "DATE"]]
    put(lake, "zips/zip=00501/a.parquet", {"id": [1]})
    assert lake.value("SELECT zip FROM parquet.`zips`") == "00501"


def test_a_registered_folder_shows_new_files_and_keeps_them_when_dropped(lake):
    put_sales(lake)
    lake.sql(
        "CREATE TABLE t (id BIGINT, more STRING) USING PARQUET PARTITIONED BY (year INT, month STRING) LOCATION 'raw'"
    )
    put(lake, "raw/year=2027/month=01/a.parquet", {"MORE": ["x"], "id": pa.array([5], pa.int32())})
    assert lake.sql("MSCK REPAIR TABLE t; FROM t WHERE id > 3 ORDER BY id") == [
        [4, None, 2025, "02"],
        [5, "x", 2027, "01"],
    ]
    assert lake.sql("SHOW PARTITIONS t") == [[name] for name in [*ROWS, "year=2027/month=01"]]
    assert lake.sql("ALTER TABLE t RENAME TO u; SHOW TABLES") == [["default", "u", "parquet"]]

    before, statement = contents(lake.folder / "raw"), lake.value("SHOW CREATE TABLE u")
    for change in ["DELETE FROM u", "INSERT INTO u (id) VALUES (1)", "TRUNCATE TABLE u"]:
        assert_mentions(lake.fails(change), "can only be read", "CONVERT TO")
    assert_mentions(lake.fails("DROP TABLE u PURGE"), "without PURGE")
    assert lake.value(f"DROP TABLE u; {statement}; SELECT count(*) FROM u") == 5
    assert contents(lake.folder / "raw") == before


def test_registering_merges_the_columns_of_all_files(lake):
    put(lake, "raw/p=1/a.parquet", {"id": [2**40], "old": ["x"]})
    put(lake, "raw/p=2/a.parquet", {"id": pa.array([1], pa.int32())})
    assert_mentions(
        lake.fails("SELECT sum(id) FROM parquet.`raw`"), "id is INT in the table but BIGINT", "p=1/a.parquet"
    )
    assert lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'; FROM t ORDER BY p") == [[2**40, "x", 1], [1, None, 2]]


def test_csv_options_and_columns_in_any_order(lake):
    put(lake, "bare/p=1/a.csv.gz", gzip.compress(b'1;1,50;"a;\nb"\n2;;NA\n'))
    lake.sql("""CREATE TABLE t (id INT, net DECIMAL(5,2), note STRING) USING CSV LOCATION 'bare'
        OPTIONS (header 'false', sep ';', decimal ',', nullValue 'NA')""")
    assert lake.sql("SELECT id, net::STRING, note, p FROM t ORDER BY id") == [
        [1, "1.50", "a;\nb", 1],
        [2, None, None, 1],
    ]
    put(lake, "raw/p=1/a.csv", "note,id\nx,1\n")
    put(lake, "raw/p=2/a.csv", 'id,note\n2,""\n')
    assert lake.sql("FROM csv.`raw` ORDER BY id") == [[1, "x", 1], [2, "", 2]]


def test_text_keeps_its_codes_and_reads_dates_as_times(lake):
    put(lake, "raw/p=1/a.csv", "zip,seen\n00501,2026-02-01\n")
    put(lake, "raw/p=2/a.csv", "zip,seen\n17001,2026-02-01 10:30:00\n")
    assert_mentions(lake.fails("SELECT zip FROM csv.`raw`"), "00501", "p=1/a.csv, line 2", "CREATE TABLE")
    assert lake.value("SELECT list(hour(seen) ORDER BY p) FROM csv.`raw`") == [0, 10]
    assert lake.value("CREATE TABLE t USING CSV LOCATION 'raw'; SELECT min(zip) FROM t") == "00501"


def test_nested_json_and_a_file_of_many_parts(lake):
    rows = [{"id": i, "at": {"city": f"c{i}"} if i % 3 else None, "tags": [i, None][: i % 3]} for i in range(40_000)]
    put(lake, "raw/a.json", "\n".join(map(json.dumps, rows)))
    assert lake.records("FROM json.`raw` ORDER BY id") == rows


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("p=1/a.csv", "id,n\n1,1\nx,2\n", ["'x'", "p=1/a.csv, line 3"]),
        ("p=1/a.csv", "id,n\n1.5,1\n", ["'1.5'", "line 2"]),
        ("p=1/a.csv", "id,n\n1,1\n2,2\n3\n", ["1 field", "line 4"]),
        ("p=1/a.json", '{"id": 1}\n{"id": [2]}', ["[2]", "line 2"]),
        ("p=1/a.parquet", {"id": [1.5]}, ["DOUBLE in the file", "p=1/a.parquet"]),
        ("p=1/a.parquet", {"other": [1]}, ["none of the table's columns"]),
        ("p=1/a.parquet", "not Parquet", ["damaged Parquet", "p=1/a.parquet"]),
        ("p=x/a.parquet", {"id": [1]}, ["'x' is no value", "p=x"]),
        ("a.parquet", {"id": [1]}, ["p=VALUE/FILE", "raw/a.parquet"]),
        ("p=1/delta_0001/a.orc", {"id": [1]}, ["p=VALUE/FILE", "delta_0001"]),
    ],
)
def test_what_does_not_fit_is_an_error_that_names_it(lake, name, content, words):
    kind = name.split(".")[-1]
    put(lake, f"raw/p=2/a.{kind}", {"id": [1], "n": [1]})
    lake.sql(f"CREATE TABLE t USING {kind} LOCATION 'raw'")
    put(lake, f"raw/{name}", content)
    assert_mentions(lake.fails("FROM t"), *words)


def test_the_folder_of_a_table_is_not_taken_for_plain_files(lake, table_format):
    lake.sql(f"CREATE TABLE t USING {table_format} LOCATION 'kept' AS SELECT 1 AS id; DROP TABLE t")
    for statement in ["FROM parquet.`kept`", "COPY (SELECT 1 AS a, 2 AS p) TO 'kept' (PARTITION_BY (p), OVERWRITE)"]:
        assert_mentions(lake.fails(statement), f"{table_format}.`")


@pytest.mark.parametrize(
    ("target", "options"),
    [("all/kept", "PER_THREAD_OUTPUT"), ("all/kept/p=1/a.parquet", "FORMAT parquet"), ("all/kept/a.xlsx", "HEADER")],
)
def test_copy_never_writes_into_a_table_that_has_no_name(lake, table_format, target, options):
    lake.sql(f"CREATE TABLE t USING {table_format} LOCATION 'all/kept' AS SELECT 1 AS id; DROP TABLE t")
    before = contents(lake.folder / "all")
    assert_mentions(lake.fails(f"COPY (SELECT 1) TO '{target}' ({options})"), f"{table_format}.`")
    assert_mentions(lake.fails("COPY (SELECT 1) TO 'all' (FILE_SIZE_BYTES '1MB', OVERWRITE)"), "empty folder")
    assert contents(lake.folder / "all") == before


@EVERY_FORMAT
def test_copy_writes_folders_of_every_format(lake, kind):
    rows = """(VALUES (1, 'a "b",' || chr(10) || chr(1), 'x'), (NULL, NULL, 'x'), (3, '', NULL)) v(id, note, p)"""
    for option in ["", ", APPEND"]:
        lake.sql(f"COPY (FROM {rows}) TO 'deep/out' (FORMAT {kind}, PARTITION_BY (p){option})")
    assert lake.sql(f"FROM {kind}.`deep/out` ORDER BY id") == lake.sql(f"SELECT v.* FROM {rows}, range(2) ORDER BY id")
    assert {name.split(".")[-1] for name in contents(lake.folder / "deep/out")} == {kind}


@pytest.mark.parametrize("kind", ["orc", "avro"])
def test_copy_keeps_every_type_in_orc_and_avro(lake, kind):
    lake.sql("""CREATE VIEW v AS SELECT id, CASE WHEN id % 3 > 0 THEN {
            flag: id % 2 = 0, small: (id % 100)::TINYINT, ratio: (id / 4)::FLOAT, wide: id * -1234567890123456789.25,
            narrow: (id / 4)::DECIMAL(9,2), day: DATE '1969-01-01' + id::INT, bytes: '\\xFF'::BLOB,
            seen: TIMESTAMP '1960-01-01 00:00:00.000001' + to_days(id::INT),
            items: [{n: id}, NULL][:id % 4], tags: map(['é' || id], [id / 2])} END AS s
        FROM range(5000) r(id)""")
    lake.sql(f"COPY v TO 'new/a.{kind}'; COPY (FROM v LIMIT 0) TO 'new/b.{kind}'")
    assert lake.sql(f"FROM {kind}.`new` ORDER BY id") == lake.sql("FROM v ORDER BY id")
    assert_mentions(lake.fails(f"COPY v TO 'new/a.{kind}' (HEADER)"), "HEADER")
    assert set(contents(lake.folder / "new")) == {f"a.{kind}", f"b.{kind}"}


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        ("avro", '1 AS "a b"', "rename"),
        ("avro", "map([1], [2]) AS m", "keys"),
        ("orc", "TIMESTAMP '1969-12-31 23:59:59.5' AS t", "1969"),
    ],
)
def test_what_orc_and_avro_cannot_hold_is_refused(lake, kind, value, words):
    assert_mentions(lake.fails(f"COPY (SELECT {value}) TO 'out/a.{kind}'"), words)
    assert not contents(lake.folder / "out")


def test_an_empty_partition_value_is_not_converted_to_delta(lake):
    lake.sql(copy("(1, '')"))
    assert_mentions(lake.fails("CONVERT TO DELTA parquet.`out`"), "empty value")


def copy(rows, more=""):
    return f"COPY (FROM (VALUES {rows}) v(id, p)) TO 'out' (FORMAT parquet, PARTITION_BY (p){more})"


def test_copy_escapes_values_as_others_read_them(lake):
    values = ["a/b", "..", "a=b", "100%", "%20", "a b+c", "é😀", "NULL", None]
    lake.sql(copy(", ".join(f"({i}, {'NULL' if v is None else repr(v)})" for i, v in enumerate(values))))
    assert lake.value("SELECT list(p ORDER BY id) FROM parquet.`out`") == values
    theirs = pyarrow.dataset.dataset(lake.folder / "out", partitioning="hive").to_table()
    assert theirs.sort_by("id")["p"].to_pylist() == values


@pytest.mark.parametrize(
    ("option", "ids"), [("APPEND", [1, 2, 3, 4]), ("OVERWRITE", [3, 4]), ("OVERWRITE_OR_IGNORE true", [1, 3, 4])]
)
def test_copy_into_a_folder_that_has_files(lake, option, ids):
    lake.sql(copy("(1, 'a'), (2, 'b')") + "; CREATE TABLE t USING PARQUET LOCATION 'out'")
    before = contents(lake.folder / "out")
    assert_mentions(lake.fails(copy("(3, 'b')", ", OVERWRITE false")), "not empty", "APPEND")
    assert_mentions(lake.fails(copy("(error('boom')::INT, 'b')", f", {option}")), "boom")
    assert contents(lake.folder / "out") == before
    assert lake.value(copy("(3, 'b'), (4, 'c')", f", {option}") + "; SELECT list(id ORDER BY id) FROM t") == ids
    assert all(path.name.startswith("p=") for path in (lake.folder / "out").iterdir())


def test_copy_may_overwrite_the_folder_that_it_reads(lake):
    again = "COPY (SELECT id + 1 AS id, p FROM parquet.`out`) TO 'out' (FORMAT parquet, PARTITION_BY (p), OVERWRITE)"
    assert lake.sql(f"{copy('(1, 7)')}; {again}; {again}; FROM parquet.`out`") == [[3, 7]]


def test_copy_does_not_mix_layouts_or_delete_other_files(lake):
    put(lake, "out/p=02/a.parquet", {"id": [1]})
    assert_mentions(lake.fails(copy("(2, 2)", ", OVERWRITE_OR_IGNORE")), "p=02", "zeros")
    other = "COPY (SELECT 1 AS p, 2 AS q) TO 'out' (FORMAT {}, PARTITION_BY ({}), APPEND)"
    assert_mentions(lake.fails(other.format("parquet", "q")), "other columns")
    assert_mentions(lake.fails(other.format("csv", "p")), "another format")
    put(lake, "out/notes.txt", "mine")
    assert_mentions(lake.fails(copy("(2, 2)", ", OVERWRITE")), "notes.txt")
    assert set(contents(lake.folder / "out")) == {"p=02/a.parquet", "notes.txt"}


def test_a_file_that_is_written_anew_is_read_anew(lake):
    rounds = [f"COPY (SELECT {i} AS id) TO 'one.parquet'; FROM parquet.`one.parquet`" for i in (1, 2)]
    pause = "SELECT 0 FROM range(30000000) r(i) HAVING max(hash(i)) = 0"  # Lets the file system's clock tick.
    assert lake.sql(f"; {pause}; ".join(rounds)) == [[1], [2]]


def test_a_failed_conversion_leaves_the_folder_and_its_name(lake, table_format):
    put_sales(lake)
    lake.sql("CREATE TABLE t USING PARQUET LOCATION 'raw'")
    convert = f"CONVERT TO {table_format}"
    assert_mentions(lake.fails(f"{convert} t PARTITIONED BY (month INT)"), "(year, month)")
    assert_mentions(lake.fails(f"{convert} t PARTITIONED BY (year DATE, month INT)"), "'2025' is no value")
    assert_mentions(lake.fails(f"{convert} csv.`raw`"), "not supported")
    assert_mentions(lake.fails(f"{convert} parquet.`absent`"), "no files")
    assert_mentions(lake.fails(f"BEGIN; {convert} t"), "transaction")
    assert_mentions(lake.fails(f"{convert} t", "--read-only"), "read-only")
    put(lake, "raw/year=2025/month=02/b.parquet", {"id": ["text"]})
    before = contents(lake.folder / "raw")
    for source in ["t", "parquet.`raw`"]:
        assert_mentions(lake.fails(f"{convert} {source}"), "BIGINT", "STRING", "year=2025/month=02")
    assert contents(lake.folder / "raw") == before
    assert lake.sql("SHOW TABLES") == [["default", "t", "parquet"]]


def test_describe_detail_of_a_parquet_file(lake):
    table = pa.table({"id": [1, 2, None], "note": ["a", "b", "c"]})
    pq.write_table(table, lake.folder / "g[1].parquet", row_group_size=2, use_dictionary=["note"], compression="zstd")
    rows = lake.records("DESCRIBE DETAIL parquet.`g[1].parquet`")
    shown = ["row_group", "row_count", "column_name", "null_count", "min_value", "max_value"]
    assert [[row[name] for name in shown] for row in rows] == [
        [0, 2, "id", 0, "1", "2"],
        [0, 2, "note", 0, "a", "b"],
        [1, 1, "id", 1, None, None],
        [1, 1, "note", 0, "c", "c"],
    ]
    assert [("DICTIONARY" in row["encodings"], row["compression"]) for row in rows[:2]] == [
        (False, "ZSTD"),
        (True, "ZSTD"),
    ]
    assert lake.records("DESCRIBE DETAIL 'g[1].parquet'") == rows
