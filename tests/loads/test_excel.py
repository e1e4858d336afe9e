"""Loads of the workbooks that openpyxl and XlsxWriter save, and those of COPY ... TO as openpyxl reads them."""

import gzip
import io
import random
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter

from loading import CLEAN_ROWS, CLEAN_TYPES, assert_mentions, ingest, load, names, put, rows, types

HEADER = ["id", "zip", "sold_on", "amount", "note"]
FIRST = [1, "08500", date(2026, 2, 13), 1210.5, "a b"]
SECOND = [2, "17001", date(2026, 2, 3), -7.25, None]
TABLE = [HEADER, FIRST, SECOND]
SHEET = "xl/worksheets/sheet1.xml"


def by_xlsxwriter(cells, merged=(), **options):
    """A cell is a value, or a tuple of a value, its format and perhaps a formula's result."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy"} | options) as book:
        sheet = book.add_worksheet("Sales")
        for area in merged:
            sheet.merge_range(area, "")
        for row, values in enumerate(cells):
            for column, cell in enumerate(values):
                value, code, *result = cell if isinstance(cell, tuple) else (cell, None)
                sheet.write(row, column, value, code and book.add_format({"num_format": code}), *result)
    return buffer.getvalue()


def by_openpyxl(sheets, hidden=(), iso_dates=False):
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for values in cells:
            sheet.append(values)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def edited(content, old, new, part=SHEET):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new, 1)})


def changed(column, first, second):
    """The table, with other cells in one column."""
    table = [list(row) for row in TABLE]
    table[1][HEADER.index(column)], table[2][HEADER.index(column)] = first, second
    return table


def load_book(lake, content, *flags, status=0):
    return load(lake, content, *flags, name="f.xlsx", status=status)


# Loading.

SAVED = {
    "xlsxwriter": lambda: by_xlsxwriter(TABLE),
    "openpyxl": lambda: by_openpyxl({"Sales": TABLE}),
    "inline strings": lambda: by_xlsxwriter(TABLE, constant_memory=True),
    "1904": lambda: by_xlsxwriter(TABLE, date_1904=True),
    "ISO dates": lambda: by_openpyxl({"Sales": TABLE}, iso_dates=True),
    "dates as text": lambda: by_xlsxwriter(changed("sold_on", "13/02/2026", ("03/02/2026", "@"))),
    "some dates as text": lambda: by_xlsxwriter(changed("sold_on", "Feb 13, 2026", date(2026, 2, 3))),
    "date formats": lambda: by_xlsxwriter(changed("sold_on", (46066, 14), (46056, '[$-403]d "de" mmmm;@'))),
    "amounts as text": lambda: by_xlsxwriter(changed("amount", "1.210,50", -7.25)),
    "money formats": lambda: by_xlsxwriter(changed("amount", (1210.5, '#,##0.00 "USD"'), (-7.25, "[Red]0.0"))),
    "float noise": lambda: by_xlsxwriter(changed("amount", 1210.500000000001, -7.250000000000001)),
    "padded codes": lambda: by_xlsxwriter(changed("zip", (8500, "00000"), (17001, "00000"))),
    "formulas": lambda: by_xlsxwriter(changed("amount", ("=2421/2", None, 1210.5), ("=-29/4", None, -7.25))),
    "empty rows": lambda: by_xlsxwriter([[], HEADER, [], FIRST, [" "], SECOND, [(None, "0.00")] * 9]),
    "margin": lambda: by_xlsxwriter([[None, None, *row] for row in TABLE]),
    "merged title": lambda: by_xlsxwriter([["Sales"], ["February"], [], *TABLE], merged=["A1:E1"]),
    "wide title": lambda: by_xlsxwriter([["Sales", None, None, None, date(2026, 3, 1)], *TABLE]),
    "other sheets": lambda: by_openpyxl({"Blank": [], "Sales": TABLE, "Lists": [["a"]]}, hidden=["Lists"]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_workbook_gives_the_clean_result_however_it_was_saved(lake, way):
    load_book(lake, SAVED[way]())
    assert (names(lake), types(lake), rows(lake)) == (HEADER, CLEAN_TYPES, CLEAN_ROWS)


def test_columns_match_in_any_order_and_letter_case(lake, table_format):
    load_book(lake, by_xlsxwriter(TABLE[:2]), "--using", table_format)
    load(lake, by_xlsxwriter([["NOTE", "Amount ", "Sold On", "ZIP", "Id"], SECOND[::-1]]), name="G.XLSX")
    assert rows(lake) == CLEAN_ROWS


def test_the_content_shows_a_workbook(lake):
    ingest(lake, "-", stdin=by_xlsxwriter(TABLE[:2]))
    load(lake, by_xlsxwriter([HEADER, SECOND]), name="download")
    assert rows(lake) == CLEAN_ROWS


def test_days_and_times(lake):
    days = [(1, 14), (59, 14), (61, 14), date(9999, 12, 31)]
    moments = [datetime(2026, 2, 13, 23, 59, 59), (46066.5, 22), date(2026, 2, 13), (46066 + 0.25 / 86400, 22)]
    times = [(0.4375, "h:mm AM/PM"), (0, 21), (1.5, "[h]:mm"), None]
    load_book(lake, by_xlsxwriter([["day", "moment", "clock"], *zip(days, moments, times, strict=True)]))
    assert lake.sql("SELECT day, moment::STRING, clock FROM t ORDER BY day") == [
        ["1900-01-01", "2026-02-13 23:59:59", "10:30:00"],
        ["1900-02-28", "2026-02-13 12:00:00", "00:00:00"],
        ["1900-03-01", "2026-02-13 00:00:00", "36:00:00"],
        ["9999-12-31", "2026-02-13 00:00:00.25", None],
    ]


def test_the_types_of_cells(lake):
    cells = [["code", "paid", "rate", "third", "weight"], [("17001", "@"), True, (0.125, "0.0%"), 1 / 3, 1.125]]
    load_book(lake, by_xlsxwriter(cells), "--decimal", ",")
    assert types(lake) == ["VARCHAR", "BOOLEAN", "DECIMAL(18,3)", "DOUBLE", "DECIMAL(18,3)"]
    assert rows(lake) == [["17001", True, Decimal("0.125"), Decimal(str(1 / 3)), Decimal("1.125")]]


def test_rich_text_is_its_characters(lake):
    runs = '<r><t>a</t></r><r><rPr><b/></rPr><t xml:space="preserve"> b</t></r><rPh sb="0" eb="1"><t>ei</t></rPh>'
    load_book(lake, edited(by_xlsxwriter(TABLE), "<t>a b</t>", runs, "xl/sharedStrings.xml"))
    assert rows(lake) == CLEAN_ROWS


def test_more_text_than_is_kept_in_memory(lake):
    generator = random.Random(1)
    texts = [generator.randbytes(10_000).hex() for _ in range(1000)]
    load_book(lake, by_xlsxwriter([["n", "note"], *enumerate(texts + texts[::-1])]))
    assert [note for _, note in rows(lake)] == texts + texts[::-1]


def test_each_sheet_is_loaded_once(lake):
    put(lake, "f.xlsx", by_openpyxl({"Jan": [HEADER, FIRST], "Feb": [HEADER, SECOND]}))
    assert_mentions(ingest(lake, "f.xlsx", status=1), "several sheets", "--sheet", "'Jan', 'Feb'")
    assert_mentions(ingest(lake, "f.xlsx", "--sheet", "Mar", status=1), "no sheet 'Mar'", "'Jan', 'Feb'")
    ingest(lake, "f.xlsx", "--sheet", "jan")
    assert "already loaded" in ingest(lake, "f.xlsx", "--sheet", "Jan")
    lake.sql("COPY INTO t FROM 'f.xlsx' FILEFORMAT = EXCEL FORMAT_OPTIONS ('sheet' = 'Feb')")
    assert rows(lake) == CLEAN_ROWS
    assert "no Excel workbook" in load(lake, "id\n3\n", "--sheet", "Jan", status=1)


@pytest.mark.parametrize(
    ("cells", "merged", "words", "expected"),
    [
        ([["north", 1], [None, 2]], ["A2:A3"], ["merged", "A2:A3"], [["north", 1], [None, 2]]),
        ([["a", 1], ["b", ("=1/0", None, "#DIV/0!")]], [], ["#DIV/0! in B3"], [["a", 1], ["b", None]]),
        ([["a", ("=1", None, 1)], ["b", "=2"]], [], ["calculated", "B3"], [["a", 1], ["b", 0]]),
        ([["a", 1], ["Total", 1]], [], ["row 3", "total"], [["a", 1], ["Total", 1]]),
        ([["a", 1], [], ["Provisional"]], [], ["row 4", "note"], [["a", 1], ["Provisional", None]]),
        ([["a", 4111111111111110]], [], ["15 digits", "B2"], [["a", 4111111111111110]]),
    ],
    ids=["merged", "error", "zero result", "total", "footnote", "long number"],
)
def test_a_doubtful_cell_is_named(lake, cells, merged, words, expected):
    assert_mentions(load_book(lake, by_xlsxwriter([["region", "n"], *cells], merged)), "sheet Sales", *words)
    assert sorted(rows(lake), key=str) == sorted(expected, key=str)


def padded_sheet(filler):
    return edited(by_xlsxwriter(TABLE), "<sheetData>", filler + "<sheetData>")


REFUSED = {
    "no results": (lambda: by_openpyxl({"S": changed("amount", 1, "=1+1")}), ["cell D3", "never been calculated"]),
    "zero results": (lambda: by_xlsxwriter(changed("amount", 1, "=1+1")), ["cell D3", "never been calculated"]),
    "two readings": (
        lambda: by_xlsxwriter(changed("sold_on", date(2026, 2, 13), "03/02/2026")),
        ["sheet Sales, row 3", "ambiguous", "--date-format"],
    ),
    "29 February 1900": (lambda: by_xlsxwriter(changed("sold_on", (60, 14), None)), ["cell C2", "no day"]),
    "stray cell": (lambda: by_xlsxwriter([*TABLE, [*SECOND, None, "check"]]), ["row 4", "'check' has no column"]),
    "no header": (lambda: by_xlsxwriter(TABLE[1:]), ["row 1", "header"]),
    "empty": (lambda: by_xlsxwriter([]), ["is empty"]),
    "xls": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), [".xls format", "password"]),
    "text": (lambda: b"id\n1\n", ["not an .xlsx workbook", ".csv"]),
    "gzip": (lambda: gzip.compress(by_xlsxwriter(TABLE)), ["unpack"]),
    "archive": (lambda: zipped({"a.csv": "id\n1\n"}), ["ZIP file", "unpack"]),
    "cut short": (lambda: by_xlsxwriter(TABLE)[:-40], ["damaged"]),
    "cut sheet": (lambda: edited(by_xlsxwriter(TABLE), "</worksheet>", ""), ["damaged", SHEET]),
    "missing text": (lambda: edited(by_xlsxwriter(TABLE), "<v>0</v>", "<v>99</v>"), ["damaged", "cell A1"]),
    "row order": (lambda: edited(by_xlsxwriter(TABLE), '<row r="3"', '<row r="2"'), ["out of order"]),
    "entities": (
        lambda: edited(by_xlsxwriter(TABLE), "<worksheet", '<!DOCTYPE w [<!ENTITY a "b">]><worksheet'),
        ["document type"],
    ),
    "nesting": (lambda: padded_sheet("<a>" * 200 + "</a>" * 200), ["nest too deeply"]),
    "long value": (lambda: padded_sheet(" " * (5 << 20)), ["at most 4 MB"]),
    "zip bomb": (lambda: padded_sheet(("<a/>" + " " * 1000) * 20_000), ["200 times"]),
    "shared text bomb": (lambda: by_xlsxwriter([["a"], *[["x" * 32_000]] * 9000]), ["200 times"]),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_workbook_loads_nothing(lake, fault):
    make, words = REFUSED[fault]
    assert_mentions(load_book(lake, make(), status=1), "f.xlsx", *words)
    lake.fails("SELECT * FROM t")


def test_a_title_that_may_be_the_header_needs_skip_rows(lake):
    message = load_book(lake, by_xlsxwriter([["Staff"], ["name", "town"], ["Ada", "Vic"]]), status=1)
    assert_mentions(message, "either could be the header", "--skip-rows 1")
    lake.sql("COPY INTO t FROM 'f.xlsx' FORMAT_OPTIONS ('skipRows' = '1')")
    assert lake.records("SELECT * FROM t") == [{"name": "Ada", "town": "Vic"}]


# Writing.


def export(lake, query, options=""):
    """Returns the sheet that COPY writes, and its warnings."""
    done = lake.run("sql", stdin=f"COPY ({query}) TO 'out.xlsx' {options}")
    return openpyxl.load_workbook(lake.folder / "out.xlsx").active, done.stderr


def test_values_keep_their_kinds(lake):
    sheet, warnings = export(
        lake,
        """SELECT 123456789012345 AS n, 1210.50 AS amount, 0.1::DOUBLE AS x, true AS paid, NULL::INT AS nothing,
                  DATE '1900-02-28' AS early, '2026-02-13 10:30:00.25'::TIMESTAMP_NTZ AS moment,
                  '10:30:00'::TIME AS clock, array(1, 2) AS items""",
    )
    assert list(sheet.values) == [
        ("n", "amount", "x", "paid", "nothing", "early", "moment", "clock", "items"),
        (
            *(123456789012345, 1210.5, 0.1, True, None),
            *(datetime(1900, 2, 28), datetime(2026, 2, 13, 10, 30, 0, 250_000), time(10, 30), "[1, 2]"),
        ),
    ]
    assert [sheet[cell].number_format for cell in ("A2", "B2", "F2")] == ["0", "0.00", "yyyy-mm-dd"]
    assert "column" not in warnings


def test_text_stays_text(lake):
    texts = ["=1+1", "+34600111222", "-2", "@SUM(A1)", "007", "1e5", "2026-02-13", "TRUE", "#N/A", ' <a> & "é😀" ']
    values = ", ".join(f"({n}, '{text}')" for n, text in enumerate(texts))
    sheet, _ = export(lake, f"SELECT note AS `=name` FROM (VALUES {values}) v(n, note) ORDER BY n")
    cells = [(cell.value, cell.data_type, cell.number_format) for cell in sheet["A"]]
    assert cells == [(text, "s", "@") for text in ["=name", *texts]]


def test_what_excel_would_change_is_written_as_text(lake):
    query = "SELECT 9007199254740993 AS id, 'inf'::DOUBLE AS x, DATE '1899-12-31' AS born"
    sheet, warnings = export(lake, query, "(SHEET 'Q1 & Q2', HEADER false)")
    assert (sheet.title, list(sheet.values)) == ("Q1 & Q2", [("9007199254740993", "inf", "1899-12-31")])
    assert_mentions(warnings, "column id", "15 digits", "column x", "column born")


def test_a_written_workbook_loads_as_it_was(lake, table_format):
    lake.sql("""CREATE TABLE sales AS FROM (VALUES
                  (1, '17001', 10.50, DATE '2026-02-13', '_x0041_' || chr(1) || chr(13) || chr(10), 1 / 3::DOUBLE),
                  (9007199254740993, '25', NULL, DATE '1850-01-01', '', 1e300::DOUBLE)) v(id, zip, amount, d, note, x);
                COPY sales TO 'out.xlsx'""")
    ingest(lake, "out.xlsx", "--using", table_format)
    assert types(lake) == ["BIGINT", "VARCHAR", "DECIMAL(18,2)", "DATE", "VARCHAR", "DOUBLE"]
    assert rows(lake) == lake.sql("SELECT * FROM sales ORDER BY id")


def test_a_full_sheet(lake):
    lake.sql("COPY (SELECT id FROM range(1048575) r(id)) TO 'out.xlsx'")
    ingest(lake, "out.xlsx")
    assert lake.sql("SELECT count(*), max(id) FROM t") == [[1_048_575, 1_048_574]]


@pytest.mark.parametrize(
    ("query", "options", "words"),
    [
        ("SELECT NULL::INT AS n FROM range(1048576)", "", ["1048576 rows", ".parquet"]),
        ("SELECT repeat('x', 32768) AS note", "", ["32767 characters", "column note, row 2"]),
        ("SELECT error('boom')::STRING AS note", "", ["boom"]),
        ("SELECT 1", "(SHEET 'a/b')", ["'a/b'"]),
        ("SELECT 1", "(DELIMITER ';')", ["delimiter", "SHEET"]),
    ],
    ids=["rows", "characters", "query", "sheet name", "option"],
)
def test_a_failed_copy_leaves_the_file_that_was_there(lake, query, options, words):
    path = put(lake, "out.xlsx", "before")
    assert_mentions(lake.fails(f"COPY ({query}) TO 'out.xlsx' {options}"), *words)
    assert path.read_text() == "before"
