"""Values on their way in as parameters, and out as rows."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lochan

UTC = dt.timezone.utc
HOSTILE = ["'; DROP TABLE t; --", "\\'", "a\0b", "?", ":x", '`"', "$$", "/*", "", "日本\n🙂", "1"]
VALUES = [
    *HOSTILE,
    *(None, True, False, 0, -5, 2**31, -(2**63), 2**64, 10**37, 0.1, -0.0, 1e308, 5e-324, math.inf),
    *(Decimal("1.50"), Decimal("-0.001"), Decimal("0." + "1" * 38), b"", b"\0\xff'", uuid.UUID(int=7)),
    *(dt.date(1, 1, 1), dt.date(9999, 12, 31), dt.time(23, 59, 59, 999999), dt.datetime(1969, 12, 31, 1, 2, 3, 4)),
    *(dt.datetime(2026, 2, 1, 9, tzinfo=UTC), dt.timedelta(days=-3, microseconds=5)),
    *([], [1, None], [["a"], []], {"it's": 1, "b": {"c": [2.5]}}, {1: "a"}, {}),
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_value_comes_back_as_it_went(db, value):
    assert repr(db.sql("SELECT ?", [value]).fetchone()) == repr((value,))
    assert db.sql("SELECT :v, :v", {"v": value, "unused": 1}).fetchone() == (value, value)


def test_other_libraries_values_are_pythons(db):
    given = [np.int8(1), np.float32(0.5), np.bool_(True), np.datetime64("2026-02-01T01:02:03", "ns"), np.arange(2)]
    given += [pd.NA, pd.NaT, pd.Timestamp("2026-02-01 09:00+01:00"), pa.scalar(3), (1, 2)]
    expected = (1, 0.5, True, dt.datetime(2026, 2, 1, 1, 2, 3), [0, 1], None, None)
    expected += (dt.datetime(2026, 2, 1, 8, tzinfo=UTC), 3, [1, 2])
    assert db.sql(f"SELECT {', '.join('?' * len(given))}", given).fetchone() == expected
    assert math.isnan(db.sql("SELECT ?", [math.nan]).fetchone()[0])


def test_text_stays_text_wherever_it_is_bound(db, using):
    generator = random.Random(9)
    texts = HOSTILE + ["".join(generator.choices("'\"`\\;-/*?:$ \n()E", k=8)) for _ in range(40)]
    db.sql(f"CREATE TABLE t (id INT, text STRING) {using}")
    db.executemany("INSERT INTO t VALUES (?, ?)", enumerate(texts))
    for place, text in enumerate(texts):
        assert db.sql("SELECT text FROM t WHERE text = ? AND id = ?", [text, place]).fetchall() == [(text,)]
    for text in HOSTILE:
        db.sql("CREATE OR REPLACE VIEW v AS SELECT ? AS text, ? AS day", [text, dt.date(2026, 2, 1)])
        assert db.sql("FROM v").fetchall() == [(text, dt.date(2026, 2, 1))]


@pytest.mark.parametrize(
    ("query", "params", "expected"),
    [
        ("SELECT 5 -?, 5-?, ?::STRING", [-1, -2, -3], (6, 7, "-3")),
        ("SELECT '?', ? -- ?", [1], ("?", 1)),
        ("SELECT 1; SELECT ?; SELECT ?", [1, 2], (2,)),
        ("SELECT count(*) FROM (FROM range(9) LIMIT ? OFFSET ?)", [5, 6], (3,)),
        ("SELECT 2 IN ?, 2 NOT IN ?, 2 IN ?, 2 NOT IN ?, 2 IN (?, ?)", [[1, 2], [2], [], [], 1, 2], (1, 0, 0, 1, 1)),
        ("SELECT DATE ? + INTERVAL ? DAY", ["2026-02-01", 2], (dt.datetime(2026, 2, 3),)),
        ("SELECT DATE '2026-02-01' = ?, ?[2], [7, 8][?]", ["2026-02-01", [5, 6], 1], (True, 6, 7)),
        ("SELECT * FROM VALUES (?, ?)", [None, "a"], (None, "a")),
        ("SELECT date_format(?, ?), substr(?, ?)", [dt.date(2026, 2, 1), "MMM", "abc", 2], ("Feb", "bc")),
        ("SELECT 2 IN ?, 2 IN ?, 2 IN ?", [range(3), pd.Series([1]), pa.array([2])], (True, False, True)),
        ("SELECT substring('abc' FROM ?), 1 IS DISTINCT FROM ?", np.array([2, 1]), ("bc", False)),
        ("SELECT nvl(?, ?), typeof(?)", [None, 2, 2.0], (2, "DOUBLE")),
    ],
)
def test_a_placeholder_stands_wherever_a_value_can(db, query, params, expected):
    assert db.sql(query, params).fetchone() == expected


@pytest.mark.parametrize("value", [2, dt.date(2026, 1, 2), "2", Decimal("2.0"), dt.datetime(2026, 1, 2, tzinfo=UTC)])
def test_bound_values_skip_files(db, value):
    db.sql("CREATE TABLE t (v " + db.sql("SELECT typeof(?)", [value]).fetchone()[0] + ")")
    for one in (value, None):
        db.sql("INSERT INTO t VALUES (?)", [one])
    db.sql("INSERT INTO t VALUES (NULL)")
    files = [file for (file,) in db.sql("SELECT _file FROM t WHERE v IS NULL")]
    for file in files:
        open(file.removeprefix("file://"), "wb").close()  # noqa: PTH123
    assert db.sql("SELECT v FROM t WHERE v IN ?", [[value]]).fetchall() == [(value,)]
    assert db.sql("SELECT v FROM t WHERE v >= ?", [value]).fetchall() == [(value,)]


@pytest.mark.parametrize(
    ("query", "params", "kind", "words"),
    [
        ("INSERT INTO t VALUES (?); INSERT INTO t VALUES (?)", [1], lochan.ProgrammingError, "2 placeholders"),
        ("INSERT INTO t VALUES (?)", [1, 2], lochan.ProgrammingError, "2 values"),
        ("INSERT INTO t VALUES (?)", None, lochan.ProgrammingError, "no value"),
        ("INSERT INTO t VALUES (:a)", {"b": 1}, lochan.ProgrammingError, ":a has no value"),
        ("INSERT INTO t VALUES (?)", "1", lochan.ProgrammingError, "in a list"),
        ("INSERT INTO t VALUES (?)", [object()], lochan.ProgrammingError, "cannot be a parameter"),
        ("INSERT INTO t VALUES (?)", [10**38], lochan.DataError, "38 digits"),
        ("INSERT INTO t VALUES (?)", [Decimal("NaN")], lochan.DataError, "finite"),
        ("INSERT INTO t VALUES (?)", ["\ud800"], lochan.DataError, "UTF-8"),
        ("SELECT * FROM ?", ["t"], lochan.SqlSyntaxError, "cannot name a table"),
        ("SELECT * FROM t JOIN :f ON true", {"f": "a.csv"}, lochan.SqlSyntaxError, "cannot name a table"),
        ("SELECT 1 AS ?", ["a"], lochan.SqlSyntaxError, "cannot be a name"),
        ("INSERT INTO ? VALUES (1)", ["t"], lochan.SqlSyntaxError, "name"),
        ("ALTER TABLE t SET TBLPROPERTIES (a = ?)", [[1]], lochan.SqlSyntaxError, "expected"),
        ("COMMENT ON TABLE t IS ?", [b"\xff"], lochan.SqlSyntaxError, "expected"),
        ("SELECT '\ud800'", None, lochan.SqlSyntaxError, "UTF-8"),
    ],
)
def test_bad_parameters_are_refused_before_anything_runs(db, query, params, kind, words):
    db.sql("CREATE TABLE t (id INT)")
    with pytest.raises(kind, match=words):
        db.sql(query, params)
    assert db.sql("FROM t").fetchall() == []


def test_a_list_that_holds_itself_is_refused(db):
    loop = []
    loop.append(loop)
    with pytest.raises(lochan.LimitError):
        db.sql("SELECT ?", [loop])


@pytest.mark.parametrize(
    ("expression", "value", "arrow_type"),
    [
        ("sum(1)", 1, pa.decimal128(38, 0)),
        ("255::UTINYINT", 255, pa.uint8()),
        ("0.5::FLOAT", 0.5, pa.float32()),
        ("parse_json('{\"a\": [1]}')", '{"a":[1]}', pa.string()),
        ("[{v: parse_json('1')}]", [{"v": "1"}], None),
        ("'1969-12-31 23:59:59.9999999Z'::TIMESTAMPTZ_NS", dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), None),
        ("[NULL::TIMESTAMPTZ_NS]", [None], pa.list_(pa.timestamp("ns", "UTC"))),
        ("'2026-02-01'::TIMESTAMP_S", dt.datetime(2026, 2, 1), pa.timestamp("s")),
        ("'2026-02-01 00:00:00.001'::TIMESTAMP_MS", dt.datetime(2026, 2, 1, 0, 0, 0, 1000), None),
        ("'01:00:00+02'::TIMETZ", "01:00:00+02", pa.string()),
        ("'a'::ENUM('a', 'b')", "a", pa.string()),
        ("[1, 2]::INT[2]", [1, 2], pa.list_(pa.int32())),
        ("(1, 'a')", {"col1": 1, "col2": "a"}, None),
        ("MAP {[1]: 2}", [([1], 2)], None),
        ("union_value(n := 2)", "2", pa.string()),
        ("ST_GeomFromText('POINT (0 0)')", b"\1\1" + bytes(19), pa.binary()),
        ("NULL::VOID", None, None),
    ],
)
def test_every_type_of_a_query_comes_out(db, expression, value, arrow_type):
    result = db.sql(f"SELECT {expression} AS v")
    assert repr(result.fetchall()) == repr([(value,)])
    table = result.to_arrow()
    table.validate(full=True)
    assert arrow_type in (None, table["v"].type)


def test_a_date_that_python_lacks_is_an_error_not_an_end(db):
    result = db.sql("SELECT DATE '12026-01-01' AS far")
    for _ in range(2):
        with pytest.raises(lochan.DataError, match="column far"):
            result.fetchall()
