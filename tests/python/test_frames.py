"""Data frames by name, and `write`."""

import datetime as dt

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable
from pyiceberg.catalog.sql import SqlCatalog

import lochan

from .conftest import SALES, rows

SOURCES = {
    "table": lambda db: SALES,
    "batch": lambda db: SALES.to_batches()[0],
    "reader": lambda db: SALES.to_reader(max_chunksize=1),
    "pandas": lambda db: SALES.to_pandas(),
    "polars": lambda db: pl.DataFrame(SALES),
    "duckdb": lambda db: duckdb.connect().from_arrow(SALES),
    "result": lambda db: db.sql("FROM SALES"),
}
ROWS = [tuple(row.values()) for row in SALES.to_pylist()]


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_any_stream_is_queried_by_its_variable_and_written(db, make):
    frame = make(db)  # noqa: F841
    assert db.sql("SELECT sum(a.id), count(b.region) FROM frame a JOIN frame b USING (id)").fetchone() == (10, 3)
    assert db.write("t", make(db)).rowcount == 4
    assert db.table("t").to_arrow() == SALES


def test_a_write_that_breaks_a_contract_commits_nothing(db, lake):
    db.write("t", SALES)
    draft = db.sql("SELECT contract FROM (SHOW CONTRACT t)").fetchone()[0]
    (lake.folder / "c.yaml").write_text(draft.replace("physicalType: BIGINT", "unique: true"))
    db.sql("ALTER TABLE t SET CONTRACT 'c.yaml'")
    with pytest.raises(lochan.IntegrityError, match="id: unique, in 4 rows"):
        db.write("t", SALES, mode="append")
    assert db.table("t").to_arrow() == SALES


def test_a_table_goes_before_a_variable_but_not_before_a_registered_name(db):
    t = pa.table({"v": ["variable"]})  # noqa: F841
    assert db.sql("FROM t").fetchone() == ("variable",)
    db.sql("CREATE TABLE t AS SELECT replace(v, 'variable', 'table') AS v FROM t; CREATE VIEW stored AS FROM t")
    assert db.sql("FROM t").fetchone() == ("table",)
    db.register("T", pa.table({"v": ["registered"]}))
    assert db.sql("FROM t, default.t, stored").fetchone() == ("registered", "table", "table")
    assert db.table("t").scan().fetchone() == ("table",)
    db.unregister("t")
    assert db.sql("FROM t").fetchone() == ("table",)


def test_variables_reach_no_further_than_the_statement(db, lake):
    frame = SALES  # noqa: F841
    with pytest.raises(lochan.ProgrammingError, match="stored view cannot read"):
        db.sql("CREATE VIEW v AS FROM frame")
    with pytest.raises(lochan.ProgrammingError, match="view"):
        db.sql("DELETE FROM frame")
    with pytest.raises(lochan.NotFoundError):
        db.sql("FROM default.frame")
    db.sql("CREATE TABLE frame AS SELECT 1 AS id; CREATE VIEW v AS FROM frame; DROP TABLE frame")
    with pytest.raises(lochan.NotFoundError):
        db.sql("FROM v")
    with lochan.connect(lake.path, variables=False) as blind, pytest.raises(lochan.NotFoundError):
        blind.sql("FROM frame")


def test_a_frame_is_merged_from_by_name(db, sales):
    changes = pd.DataFrame({"id": [4, 5], "region": ["east", "west"], "net": [0.5, 5.5]})  # noqa: F841
    merged = db.sql(
        "MERGE INTO shop.sales s USING changes c ON s.id = c.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    assert merged.rowcount == 2
    assert rows(sales)[3:] == [(4, "east", 0.5), (5, "west", 5.5)]


def test_tables_of_this_connection_and_another_are_frames_too(db, lake, sales):
    before = db.table("shop.sales", version=sales.version())  # noqa: F841
    sales.delete("id = 1")
    with lochan.connect(lake.path) as other:
        theirs = other.table("shop.sales")
        assert db.sql("SELECT id FROM before EXCEPT SELECT id FROM theirs").fetchall() == [(1,)]
        assert db.write("shop.sales", theirs, mode="append").rowcount == 3
    assert db.write("shop.sales", sales, mode="append").rowcount == 6


def test_a_variable_is_the_one_that_python_would_find(db):
    SALES, sales = pa.table({"n": [1]}), pa.table({"n": [2]})  # noqa: F841, N806
    assert db.sql("SELECT /* sales */ a.n, b.n FROM SALES a, sales b").fetchone() == (1, 2)
    assert [db.sql("FROM SALES").fetchone() for _ in "x"] == [(1,)]


def test_a_reader_is_never_taken_for_an_empty_one(db):
    batch = pa.record_batch({"text": ["x" * 1000] * 10_000})
    reader = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 10)  # noqa: F841
    assert db.sql("SELECT count(text) FROM reader").fetchone() == (100_000,)
    with pytest.raises(lochan.DatabaseError, match="read this reader already"):
        db.sql("SELECT count(text) FROM reader")
    again = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 10)  # noqa: F841
    with pytest.raises(lochan.LimitError, match="only once"):
        db.sql("SELECT count(text) FROM again; SELECT count(text) FROM again")


class Bare:
    """A stream that Lochan knows only by the C interface."""

    def __init__(self, reader):
        self.reader = reader

    def __arrow_c_stream__(self, requested_schema=None):
        return self.reader.__arrow_c_stream__()


@pytest.mark.parametrize(
    ("wrap", "batch"),
    [
        (lambda reader: reader, {"a": [1.5]}),
        (lambda reader: reader, {"b": [1]}),
        (Bare, {"a": [None] * 3}),
        (Bare, {"a": [[1]]}),
        (Bare, {"a": [1], "b": [2]}),
        (Bare, {"a": pa.array(["x"]).dictionary_encode()}),
    ],
)
def test_a_batch_that_belies_its_schema_is_refused(db, wrap, batch):
    first = pa.record_batch({"a": [1]})
    with pytest.raises(lochan.DatabaseError, match="a batch"):
        db.write("t", wrap(pa.RecordBatchReader.from_batches(first.schema, [first, pa.record_batch(batch)])))
    assert db.sql("SHOW TABLES").fetchall() == []


@pytest.mark.parametrize("pieces", [[b"a", b"\xff\xfe", b"z"], [b"a\xc3", b"\xa9z"]])
@pytest.mark.parametrize(("raw", "text"), [(pa.binary(), pa.string()), (pa.binary_view(), pa.string_view())])
def test_text_that_is_not_utf8_is_never_stored(db, pieces, raw, text):
    with pytest.raises(lochan.DataError, match="column v"):
        db.write("t", pa.table({"v": pa.array(pieces, raw).view(text)}))


@pytest.mark.parametrize(
    ("shape", "columns"),
    [
        (lambda frame: frame[frame.id > 1], ["id", "net"]),
        (lambda frame: frame.set_index("id"), ["id", "net"]),
        (lambda frame: frame.set_index("id", drop=False), ["id", "net"]),
        (lambda frame: frame.set_index(pd.date_range("2026-02-01", periods=4)), ["index", "id", "net"]),
        (lambda frame: frame.set_axis([0, 1], axis=1).groupby(0).sum(), ["0", "1"]),
        (lambda frame: frame.assign(band=pd.cut(frame.net, 2)), ["id", "net", "band"]),
    ],
)
def test_a_pandas_index_is_written_if_it_holds_data(db, shape, columns):
    db.write("t", shape(SALES.to_pandas()[["id", "net"]]))
    assert db.table("t").schema().names == columns


def test_a_folder_is_not_passed_over_or_taken_over_in_silence(db, lake):
    db.write("./trips", SALES)
    for use in (lambda: db.write("trips", SALES, mode="append"), lambda: db.table("trips")):
        with pytest.raises(lochan.ProgrammingError, match="for that folder"):
            use()
    (lake.folder / "full").mkdir()
    (lake.folder / "full/mine.txt").write_text("mine")
    with pytest.warns(lochan.Warning, match="VACUUM would delete"):
        db.write("./full", SALES)


@pytest.mark.parametrize(
    ("then", "words"), [(lambda db: 1 / 0, "division by zero"), (lambda db: db.sql("SELECT 1"), "second connection")]
)
def test_a_generator_that_fails_or_calls_back_writes_nothing(db, sales, then, words):
    def batches():
        yield from SALES.to_batches()
        then(db)

    with pytest.raises(lochan.StorageError, match=words):
        db.write("shop.sales", pa.RecordBatchReader.from_batches(SALES.schema, batches()), mode="overwrite")
    assert rows(sales) == ROWS


def test_a_write_that_loses_a_race_runs_again_on_the_same_rows(db, lake, sales):
    def batches():
        yield from SALES.slice(0, 2).to_batches()
        lake.sql("DELETE FROM shop.sales WHERE id = 1")

    db.write("shop.sales", pa.RecordBatchReader.from_batches(SALES.schema, batches()), mode="overwrite")
    assert rows(sales) == ROWS[:2]


def test_modes(db, sales, table_format):
    with pytest.raises(lochan.AlreadyExistsError, match="mode='append'"):
        db.write("shop.sales", SALES)
    db.write("shop.sales", SALES, mode="ignore")
    db.write("shop.sales", pa.table({"NET": [9.5], "id": [9]}), mode="append", using=table_format.upper())
    assert rows(sales) == [*ROWS, (9, None, 9.5)]
    db.write("shop.sales", SALES.slice(0, 1), mode="overwrite", predicate="region = ?", params=["north"])
    assert [row[0] for row in rows(sales)] == [1, 2, 4, 9]
    with pytest.raises(lochan.DatabaseError, match="does not meet"):
        db.write("shop.sales", SALES, mode="overwrite", predicate="id = 1")
    db.write("shop.sales", SALES.slice(3), mode="overwrite")
    assert rows(sales) == ROWS[3:]
    db.write("shop.sales", SALES.slice(0, 0), mode="overwrite")
    assert rows(sales) == []


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_new_columns_need_schema_mode(db, sales, mode):
    wider = pa.table({"id": [5], "coupon": ["SPRING"]})
    with pytest.raises(lochan.NotFoundError, match="schema_mode='merge'"):
        db.write("shop.sales", wider, mode=mode)
    db.write("shop.sales", wider, mode=mode, schema_mode="merge")
    assert rows(sales)[-1] == (5, None, None, "SPRING")
    assert len(rows(sales)) == (5 if mode == "append" else 1)


def test_overwriting_the_columns_keeps_the_layout_and_the_history(db, table_format):
    db.write("t", SALES.slice(0, 3), using=table_format, partition_by="region", properties={"team": "it's", "on": True})
    first = db.table("t").version()
    db.write(
        "t",
        pa.table({"id": [7], "region": ["east"], "net": [0.5], "more": [1]}),
        mode="overwrite",
        schema_mode="overwrite",
    )
    assert db.table("t").scan().fetchall() == [(7, "east", 0.5, 1)]
    [(partitioning, properties)] = db.sql("SELECT partitionColumns, properties FROM (DESCRIBE DETAIL t)")
    assert (partitioning, properties["team"], properties["on"]) == (["region"], "it's", "true")
    assert rows(db.table("t", version=first)) == ROWS[:3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "upsert"}, "not a mode"),
        ({"mode": "append", "schema_mode": "add"}, "not a schema_mode"),
        ({"mode": "append", "schema_mode": "overwrite"}, "needs mode='overwrite'"),
        ({"mode": "append", "predicate": "true"}, "needs mode='overwrite'"),
        ({"mode": "append", "using": "delta"}, "in iceberg format"),
        ({"mode": "append", "using": "delta; DROP TABLE t"}, "not a table format"),
        ({"mode": "append", "partition_by": ["id"]}, "is partitioned by"),
        ({"mode": "append", "data": {"id": [1]}}, "lacks the Arrow stream interface"),
        ({"mode": "append", "data": pa.chunked_array([[1]])}, "no columns"),
        ({"mode": "append", "data": pa.table([[1], [2]], names=["id", "ID"])}, "two columns named"),
        ({"mode": "append", "data": pd.DataFrame({"id": [1, "a"]})}, "cannot be turned into Arrow"),
        ({"mode": "append", "data": pa.table({"id": pa.array([1], pa.decimal256(50, 0))})}, "column id has"),
        ({"mode": "append", "data": pa.table({"id": ["one"]})}, "cannot hold 'one'"),
    ],
)
def test_a_bad_write_says_why_and_changes_nothing(db, options, words):
    db.write("t", SALES, partition_by=["region"])
    with pytest.raises(lochan.Error, match=words):
        db.write("t", **{"data": SALES, **options})
    assert len(db.table("t").history()) == 1


def test_other_engines_read_what_was_written(db, lake):
    visits = SALES.append_column("seen at", pa.array([dt.datetime(2026, 2, day) for day in (1, 1, 2, 3)]))
    layout = ["days(seen at)", "bucket(4, id)"]
    db.write("web.visits", visits, partition_by=layout)
    db.write("web.visits", visits, partition_by=layout, mode="overwrite")
    theirs = SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db").load_table("web.visits")
    assert [str(field.transform) for field in theirs.spec().fields] == ["day", "bucket[4]"]
    assert theirs.scan().to_arrow().sort_by("id").to_pylist() == visits.to_pylist()
    db.write(lake.folder / "it's `odd`", SALES, partition_by=["region"])
    db.write("./it's `odd`/", SALES, mode="append")
    assert DeltaTable(lake.folder / "it's `odd`").to_pyarrow_table(engine="datafusion").num_rows == 8


def test_writes_join_a_transaction(db, lake):
    db.sql("BEGIN")
    db.write("a", SALES)
    db.write("a", SALES, mode="append")
    db.write("b", SALES)
    assert lake.sql("SHOW TABLES") == []
    db.commit()
    assert lake.value("SELECT count(*) FROM a, b") == 32


def test_a_pandas_frame_is_stored_as_its_user_sees_it(db, table_format):
    moments = pd.to_datetime(["2026-02-01 09:30:00.000001", None]).as_unit("ns")
    frame = pd.DataFrame(
        {"at": moments, "zoned": moments.tz_localize("Asia/Tokyo"), "kind": pd.Categorical(["a", "b"])}
    )
    db.write("t", frame.iloc[[1, 0, 0]], using=table_format)
    assert db.table("t").schema().types == [pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.string()]
    assert db.sql("SELECT max(zoned), max(kind) FROM t").fetchone() == (frame["zoned"][0], "b")
    for column in ("at", "zoned"):
        with pytest.raises(lochan.DataError, match=column):
            db.write("t", frame.assign(**{column: frame[column] + pd.Timedelta(1)}), mode="append")


def test_one_large_batch_is_shared_among_threads_in_order(db):
    numbers = pa.table({"i": pa.arange(0, 1_000_000)})
    assert db.sql("FROM numbers").to_arrow() == numbers
    assert db.sql("SELECT count(*) FROM numbers").fetchone() == (1_000_000,)
