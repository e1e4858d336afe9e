"""`lochan ingest` and COPY INTO."""

import gzip
import io
import json
import os
import random
import subprocess
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from loading import CLEAN, CLEAN_ROWS, CLEAN_TYPES, assert_mentions, ingest, load, names, put, rows, types

# More rows than a load samples.
MANY = 150_000


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


# CSV as people save it.


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        *(pytest.param(CLEAN.replace(",", mark), id=f"delimiter {mark!r}") for mark in ";\t|"),
        pytest.param("sep=:\n" + CLEAN.replace(",", ":"), id="sep line"),
        *(pytest.param(CLEAN.encode(name), id=name) for name in ("utf-8-sig", "utf-16", "utf-32")),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="crlf"),
        pytest.param(CLEAN.replace("\n", "\r"), id="cr"),
        pytest.param(CLEAN.replace("\n", "\r\n", 2), id="mixed line ends"),
        pytest.param(CLEAN.replace(",", " , "), id="padded"),
        pytest.param("Sales, February\n\n" + CLEAN, id="title"),
        pytest.param("Sales export, March, north\n" + CLEAN, id="title with delimiters"),
        pytest.param("Sales,,,,\n,,,,\n" + CLEAN, id="spreadsheet title"),
        pytest.param(CLEAN.replace("\n", "\n\n   \n,,,,\n"), id="blank rows"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="trailing delimiters"),
        pytest.param("," + CLEAN.replace("\n", "\n,"), id="margin"),
        pytest.param('"' + CLEAN[:-2].replace(",", '","').replace("\n", '"\n"') + '",', id="quoted"),
        pytest.param(CLEAN.replace("2026-02-13", "13/02/2026").replace("2026-02-03", "3/2/2026"), id="day first"),
        pytest.param(CLEAN.replace("2026-02-13", "02/13/2026").replace("2026-02-03", "02/03/2026"), id="month first"),
        pytest.param(CLEAN.replace("2026-02-13", '"Feb 13, 2026"').replace("2026-02-03", "3-FEB-26"), id="month names"),
        pytest.param(CLEAN.replace("1210.50", '"1,210.5"'), id="thousands"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ",").replace("1210", "1.210"), id="decimal comma"),
        pytest.param(gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()), id="gzip"),
        pytest.param(zstd(CLEAN.encode()), id="zstd"),
    ],
)
def test_untidy_csv_gives_the_clean_result(lake, content):
    load(lake, content)
    assert (rows(lake), types(lake)) == (CLEAN_ROWS, CLEAN_TYPES)


def test_flags_settle_spelling(lake, table_format):
    content = "població^import^data\nMataró €^1.500^03/02/2026\n".encode("cp1252")
    flags = ["--encoding", "cp1252", "--delimiter", "^", "--thousands", ".", "--date-format", "%d/%m/%Y"]
    load(lake, content, "--using", table_format, *flags)
    assert rows(lake) == [["Mataró €", 1500, "2026-02-03"]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,due\n1,02/02/2026\n2,03/02/2026\n", ["line 3", "due", "03/02/2026", "--date-format"]),
        ("id;kg\n1;2\n2;1.500\n", ["line 3", "kg", "1.500", "--decimal"]),
        ('kg,m\n1.500,"2,5"\n', ["line 2", "1.500", "--decimal"]),
        ("name\nann\nbob\nsmith, john\ndoe, jane\nfoo, bar\n", ["line 4", "--delimiter", "--skip-rows 3"]),
        ("name\nsmith, john\ndoe, jane\n", ["line 2", "--skip-rows"]),
        ("name,age\nsmith,john,30\ndoe,jane,40\n", ["line 2", "--skip-rows"]),
        ('id,kg\n1,"1,500"\n', ["line 2", "1,500", "--decimal"]),
        ('a,b\n1,"x\ny"\n\n2\n3,z\n', ["line 5", "column b"]),
        ("a,b\n1,x\n2,y,z\n3,w\n", ["line 3", "'z'"]),
        ('a,b\n1,x\n2,"y\n3,z\n', ["line 3", "never closed"]),
        ('a,b\n1,"x"y\n', ["line 2", "closing quote"]),
        (b"a,b\n1,x\n2,caf\xe9\n", ["line 3", "--encoding"]),
        (b"a,b\n1,caf\xc3", ["line 2", "--encoding"]),
        ("a,b\n1,x\n".encode("utf-16-le"), ["line 1", "--encoding"]),
        ("1,x\n2,y\n", ["line 1", "header"]),
        ("", ["empty"]),
        (gzip.compress(b"a,b\n" + b"1,x\n" * MANY * 4)[:-40], ["gzip", "cut short"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_bad_first_load_says_where_and_leaves_no_table(lake, content, words):
    assert_mentions(load(lake, content, status=1), "f.csv", *words)
    lake.fails("SELECT * FROM t")
    assert list(lake.path.glob("**/*.parquet")) == []


def test_every_title_is_reported(lake):
    output = load(lake, "Sales export, March\nBy Ada\nid,name,n\n1,a,2\n")
    assert_mentions(output, "line 1 'Sales export, March'", "line 2 'By Ada'")
    assert rows(lake) == [[1, "a", 2]]


def test_titles_above_text(lake):
    load(lake, "People\n\nname,city\nAda,Vic\n")
    load(lake, "People\nname,city\nBo,Reus\n", name="g.csv")
    assert rows(lake) == [["Ada", "Vic"], ["Bo", "Reus"]]


def test_a_point_between_commas_is_a_decimal_point(lake):
    load(lake, "id,w\n1,41.387\n2,2.170\n")
    load(lake, '{"id": 3, "w": 1.500}', name="f.json")
    assert rows(lake) == [[1, Decimal("41.387")], [2, Decimal("2.17")], [3, Decimal("1.5")]]


@pytest.mark.parametrize("content", ["amount\n1,50\n2,75\n", 'amount,id\n"1,50",1\n"2,75",2\n'])
def test_a_decimal_comma_splits_only_what_the_header_splits(lake, content):
    load(lake, content, "--decimal", ",")
    assert lake.sql("SELECT amount FROM t ORDER BY 1") == [[Decimal("1.5")], [Decimal("2.75")]]


@pytest.mark.parametrize("rows_before", [0, MANY])
@pytest.mark.parametrize("title", ["", "Title\n"])
def test_a_quoted_empty_field_is_text_only_for_text(lake, title, rows_before):
    load(lake, title + "id,s,n\n" + "0,some,1\n" * rows_before + '"1","",""\n2,,\n3,x,4\n')
    assert lake.sql("SELECT * FROM t WHERE id > 0 ORDER BY id") == [[1, "", None], [2, None, None], [3, "x", 4]]


def test_a_quoted_null_value(lake):
    put(lake, "f.csv", 'id,s,n\n1,"NA","NA"\n2,"",3\n')
    lake.sql("COPY INTO t FROM 'f.csv' FORMAT_OPTIONS (nullValue = 'NA')")
    assert rows(lake) == [[1, None, None], [2, "", 3]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("f.jsonl", '{"a":9007199254740993}\n{"a":1e-7}'), ("f.csv", "a,b\n9007199254740993,x\n1e-7,y\n")],
)
def test_double_is_not_inferred_for_an_integer_that_it_rounds(lake, name, content):
    assert "would round" in load(lake, content, name=name)
    assert lake.sql("SELECT a FROM t ORDER BY a") == [["1e-7"], ["9007199254740993"]]


def test_one_column_settles_the_readings_of_another(lake):
    load(lake, "a;b;c;d\n13/02/2026;03/02/2026;0,25;1.500\n")
    assert rows(lake) == [["2026-02-13", "2026-02-03", Decimal("0.25"), 1500]]


def test_inferred_types_lose_nothing(lake, table_format):
    cases = {
        "9007199254740993": ("BIGINT", 9007199254740993),
        "12345678901234567890": ("VARCHAR", "12345678901234567890"),
        "+34600111222": ("VARCHAR", "+34600111222"),
        "192.168.100.200": ("VARCHAR", "192.168.100.200"),
        "1.2.10": ("VARCHAR", "1.2.10"),
        "0x1F": ("VARCHAR", "0x1F"),
        "12E3": ("VARCHAR", "12E3"),
        "(7.10)": ("DECIMAL(18,2)", Decimal("-7.1")),
        "7.10-": ("DECIMAL(18,2)", Decimal("-7.1")),
        "0.5": ("DECIMAL(18,2)", Decimal("0.5")),
        "1234567890123456.78": ("DECIMAL(38,2)", Decimal("1234567890123456.78")),
        "0.30000000000000004": ("DOUBLE", Decimal("0.30000000000000004")),
        "1e-3": ("DOUBLE", Decimal("0.001")),
        "TRUE": ("BOOLEAN", True),
        "2026-02-13 1:05 PM": ("TIMESTAMP", "2026-02-13T13:05:00"),
        "2026-02-13T10:00:00+02:00": ("TIMESTAMP WITH TIME ZONE", "2026-02-13T08:00:00Z"),
        "2026-02-13T10:00:00.123456789": ("VARCHAR", "2026-02-13T10:00:00.123456789"),
        " spaced ": ("VARCHAR", " spaced "),
    }
    load(lake, ",".join(f"c{i}" for i in range(len(cases))) + "\n" + ",".join(cases), "--using", table_format)
    assert list(zip(types(lake), rows(lake)[0], strict=True)) == list(cases.values())


@pytest.mark.parametrize(
    ("usual", "last", "expected_type", "expected"),
    [
        ("7", "007", "VARCHAR", "007"),
        ("7", "1.5", "DECIMAL(18,2)", Decimal("1.5")),
        ("7.25", "1.2345", "DECIMAL(18,4)", Decimal("1.2345")),
        ("", "12", "BIGINT", 12),
        ("2026-02-13", "2026-02-13 10:30:00", "TIMESTAMP", "2026-02-13T10:30:00"),
        ("03/02/2026", "02/13/2026", "DATE", "2026-02-13"),
        ("7", "8\r\n , ", "BIGINT", 8),
    ],
)
def test_types_come_from_all_rows(lake, usual, last, expected_type, expected):
    load(lake, "id,v\n" + "".join(f"{i},{usual}\n" for i in range(MANY)) + f"-1,{last}\n")
    assert lake.sql("SELECT typeof(v), v, (SELECT count(*) FROM t) FROM t WHERE id = -1") == [
        [expected_type, expected, MANY + 1]
    ]


def test_types_come_from_all_files(lake):
    put(lake, "in/a.csv", "id,v\n1,2\n")
    put(lake, "in/b.csv", "V;ID;w\n2,5;2;x\n")
    put(lake, "in/c.jsonl", '{"id": 3, "v": 0.125}')
    put(lake, "in/d.parquet", parquet(id=[4]))
    ingest(lake, "in")
    assert rows(lake) == [[1, 2, None], [2, Decimal("2.5"), "x"], [3, Decimal("0.125"), None], [4, None, None]]


def test_a_first_load_shows_types_and_doubts(lake):
    output = load(lake, "id,zip,price\n1,08500,1.10\n2,17001,n/a\n3,25001,2.20\n")
    assert_mentions(output, "id BIGINT", "price STRING", "column price", "'n/a' at f.csv, line 3")
    assert "column zip" not in output


def test_a_total_is_pointed_out(lake):
    assert "line 4: the last row looks like a total" in load(lake, "item,n\na,1\nb,2\nTotal,3\n")


def test_characters_that_straddle_reads(lake):
    load(lake, "id,v\n" + "1,€é€é€\n" * 20_000 + "2,€é€é€\r\n")
    assert lake.sql("SELECT v, count(*) FROM t GROUP BY v") == [["€é€é€", 20_001]]


def test_header_names(lake, table_format):
    assert "repeats" in load(lake, "Unit Price,,a,A\n1,2,3,4\n", "--using", table_format)
    assert names(lake) == ["Unit Price" if table_format == "iceberg" else "Unit_Price", "_c1", "a", "A_2"]
    load(lake, "a, unit price\n6,5\n", name="g.csv")
    assert rows(lake) == [[1, 2, 3, 4], [5, None, 6, None]]


def test_one_column(lake):
    load(lake, 'name\nAda\n\n"Lovelace, Ada"\n""\nBo\n')
    assert rows(lake) == [[""], ["Ada"], ["Bo"], ["Lovelace, Ada"]]


def test_files_with_no_rows(lake):
    assert "no rows" in load(lake, "a,b\n")
    assert "g.csv is empty" in load(lake, "", name="g.csv")
    load(lake, "a,b\nx,y\n", name="g.csv")
    assert rows(lake) == [["x", "y"]]


def test_a_long_value(lake):
    load(lake, "id,v\n1," + "x" * 3_000_000 + "\n")
    assert lake.value("SELECT length(v) FROM t") == 3_000_000


# Into a table that exists.


@pytest.mark.parametrize("rows_before", [0, MANY])
@pytest.mark.parametrize(
    ("column_type", "good", "bad"),
    [
        ("BIGINT", "1", "1.5"),
        ("INT", "1", "3000000000"),
        ("DECIMAL(18,2)", "1.25", "1.234"),
        ("DECIMAL(4,2)", "1.25", "100.25"),
        ("DOUBLE", "1.25", "lots"),
        ("DOUBLE", "1.25", "9007199254740993"),
        ("DATE", "2026-02-13", "2026-02-13 10:30:00"),
        ("DATE", "2026-02-13", "2026-02-30"),
        ("TIMESTAMP_NTZ", "2026-02-13 10:30:00", "2026-02-13 10:30:00+02:00"),
        ("BIGINT NOT NULL", "1", ""),
    ],
)
def test_a_value_is_never_cut_to_fit(lake, column_type, good, bad, rows_before):
    lake.sql(f"CREATE TABLE t (note STRING, val {column_type})")
    message = load(lake, "note,val\n" + f"some text,{good}\n" * (rows_before + 1) + f'"x\ny",{bad}\n', status=1)
    assert_mentions(message, f"f.csv, line {rows_before + 4}", "column val", bad)
    assert rows(lake) == []


def test_other_spellings_of_a_value_fit(lake, using):
    lake.sql(f"CREATE TABLE t (a INT, b INT, c DECIMAL(5,3), d DECIMAL(5,2), e DATE, f BOOLEAN) {using}")
    load(lake, "a,b,c,d,e,f\n007,2.0,1.500,-25e-2,2026-02-13 00:00:00,Y\n")
    assert rows(lake) == [[7, 2, Decimal("1.5"), Decimal("-0.25"), "2026-02-13", True]]


@pytest.mark.parametrize("extension", ["csv", "json", "parquet"])
def test_a_double_takes_only_the_integers_that_it_holds(lake, extension):
    def content(value):
        return {"csv": f"n\n{value}\n", "json": f'{{"n": {value}}}', "parquet": parquet(n=[value])}[extension]

    lake.sql("CREATE TABLE t (n DOUBLE)")
    assert str(2**53 + 1) in load(lake, content(2**53 + 1), name=f"f.{extension}", status=1)
    load(lake, content(2**60), name=f"f.{extension}")
    assert lake.value("SELECT n::BIGINT FROM t") == 2**60


def test_a_nested_csv_value_is_not_rounded(lake):
    lake.sql("CREATE TABLE t (a ARRAY<INT>, s STRUCT<d: DECIMAL(5,2)>, m MAP<STRING, DATE>)")
    for column, bad in {"a": "[1.5]", "s": "{d: 1.234}", "m": "{k=2026-02-13 10:30:00}"}.items():
        assert_mentions(load(lake, f"{column}\n{bad}\n", status=1), "f.csv", f"column {column}", bad)
    load(lake, 'a,s,m\n"[1, NULL, 2]",{d: 1.2},{k=2026-02-13}\n')
    assert rows(lake) == [[[1, None, 2], {"d": Decimal("1.2")}, [["k", "2026-02-13"]]]]


def test_times_and_uuids(lake):
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    lake.sql("CREATE TABLE t (a TIME, b UUID)")
    assert "line 3" in load(lake, f"a,b\n1:05 PM,{uuid}\n25:00,\n", status=1)
    assert "line 2" in load(lake, "a,b\n,123\n", status=1)
    load(lake, f"a,b\n1:05 PM,{uuid}\n")
    assert rows(lake) == [["13:05:00", uuid]]


def test_a_table_named_by_its_path(lake):
    put(lake, "f.csv", CLEAN)
    lake.sql("COPY INTO delta.`there` FROM 'f.csv'; COPY INTO delta.`there` FROM 'f.csv'")
    assert lake.sql("SELECT * FROM delta.`there` ORDER BY id") == CLEAN_ROWS


def test_a_code_does_not_join_numbers_that_were_inferred(lake):
    load(lake, "id,zip\n1,17001\n")
    assert_mentions(load(lake, "id,zip\n2,08500\n", name="g.csv", status=1), "08500", "leading zero")


def test_a_new_column_needs_merge_schema(lake, table_format):
    load(lake, "id\n1\n", "--using", table_format)
    assert_mentions(
        load(lake, "ID,new one\n2,0.5\n", name="g.csv", status=1), "new one", "--merge-schema", "ADD COLUMN"
    )
    lake.sql("COPY INTO t FROM 'g.csv' COPY_OPTIONS ('mergeSchema' = 'true')")
    assert rows(lake) == [[1, None], [2, Decimal("0.5")]]


# JSON.

EVENTS = [{"id": 1, "user": {"name": "Oksana"}, "tags": ["a"]}, {"id": 2, "user": None, "tags": []}]
EVENT_LINES = "".join(json.dumps(event) + "\n" for event in EVENTS)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(EVENT_LINES, id="lines"),
        pytest.param(EVENT_LINES.replace("\n", "\r\n\r\n"), id="blank lines"),
        pytest.param(EVENT_LINES.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(EVENT_LINES.replace('"id": 2', '"ID": 2'), id="letter case"),
        pytest.param(json.dumps(EVENTS), id="array"),
        pytest.param(json.dumps(EVENTS, indent=2), id="pretty array"),
        pytest.param("".join(json.dumps(event, indent=2) for event in EVENTS), id="pretty objects"),
        pytest.param(gzip.compress(EVENT_LINES.encode()), id="gzip"),
        pytest.param(zstd(EVENT_LINES.encode()), id="zstd"),
    ],
)
def test_json_layouts(lake, content):
    load(lake, content, name="f.json")
    assert lake.records("SELECT * FROM t ORDER BY id") == EVENTS


def test_json_values_stay_exact(lake, table_format):
    first = '{"a": 1234567890123456.78, "b": 123456789012345678901234, "c": "007", "d": "2026-02-13", "e": 1.50}'
    load(lake, first + '\n{"a": 1, "e": {"x": [1.10]}, "f g": {"h i": 10.5}}', "--using", table_format, name="f.json")
    inner = "h i" if table_format == "iceberg" else "h_i"
    assert rows(lake) == [
        [1, None, None, None, '{"x":[1.10]}', {inner: Decimal("10.5")}],
        [Decimal("1234567890123456.78"), "123456789012345678901234", "007", "2026-02-13", "1.50", None],
    ]
    assert types(lake)[3] == "DATE"


def test_a_json_key_that_appears_late(lake):
    load(lake, '{"s": {"a": 1}}\n' * MANY + '{"s": {"b": 19.99}, "late": true}\n', name="f.jsonl")
    assert lake.sql("SELECT s.b FROM t WHERE late") == [[Decimal("19.99")]]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ('{"id": 1.5}', ["line 2", "id", "1.5"]),
        ('{"id": 2,\n "s": {"a": "x"}}', ["line 3", "s.a", "'x'"]),
        ('{"s": {"b": 1}}', ["line 2", "s.b", "--merge-schema"]),
        ('{"s": [1]}', ["line 2", "[1]"]),
        ('{"id": 1, "id": 2}', ["line 2", "twice"]),
        ('{"id": 2', ["line 2", "bad JSON"]),
        ('{"id" 2}', ["line 2", "bad JSON"]),
        ('{"id": tru}', ["line 2", "tru"]),
        ("17", ["line 2", "17"]),
        ('{"id": ' + "[" * 5000, ["line 2", "levels"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_json(lake, second, words):
    lake.sql("CREATE TABLE t (id BIGINT, s STRUCT<a: INT>)")
    assert_mentions(load(lake, '{"id": 1}\n' + second + '\n{"id": 3}\n', name="f.jsonl", status=1), "f.jsonl", *words)
    assert rows(lake) == []


def test_json_into_declared_types(lake, using):
    lake.sql(f"CREATE TABLE t (n INT, m MAP<STRING, INT>, d DATE, raw STRING) {using}")
    load(lake, '{"n": "12", "m": {"k": 1}, "d": "13/02/2026", "raw": [1, 2]}', name="f.json")
    assert rows(lake) == [[12, [["k", 1]], "2026-02-13", "[1,2]"]]


# Parquet.


def test_parquet_files_meet_by_name(lake, table_format):
    put(lake, "in/a.parquet", parquet(id=pa.array([1], pa.int32()), s=[{"x": 1}]))
    put(lake, "in/b.parquet.gz", gzip.compress(parquet(s=[{"y": "z"}], ID=[2**40])))
    ingest(lake, "in", "--using", table_format)
    assert rows(lake) == [[1, {"x": 1, "y": None}], [2**40, {"x": None, "y": "z"}]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (parquet(n=[1.0, 2.5]), ["row 2", "2.5", "column n"]),
        (parquet(n=["1", "1.5"]), ["row 2", "1.5"]),
        (parquet(s=[{"a": [1.5]}]), ["row 1", "1.5"]),
        (parquet(s=[{"a": [1], "b": 2}]), ["s.b", "--merge-schema"]),
        (parquet(n=[1])[:-9], []),
    ],
    ids=["rounded", "text", "nested", "unknown field", "cut short"],
)
def test_bad_parquet(lake, content, words):
    lake.sql("CREATE TABLE t (n INT, s STRUCT<a: ARRAY<INT>>)")
    assert_mentions(load(lake, content, name="f.parquet", status=1), "f.parquet", *words)


# Sources.


@pytest.mark.parametrize("extension", ["csv", "json", "parquet"])
def test_a_file_name_is_no_pattern_and_no_value(lake, extension):
    def content(value):
        return {"csv": f"p,q\n{value},1\n", "json": f'{{"p": "{value}", "q": 1}}'}.get(extension) or parquet(
            p=[value], q=[1]
        )

    put(lake, f"p=9/it's g1.{extension}", content("other"))
    load(lake, content("real"), name=f"p=9/it's g[1].{extension}")
    assert rows(lake) == [["real", 1]]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id\n1\n"), ("a.json", '{"id": 1}'), ("a.parquet", parquet(id=[1]))], ids="cjp"
)
def test_a_value_in_a_folder_name_is_not_lost_in_silence(lake, name, content):
    put(lake, f"env=test/region=north/{name}", content)
    output = ingest(lake, "env=test/")
    assert_mentions(output, "region was not loaded", "parquet.`folder`")
    assert "env was not loaded" not in output
    lake.sql("ALTER TABLE t ADD COLUMN region STRING")
    for source in ["env=test", "env=test/*/*", f"env=test/region=north/{name}"]:
        assert_mentions(ingest(lake, source, "--force", status=1), name, "region would be NULL", "parquet.`folder`")
    assert "parquet.`folder`" not in load(lake, "id,Region\n2,south\n", name="region=south/b.csv")
    assert rows(lake) == [[1, None], [2, "south"]]


def test_a_folder(lake, table_format):
    for name in ["a.csv", "deep/er/b.CSV", ".hidden.csv", "_temporary/c.csv", "_SUCCESS", "notes.md"]:
        put(lake, name, f"name\n{name}\n")
    (lake.folder / "deep/loop").symlink_to(lake.folder)
    lake.sql("CREATE TABLE other AS SELECT 'stored' AS name")
    for _ in range(2):
        output = ingest(lake, ".", "--using", table_format)
        assert "notes.md" in output
        assert "_SUCCESS" not in output
        assert "catalog.db" not in output
    assert rows(lake) == [["a.csv"], ["deep/er/b.CSV"]]


def test_another_table_is_not_a_folder_of_files(lake):
    lake.sql(f"CREATE TABLE other USING DELTA LOCATION '{lake.folder}/elsewhere' AS SELECT 1 AS id")
    assert "is a table" in ingest(lake, "elsewhere", status=1)


def test_patterns(lake):
    for name in ["a1.csv", "a2.txt", "b1.csv", "c1.csv", "x/y/a3.csv"]:
        put(lake, f"in/{name}", f"name\n{name}\n")
    ingest(lake, "in/**/a?.csv")
    assert rows(lake) == [["a1.csv"], ["x/y/a3.csv"]]
    lake.sql("COPY INTO t FROM 'in' FILEFORMAT = CSV PATTERN = '{a,b}*'")
    assert len(rows(lake)) == 4
    lake.sql("COPY INTO t FROM 'in/' FILES = ('c1.csv')")
    assert len(rows(lake)) == 5
    assert "in/z*" in ingest(lake, "in/z*", status=1)


@pytest.mark.parametrize("content", ["id\n1\n", '{"id": 1}', parquet(id=[1])], ids=["csv", "json", "parquet"])
def test_standard_input_is_loaded_each_time_and_leaves_no_file(lake, content):
    scratch = lake.folder / "scratch"
    scratch.mkdir()
    lake.env["TMPDIR"] = str(scratch)
    ingest(lake, "-", stdin=content)
    ingest(lake, "-", stdin=gzip.compress(content.encode() if isinstance(content, str) else content))
    assert "standard input, line 2" in ingest(lake, "-", stdin="id\nx\n", status=1)
    assert rows(lake) == [[1], [1]]
    assert list(scratch.iterdir()) == []


def test_copy_into_options(lake):
    put(lake, "f.dat", "made by hand\n1~'it\\'s'~03/02/2026 10:30:00.250~NA\n")
    lake.sql(
        "COPY INTO t FROM 'f.dat' FILEFORMAT = CSV FORMAT_OPTIONS (header = 'false', sep = '~', skipRows = 1, "
        "quote = '''', escape = '\\', nullValue = 'NA', timestampFormat = 'MM/dd/yyyy HH:mm:ss.SSS')"
    )
    assert lake.sql("SELECT _c0, _c1, _c2::STRING, _c3 FROM t") == [[1, "it's", "2026-03-02 10:30:00.25", None]]
    put(lake, "g.csv", CLEAN)
    lake.sql("COPY INTO raw FROM 'g.csv' FORMAT_OPTIONS ('inferSchema' = 'false')")
    assert lake.value("SELECT min(id) FROM raw") == "1"
    assert "rescueddatacolumn" in lake.fails("COPY INTO t FROM 'f.dat' FORMAT_OPTIONS ('rescuedDataColumn' = 'x')")
    assert "XML" in lake.fails("COPY INTO t FROM 'f.dat' FILEFORMAT = XML")
    assert "read-only" in lake.fails("COPY INTO u FROM 'g.csv'", "--read-only")


# Each file once.


def test_a_file_is_loaded_once(lake, table_format):
    path = put(lake, "in/a.csv", "id\n1\n")
    (lake.folder / "link").symlink_to("in")
    ingest(lake, "in", "in/a.csv", "--using", table_format)
    path.write_text("id\n1\n")
    assert "already loaded" in ingest(lake, path, "link/a.csv", "in/../in/*.csv")
    assert len(lake.sql("SELECT * FROM default.t.snapshots")) == 1

    before = path.stat()
    path.write_text("id\n2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_mentions(ingest(lake, "in", status=1), "a.csv", "--force")
    ingest(lake, "in", "--force")
    ingest(lake, "in")
    assert rows(lake) == [[1], [2]]

    lake.sql("TRUNCATE TABLE t")
    ingest(lake, "in")
    assert rows(lake) == []
    lake.sql("DROP TABLE t PURGE")
    assert list(lake.path.glob("**/_lochan/*")) == []
    ingest(lake, "in")
    assert rows(lake) == [[2]]


def test_a_failed_load_marks_no_file_as_loaded(lake, table_format):
    load(lake, "id\n1\n", "--using", table_format, name="in/a.csv")
    put(lake, "in/b.csv", "id\n2\n")
    put(lake, "in/c.csv", "id\nthree\n")
    ingest(lake, "in", status=1)
    put(lake, "in/c.csv", "id\n3\n")
    ingest(lake, "in")
    assert rows(lake) == [[1], [2], [3]]


def test_a_record_with_no_commit_means_nothing(lake, table_format):
    load(lake, "id\n1\n", "--using", table_format, name="in/a.csv")
    [record] = lake.path.glob("default/t/_lochan/*")
    record.with_name(record.name.replace("-1.json", "-2.json")).write_text(record.read_text().replace("a.csv", "b.csv"))
    put(lake, "in/b.csv", "id\n2\n")
    ingest(lake, "in")
    ingest(lake, "in")
    assert rows(lake) == [[1], [2]]


def test_many_loads_need_few_records(lake):
    for i in range(15):
        put(lake, f"in/{i}.csv", f"id\n{i}\n")
        ingest(lake, "in")
    for record in lake.path.glob("default/t/_lochan/*"):
        if not record.name.endswith(("-8.json", "-12.json", "-14.json", "-15.json")):
            record.unlink()
    assert "skipped 15 files" in ingest(lake, "in")
    next(lake.path.glob("default/t/_lochan/*-8.json")).unlink()
    assert "missing" in ingest(lake, "in", status=1)


def test_racing_loads(lake, table_format):
    for i in range(6):
        put(lake, f"shared/{i}.csv", f"id\n{i}\n")
        put(lake, f"own{i}.csv", f"id\n{i + 6}\n")
    flags = ["--into", "bronze.t", "--using", table_format]
    loads = [lake.start("ingest", "shared", f"own{i}.csv", *flags, stdout=subprocess.DEVNULL) for i in range(6)]
    assert [process.wait() for process in loads] == [0] * 6
    assert lake.value("SELECT list(id ORDER BY id) FROM bronze.t") == list(range(12))


def test_killed_loads(lake, table_format):
    moments = random.Random(7)
    put(lake, "in/0.csv", "id\n0\n")
    start = time.monotonic()
    lake.run("ingest", "in", "--into", "timed", "--using", table_format)
    duration = time.monotonic() - start
    for i in range(1, 20):
        put(lake, f"in/{i}.csv", f"id\n{i}\n")
        process = lake.start("ingest", "in", "--into", "t", "--using", table_format, stdout=subprocess.DEVNULL)
        time.sleep(moments.uniform(0.4, 1.1) * duration)
        process.kill()
        process.wait()
    ingest(lake, "in")
    assert rows(lake) == [[i] for i in range(20)]


def test_thousands_of_files_are_one_commit(lake):
    for i in range(2000):
        put(lake, f"in/{i}.csv", f"id,v\n{i},x\n" if i % 2 else f"v;id\r\nx; {i}\r\n")
    ingest(lake, "in")
    assert lake.sql("SELECT count(*), count(DISTINCT id) FROM t") == [[2000, 2000]]
    assert len(lake.sql("SELECT * FROM default.t.files")) < 10
