"""Loads of ORC and Avro files."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from data_files import write
from loading import assert_mentions, ingest, load, put, rows, types

each_kind = pytest.mark.parametrize("kind", ["orc", "avro"])


@each_kind
def test_columns_keep_their_types(lake, kind, table_format):
    columns = {
        "id": pa.array([1, 2], pa.int32()),
        "zip": ["17001", None],
        "day": [date(2026, 2, 13), date(1969, 12, 31)],
        "x": [0.5, None],
        "stops": [[{"at": [1, None]}, None], []],
    }
    write(lake.folder / f"f.{kind}", columns)
    ingest(lake, f"f.{kind}", "--using", table_format)
    assert types(lake)[:4] == ["INTEGER", "VARCHAR", "DATE", "DOUBLE"]
    assert rows(lake) == [
        [1, "17001", "2026-02-13", Decimal("0.5"), [{"at": [1, None]}, None]],
        [2, None, "1969-12-31", None, []],
    ]
    assert "already loaded" in ingest(lake, f"f.{kind}")


def test_the_types_that_only_orc_has_here(lake, table_format):
    moment = datetime(2026, 2, 13, 10, 30, 0, 250)
    columns = {
        "amount": pa.array([Decimal("-1210.50")], pa.decimal128(20, 2)),
        "paid": [True],
        "tags": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())),
        "clock": [moment],
        "instant": [moment.replace(tzinfo=UTC)],
    }
    write(lake.folder / "f.orc", columns)
    ingest(lake, "f.orc", "--using", table_format)
    assert lake.sql("SELECT amount, paid, tags, clock::STRING, instant = '2026-02-13 10:30:00.00025Z' FROM t") == [
        [Decimal("-1210.50"), True, [["k", 1]], "2026-02-13 10:30:00.00025", True]
    ]


def test_files_of_all_kinds_meet_by_name(lake):
    write(lake.folder / "in/a.orc", {"id": pa.array([1], pa.int32()), "s": [{"x": 1}]})
    write(lake.folder / "in/b.orc", {"s": [{"y": "z"}], "ID": [2**40]})
    write(lake.folder / "in/c.avro", {"Id": [3]}, codec="deflate")
    write(lake.folder / "in/d.avro", {"Id": [4]})
    write(lake.folder / "in/e.parquet", {"id": [5]})
    assert "5 files" in ingest(lake, "in")
    assert lake.sql("SELECT id, s.x, s.y FROM t ORDER BY id") == [
        [1, 1, None],
        *([n, None, None] for n in (3, 4, 5)),
        [2**40, None, "z"],
    ]


@each_kind
def test_the_content_shows_the_format(lake, kind):
    content = write(lake.folder / f"f.{kind}", {"id": [1]}).read_bytes()
    ingest(lake, "-", stdin=content)
    load(lake, content, name="it's part[0]")
    load(lake, gzip.compress(content), name=f"f.{kind}.gz")
    put(lake, "in/part-0", content)
    lake.sql(f"COPY INTO t FROM 'in' FILEFORMAT = {kind.upper()}")
    assert rows(lake) == [[1]] * 4


def test_a_header_may_start_as_an_orc_file_does(lake):
    ingest(lake, "-", stdin="ORCID,n\na,1\n")
    assert rows(lake) == [["a", 1]]


@each_kind
def test_a_file_of_many_parts(lake, kind):
    parts = {"stripe_size": 1 << 16} if kind == "orc" else {"codec": "deflate"}
    write(lake.folder / f"f.{kind}", {"id": range(50_000), "text": [f"{i:x}" for i in range(50_000)]}, **parts)
    ingest(lake, f"f.{kind}")
    assert lake.sql("SELECT count(*), count(DISTINCT text), max(id) FROM t") == [[50_000, 50_000, 49_999]]


@each_kind
@pytest.mark.parametrize(
    ("columns", "kept_bytes", "words"),
    [
        ({"n": [1.0, 2.5]}, None, ["row 2", "2.5", "column n"]),
        ({"m": [1]}, None, ["--merge-schema"]),
        ({"n": [1]}, -9, []),
    ],
    ids=["rounded", "unknown column", "cut short"],
)
def test_a_bad_file_loads_nothing(lake, kind, columns, kept_bytes, words):
    lake.sql("CREATE TABLE t (n INT)")
    content = write(lake.folder / f"f.{kind}", columns).read_bytes()[:kept_bytes]
    assert_mentions(load(lake, content, name=f"f.{kind}", status=1), f"f.{kind}", *words)
    assert rows(lake) == []
