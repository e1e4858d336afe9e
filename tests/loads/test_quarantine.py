"""Loads that set bad rows aside, widen the table, or note where rows came from."""

import io

import openpyxl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from loading import assert_mentions, ingest, load, names, put, rows, types


def rejects(lake):
    return lake.sql("SELECT source, record, reason FROM t_quarantine ORDER BY length(source), source")


def assert_rejects(lake, *expected):
    found = rejects(lake)
    assert [row[:2] for row in found] == [[source, record] for source, record, _ in expected]
    for (_, _, reason), (_, _, words) in zip(found, expected, strict=True):
        assert words in reason


def test_bad_rows_of_csv(lake, using):
    lake.sql(f"CREATE TABLE t (id INT NOT NULL, day DATE, note STRING) {using}")
    lines = ["1,2026-01-02,a", "2,x", "3,2026-01-02,a,b", '4,2026-02-30,"two\r\nlines"', ",2026-01-02,c"]
    lines += ['6,2026-01-02,"q"x', "7,2026-01-03,d", '8,2026-01-02,"cut']
    assert "6 bad rows went to default.t_quarantine" in load(
        lake, "id,day,note\r\n" + "\r\n".join(lines), "--quarantine"
    )
    assert "nothing new" in ingest(lake, "f.csv", "--quarantine")
    assert rows(lake) == [[1, "2026-01-02", "a"], [7, "2026-01-03", "d"]]
    assert_rejects(
        lake,
        ("f.csv, line 3", lines[1], "2 fields, not 3"),
        ("f.csv, line 4", lines[2], "4 fields, not 3"),
        ("f.csv, line 5", lines[3], "does not fit column day"),
        ("f.csv, line 7", lines[4], "NOT NULL"),
        ("f.csv, line 8", lines[5], "follows a closing quote"),
        ("f.csv, line 10", lines[7], "never closed"),
    )


def test_bad_json_lines_leave_no_trace_in_the_columns(lake):
    bad = ['{"id": "x", "junk": tru}', "oops", '{"id": 3', '{"id": 4, "ID": 4}', '{"id": 5} 6', "[7]", '{"id": "8']
    load(lake, "\n".join(['{"id": 1}', *bad, "", '{"id": 9}']), "--quarantine", name="f.jsonl")
    assert (rows(lake), types(lake)) == ([[1], [9]], ["BIGINT"])
    assert_rejects(lake, *((f"f.jsonl, line {i + 2}", line, "") for i, line in enumerate(bad)))


def test_values_that_do_not_fit_in_a_json_array(lake):
    lake.sql("CREATE TABLE t (id INT, tags ARRAY<INT>)")
    put(lake, "f.json", '[\n{"id": 1,\n "tags": [1.5]},\n{"id": 2, "tags": [2]},\n{"id": 3000000000}\n]')
    lake.sql("COPY INTO t FROM 'f.json' COPY_OPTIONS ('quarantine' = 'true')")
    assert rows(lake) == [[2, [2]]]
    assert_rejects(
        lake,
        ("f.json, line 3", '{"id": 1,\n "tags": [1.5]}', "rounded"),
        ("f.json, line 5", '{"id": 3000000000}', "range"),
    )


@pytest.mark.parametrize(
    "cut", ['[\n{"id": 1},\n', '[ {"id": 1},\n{"id": 2}\n', '{"id": 1,\n "parts": [\n  {"id": 2}\n']
)
def test_no_part_of_a_broken_json_document_is_taken_for_a_row(lake, cut):
    assert "never closed" in load(lake, cut, "--quarantine", name="cut.json", status=1)


def test_bad_rows_of_a_sheet(lake):
    lake.sql("CREATE TABLE t (id INT, note STRING)")
    book = openpyxl.Workbook()
    for row in (["id", "note"], [1, "a"], [2.5, "b, c"], [3, "d", "stray"], [4, "e"]):
        book.active.append(row)
    book.save(lake.folder / "f.xlsx")
    ingest(lake, "f.xlsx", "--quarantine")
    assert rows(lake) == [[1, "a"], [4, "e"]]
    assert_rejects(
        lake,
        ("f.xlsx, sheet Sheet, row 3", '2.5,"b, c"', "rounded"),
        ("f.xlsx, sheet Sheet, row 4", "3,d,stray", "has no column"),
    )


def test_a_file_of_only_bad_rows_is_loaded_once(lake):
    lake.sql("CREATE TABLE t (id INT, n INT)")
    load(lake, "id,n\n1,2,3\n4,5,6\n", "--quarantine")
    ingest(lake, "f.csv", "--quarantine")
    assert (rows(lake), len(rejects(lake))) == ([], 2)


def test_long_rows_do_not_make_a_title_of_the_header(lake):
    load(lake, "id,name\n1,Ann\n2,Bo,extra\n", "--quarantine")
    assert rows(lake) == [[1, "Ann"]]
    assert_rejects(lake, ("f.csv, line 3", "2,Bo,extra", "3 fields"))


def test_a_sample_does_not_choose_types_that_reject_later_rows(lake):
    load(lake, "id;n\n" + "1;1\n" * 400_000 + "2\n3;1,5\n", "--quarantine")
    assert lake.sql("SELECT count(*), max(n) FROM t") == [[400_001, 1.5]]
    assert_rejects(lake, ("f.csv, line 400002", "2", "1 field"))


def test_a_new_column_is_no_bad_row(lake):
    load(lake, "id\n1\n")
    assert "--merge-schema" in load(lake, "id,n\n2,5\n", "--quarantine", name="g.csv", status=1)
    assert "n BIGINT" in ingest(lake, "g.csv", "--merge-schema")
    assert rows(lake) == [[1, None], [2, 5]]


@pytest.mark.parametrize(
    "row",
    [
        '{"n": 1.5}',
        '{"n": 3000000000}',
        '{"n": 1, "n": 2}',
        '{"n": 01x}',
        '{"n": 1} {',
        '{"d": 1.234}',
        '{"f": 9007199254740993}',
        '{"day": "2026-02-30"}',
        '{"day": "2026-02-03 10:00:00"}',
        '{"ts": "2026-02-03T10:00:00+01:00"}',
        '{"s": {"a": [1.5]}}',
    ],
)
def test_the_quick_test_of_json_lines_lets_nothing_wrong_by(lake, row):
    lake.sql("CREATE TABLE t (n INT, d DECIMAL(9,2), f DOUBLE, day DATE, ts TIMESTAMP_NTZ, s STRUCT<a: ARRAY<INT>>)")
    load(lake, f'{{"n": 7}}\n{row}\n', "--quarantine", name="f.jsonl")
    assert (lake.sql("SELECT n FROM t"), lake.sql("SELECT record FROM t_quarantine")) == ([[7]], [[row]])


def test_rows_carry_their_file_and_time(lake, table_format):
    orc = io.BytesIO()
    pa.orc.write_table(pa.table({"id": [3]}), orc)
    contents = {"in/1.csv": "id\n1\n", "in/2.json": '{"id": 2}', "in/3.orc": orc.getvalue(), "in/4.orc": orc.getvalue()}
    paths = [str(put(lake, name, content).resolve()) for name, content in contents.items()]
    ingest(lake, "in", "--source-columns", "--using", table_format)
    ingest(lake, "-", "--source-columns", stdin="id\n5\n")
    assert names(lake) == ["id", "_source_file", "_ingested_at"]
    assert lake.sql("SELECT id, _source_file FROM t ORDER BY ALL") == [
        *([i, path] for i, path in zip([1, 2, 3, 3], paths, strict=True)),
        [5, "standard input"],
    ]
    assert lake.value("SELECT count(DISTINCT _ingested_at) FROM t WHERE _ingested_at > now() - INTERVAL 1 HOUR") == 2


def test_rows_carry_their_file_whatever_the_columns_are_called(lake):
    for i in (5, 6):
        put(lake, f"in/{i}.csv", f"id,file_index\n{i},0\n")
        put(lake, f"in/{i + 2}.json", f'{{"id": {i + 2}, "file_index": 0}}')
        pyarrow.parquet.write_table(pa.table({"id": [i + 4], "FILE_INDEX": [0]}), lake.folder / f"in/{i + 4}.parquet")
    ingest(lake, "in", "--source-columns")
    assert lake.value("SELECT count(*) FROM t WHERE _source_file LIKE '%/' || id || '.%' AND file_index = 0") == 6


@pytest.mark.parametrize(("form", "own"), [("csv", "id"), ("binaryFile", "decode(content)[8:]")])
def test_rows_carry_their_file_among_many(lake, form, own):
    for i in range(700):
        put(lake, f"in/{i}.csv", f"n,id\n1,{i}" if form != "csv" or i % 9 else f"id;n\n{i};1")
    ingest(lake, "in", "--source-columns", "--format", form)
    assert lake.value(f"SELECT count(*) FROM t WHERE _source_file LIKE '%/' || {own} || '.csv'") == 700


def test_source_columns_join_a_table_but_not_a_file_that_has_them(lake):
    load(lake, "id\n1\n")
    path = put(lake, "g.csv", "2\n")
    lake.sql("COPY INTO t FROM 'g.csv' FORMAT_OPTIONS ('header' = 'false') COPY_OPTIONS ('sourceColumns' = 'true')")
    assert [row[:2] for row in rows(lake)] == [[1, None], [2, str(path.resolve())]]
    message = load(lake, "id,_source_file\n3,x\n", "--source-columns", name="h.csv", status=1)
    assert_mentions(message, "_source_file of its own", "h.csv")
