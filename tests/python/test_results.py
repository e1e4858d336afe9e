"""Results as streams, as frames and in a notebook."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lochan

from .conftest import SALES, run_python

LONG = "SELECT i, repeat('x', 100) AS text FROM range(1500000) r(i)"


def test_a_small_result_can_be_read_in_every_way_in_turn(db, sales):
    result = db.sql("SELECT * FROM shop.sales ORDER BY id")
    assert (result.columns, result.types) == (["id", "region", "net"], ["BIGINT", "VARCHAR", "DOUBLE"])
    assert "north" in repr(result)
    assert result.fetchone() == (1, "north", 1.5)
    assert result.to_arrow() == pa.table(result) == result.to_reader().read_all() == SALES
    assert result.to_pandas()["net"].tolist() == result.to_polars()["net"].to_list() == SALES["net"].to_pylist()
    assert pl.DataFrame(result).height == 4
    assert duckdb.sql("SELECT sum(id) FROM result").fetchall() == [(10,)]
    assert len(result.fetchall()) == 3


def test_no_rows_still_have_columns(db, sales):
    assert sales.scan(predicate="false").to_arrow().schema == sales.schema() == SALES.schema
    assert db.sql("SHOW VIEWS").to_polars().is_empty()


def test_pandas_keeps_integers_exact(db):
    frame = db.sql(
        "SELECT v, sum(1) AS n FROM VALUES (9007199254740993), (NULL) t(v) GROUP BY v ORDER BY v"
    ).to_pandas()
    assert [str(kind) for kind in frame.dtypes] == ["Int64", "int64"]
    assert frame["v"][0] == 9007199254740993


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize(
    "query",
    [
        "FROM t ORDER BY i",
        "SELECT * FROM 'in_order.parquet'",
        "FROM 'in_order.parquet' WHERE i < 700000 UNION ALL FROM 'in_order.parquet' WHERE i >= 700000",
        LONG,
    ],
)
def test_a_long_result_keeps_its_order(db, threads, query):
    db.sql(f"CREATE VIEW t AS {LONG}; COPY ({LONG}) TO 'in_order.parquet'; SET threads = {threads}")
    assert pa.table(db.sql(query))["i"].combine_chunks() == pa.arange(0, 1_500_000)


def test_a_stream_keeps_its_version_and_settings_while_the_connection_goes_on(db, using):
    db.sql(f"CREATE TABLE t {using} AS {LONG}; SET TIME ZONE 'Asia/Tokyo'")
    first = db.sql("SELECT *, hour(to_timestamp(i * 0)) AS hour FROM t").to_reader()
    count = first.read_next_batch().num_rows
    db.sql("SET TIME ZONE 'UTC'; DELETE FROM t; DROP TABLE t")
    rest = first.read_all()
    assert count + rest.num_rows == 1_500_000
    assert pc.unique(rest["hour"]).to_pylist() == [9]


def test_a_long_stream_is_read_once_and_says_so(db):
    result = db.sql(LONG)
    assert "first 20 rows" in repr(result)
    assert sum(batch.num_rows for batch in result.to_reader()) == 1_500_000
    with pytest.raises(lochan.LimitError, match="only once"):
        result.to_arrow()
    with pytest.raises(OSError, match="only once"):
        pa.table(result)
    assert "only once" in repr(result)
    kept = db.sql(LONG)
    assert kept.to_arrow().num_rows == kept.to_polars().height == 1_500_000


def test_a_late_failure_is_never_taken_for_the_end(db):
    query = "SELECT CASE WHEN i < 3000000 THEN i ELSE CAST('x' || i AS BIGINT) END FROM range(4000000) r(i)"
    db.sql("SET threads = 1")
    result = db.sql(query)
    for _ in range(2):
        with pytest.raises(lochan.DataError, match="x3000000"):
            result.to_arrow()
    with pytest.raises(OSError, match="x3000000"):
        pa.table(db.sql(query))
    with pytest.raises(lochan.DataError, match="x3000000"):
        db.write("t", db.sql(query))
    assert db.sql("SHOW TABLES").fetchall() == []


def test_threads_that_share_a_result_share_its_rows(db):
    result = db.sql("FROM range(300000)")
    with ThreadPoolExecutor() as pool:
        parts = [pool.submit(result.fetchall) for _ in range(3)]
    assert sorted(n for part in parts for (n,) in part.result()) == list(range(300_000))


def test_memory_does_not_grow_with_a_stream_in_either_direction(tmp_path):
    code = """
        import lochan, pyarrow as pa
        db = lochan.connect()
        db.sql("SET threads = 2")
        rows = db.sql("SELECT i, repeat('x', 1000) || i % 2 AS text FROM range(2000000) r(i)").to_reader()
        db.write("t", pa.RecordBatchReader.from_batches(rows.schema, iter(rows)))
        assert sum(batch.num_rows for batch in db.table("t").scan().to_reader()) == 2_000_000
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024)
    """
    assert int(run_python(code, tmp_path)) < 900  # Megabytes, of 2,000 that went by.


def test_abandoned_and_outliving_streams_end_quietly(tmp_path):
    code = """
        import lochan, pyarrow as pa
        db = lochan.connect()
        endless = [db.sql("FROM range(1000000000000)") for _ in range(3)]
        reader = endless.pop().to_reader()
        endless.pop().close()
        table = db.sql("SELECT 'kept' AS v").to_arrow()
        orphan = lochan.connect().sql("FROM range(3000000)")
        print(reader.read_next_batch().num_rows > 0, orphan.to_arrow().num_rows)
        db.close()
        print(table["v"][0])
    """
    assert run_python(code, tmp_path) == "True 3000000\nkept"


def test_other_statements_give_rows_or_words(db, sales):
    assert db.sql("SHOW TABLES IN shop").to_arrow()["name"].to_pylist() == ["sales"]
    assert db.sql("OPTIMIZE shop.sales").to_pandas()["files_after"].tolist() == [1]
    assert "\n" in repr(db.sql("EXPLAIN SELECT * FROM shop.sales WHERE region = ?", ["it's"]))
    result = db.sql("SELECT 1; DELETE FROM shop.sales WHERE id < 3;; -- done")
    assert (repr(result), result.rowcount, result.columns) == ("deleted 2 rows from shop.sales", 2, [])
    assert result._repr_html_() is None
    assert repr(db.sql("")) == "done"


def test_a_result_shows_as_a_table(db):
    result = db.sql('SELECT * FROM VALUES (1, ?, ?), (100, NULL, NULL) t(n, "<b>", day)', ["<i>\x1b日", dt.date.max])
    assert repr(result).split("\n") == [
        "  n | <b>       | day",
        "----+-----------+-----------",
        "  1 | <i>\\x1b日 | 9999-12-31",
        "100 | NULL      | NULL",
        "(2 rows)",
    ]
    page = result._repr_html_()
    assert (page.count("<tr>"), page.count("&lt;"), page.count("<b>"), page.count("<i>")) == (4, 2, 0, 0)
    assert db.sql("FROM range(1000000000000)")._repr_html_().count("<td") == 20
