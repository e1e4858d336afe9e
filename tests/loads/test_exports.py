"""What other systems' exports bring: headers that a format forbids, totals, and a need for options."""

import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from loading import assert_mentions, ingest, load, names, put, rows, types

# As Iceberg, Delta and Hudi store each.
HEADERS = [
    ("Order ID", "Order_ID", "Order_ID"),
    ("Amount (€)", "Amount_€", "Amount_euro"),
    ("Amount ($)", "Amount_$", "Amount_dollar"),
    ("Discount %", "Discount_%", "Discount_percent"),
    ("E-mail", "E-mail", "E__mail"),
    ("e_mail", "e_mail", "e_mail"),
    ("1st try", "1st_try", "_1st_try"),
    ("Größe + 1", "Größe_+_1", "Größe__x2B_1"),
    ("ราคา", "ราคา", "_xE0B8A3_xE0B8B2_xE0B884_xE0B8B2"),
]
STREAM = "CREATE OR REFRESH STREAMING TABLE t {} AS SELECT {} FROM STREAM read_files('in', minFileAgeMs => 0{})"


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for values in cells:
            sheet.append(values)
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture(params=["ingest", "COPY INTO", "stream"])
def take(request, lake, table_format):
    """Takes the folder `in` into the table t."""
    if request.param == "ingest":
        return lambda: ingest(lake, "in", "--using", table_format)
    if request.param == "stream":
        return lambda: lake.sql(STREAM.format(f"USING {table_format}", "*", ""))
    return lambda: lake.sql(f"COPY INTO t FROM 'in' COPY_OPTIONS ('using' = '{table_format}')")


def test_any_header_is_stored_and_known_again(lake, table_format, take):
    for name, order in (("a", 1), ("b", -1)):
        columns = [(header[0], str(i)) for i, header in enumerate(HEADERS)][::order]
        put(lake, f"in/{name}.csv", "".join(";".join(line) + "\n" for line in zip(*columns, strict=True)))
        take()
    assert names(lake) == [header[["iceberg", "delta", "hudi"].index(table_format)] for header in HEADERS]
    assert rows(lake) == [list(range(len(HEADERS)))] * 2


def test_so_is_any_nested_name(lake, table_format, take):
    inner = pa.struct([("unit price", pa.int64())])
    kind = pa.struct([("all lines", pa.list_(inner)), ("by shop", pa.map_(pa.string(), inner))])
    order = {"all lines": [{"unit price": 5}, None], "by shop": [("a b", {"unit price": 6})]}
    pq.write_table(pa.table({"id": [1, 2], "o": pa.array([order, None], kind)}), put(lake, "in/a.parquet", ""))
    take()
    put(lake, "in/b.json", '{"id": 3, "o": {"all lines": [{"unit price": 7}]}}')
    take()
    price, lines, shops = (
        name if table_format == "iceberg" else name.replace(" ", "_") for name in ("unit price", "all lines", "by shop")
    )
    assert rows(lake) == [
        [1, {lines: [{price: 5}, None], shops: [["a b", {price: 6}]]}],
        [2, None],
        [3, {lines: [{price: 7}], shops: None}],
    ]


def test_a_stream_names_columns_as_the_file_does(lake, using):
    put(lake, "in/a.csv", "Order ID,Unit Price\n1,5\n2,-5\n")
    rule = f"(CONSTRAINT positive EXPECT (`Unit Price` > 0) ON VIOLATION DROP ROW) {using}"
    lake.sql(STREAM.format(rule, "`Order ID` AS id, `Unit Price`", ""))
    assert rows(lake) == [[1, 5]]


def test_a_stream_keeps_the_names_that_column_mapping_allows(lake):
    for name in "ab":
        put(lake, f"in/{name}.csv", "Order ID\n1\n")
        lake.sql(STREAM.format("USING DELTA TBLPROPERTIES (delta.columnMapping.mode = 'name')", "*", ""))
    assert lake.records("FROM t") == [{"Order ID": 1}] * 2


@pytest.mark.parametrize(
    ("select", "row"),
    [
        ("*", {"id": 1, "_metadata": "own"}),
        ("*, _metadata.file_name", {"id": 1, "_metadata_1": "own", "file_name": "a.csv"}),
        ("_metadata_1 AS own, _metadata.file_size", {"own": "own", "file_size": 19}),
    ],
)
def test_a_file_may_have_its_own_metadata_column(lake, select, row):
    put(lake, "in/a.csv", "id,_metadata\n1,own\n")
    lake.sql(STREAM.format("", select, ""))
    assert lake.records("FROM t") == [row]


@pytest.mark.parametrize(
    ("name", "content", "flag", "option", "value"),
    [
        ("a.xlsx", workbook(Jan=[["id"], [1]], Feb=[["id"], [2]]), "--sheet", "sheet", "..."),
        ("a.csv", "id,due\n1,03/02/2026\n", "--date-format", "dateFormat", "..."),
        ("a.csv", "id;kg\n1;1.500\n", "--decimal ,", "decimal", ","),
        ("a.csv", "name\nsmith, john\ndoe, jane\n", "--skip-rows 1", "skipRows", "1"),
        ("a.csv", b"a,b\n1,caf\xe9\n", "--encoding", "encoding", "..."),
    ],
    ids=["sheet", "date", "decimal", "title", "encoding"],
)
def test_a_hint_is_in_the_words_of_whoever_asked(lake, name, content, flag, option, value):
    put(lake, f"in/{name}", content)
    assert flag in ingest(lake, "in", status=1)
    by_copy, by_stream = lake.fails("COPY INTO t FROM 'in'"), lake.fails(STREAM.format("", "*", ""))
    assert f"FORMAT_OPTIONS ('{option}' = '{value}')" in by_copy
    assert f"{option} => '{value}'" in by_stream
    assert "--" not in by_copy + by_stream


def test_flags_say_how_a_file_is_spelled(lake):
    flags = ["--skip-rows", "1", "--header", "false", "--null-value", "n/a", "--quote", "'", "--escape", "\\"]
    load(lake, "a,title\n1,'it\\'s'\nn/a,b\n", *flags, "--all-strings")
    assert rows(lake) == [["1", "it's"], [None, "b"]]
    assert "--skip-rows must be a whole number" in load(lake, "a\n1\n", "--skip-rows", "few", status=1)


@pytest.mark.parametrize(
    ("name", "content", "aside"),
    [
        ("f.csv", "id;n;note\r\n1;2;a\r\nTotal;2;\r\n;;\r\n", 1),
        ("f.csv", 'id,n,note\n1,2,a\n"Summe:",2,\nExported today\n', 2),
        ("f.xlsx", workbook(S=[["id", "n", "note"], [1, 2, "a"], ["TOTAL", 2], [], ["Exported today"]]), 2),
        ("f.xlsx", workbook(S=[["id", "n", "note"], [1, 2, "a"], [], ["Exported today"]]), 1),
    ],
    ids=["total", "total and note", "sheet", "note"],
)
def test_a_quarantine_takes_what_stands_below_the_table(lake, name, content, aside):
    assert "was loaded" not in load(lake, content, "--quarantine", name=name)
    assert (rows(lake), types(lake)) == ([[1, 2, "a"]], ["BIGINT", "BIGINT", "VARCHAR"])
    assert lake.value("SELECT count(*) FROM t_quarantine") == aside


def test_only_a_last_row_is_a_total(lake):
    load(lake, "firm,n\nTotal,1\nShell,2\n", "--quarantine")
    assert rows(lake) == [["Shell", 2], ["Total", 1]]


def test_a_total_is_noticed_past_the_sample_and_where_it_does_not_fit(lake):
    assert "line 300002: the last row looks like a total" in load(lake, "item,n\n" + "abc,1\n" * 300_000 + "Total,9\n")
    lake.sql("DROP TABLE t; CREATE TABLE t (item INT, n INT)")
    assert_mentions(load(lake, "item,n\n1,1\nTotal,1\n", status=1), "looks like a total", "--quarantine")


@pytest.mark.parametrize("day", ["02.03.2026", "2-3-2026 10:30", "02/03/26"])
def test_the_date_format_of_a_hint_can_be_copied(lake, day):
    day_first = load(lake, f"id;day\n1;{day}\n", status=1).split("such as ")[1].split()[0]
    ingest(lake, "f.csv", "--date-format", day_first)
    assert rows(lake)[0][1].startswith("2026-03-02")
