"""Arrow Flight SQL, through ADBC's driver."""

import contextlib
import datetime
import threading
import time
from decimal import Decimal

import pyarrow as pa
import pytest
from adbc_driver_manager import Error

from conftest import ENDLESS_QUERY
from serving import Server, token_of


def serve(lake, *flags):
    return Server(lake, "--flight", "127.0.0.1:0", *flags)


def running(server):
    metrics = server.admin.session.get(server.url.replace("/iceberg", "/metrics")).text
    return int(metrics.split()[-1])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_values_keep_their_types(lake):
    with serve(lake).flight() as cursor:
        cursor.execute("SELECT 1.50 AS a, DATE '2026-01-02' AS b, [1, NULL] AS c, {'x': 'é'} AS d, NULL::INT AS e")
        assert cursor.fetchall() == [(Decimal("1.50"), datetime.date(2026, 1, 2), [1, None], {"x": "é"}, None)]
        assert cursor.execute("FROM range(1000000)").fetch_arrow_table().num_rows == 1_000_000
        assert cursor.execute("SELECT 1 AS n WHERE false").fetch_arrow_table().schema.names == ["n"]


def test_updates_and_prepared_statements(lake, using):
    with serve(lake).flight() as cursor:
        cursor.execute(f"CREATE TABLE t (id BIGINT, note STRING) {using}")
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "it's"), (2, None), (3, "c")])
        assert cursor.rowcount == 3
        cursor.execute("DELETE FROM t WHERE id = ?", (3,))
        for key, note in ((1, "it's"), (2, None)):
            assert cursor.execute("SELECT note FROM t WHERE id = ?", (key,)).fetchall() == [(note,)]
        assert cursor.adbc_execute_schema("SELECT id FROM t").types == [pa.int64()]
    assert lake.sql("FROM t ORDER BY id") == [[1, "it's"], [2, None]]


def test_an_error_says_what_is_wrong_and_the_connection_goes_on(lake):
    with serve(lake).flight() as cursor:
        for statement, cause in (("SELEC 1", "SELEC"), ("FROM none", "does not exist"), ("SELECT 'a'::INT", "'a'")):
            with pytest.raises(Error, match=cause):
                cursor.execute(statement).fetchall()
        assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_each_user_browses_and_reads_only_what_was_granted(lake):
    lake.sql("""CREATE USER rex; CREATE SCHEMA hr; CREATE SCHEMA other; CREATE TABLE hr.hidden (id INT);
                CREATE TABLE hr.t AS SELECT 1 AS id, 'secret' AS tax; GRANT SELECT ON TABLE hr.t TO USER rex;
                CREATE FUNCTION hr.hide(v STRING) RETURN '***'; ALTER TABLE hr.t ALTER COLUMN tax SET MASK hr.hide""")
    server = serve(lake)
    with server.flight(username="rex", password=token_of(lake, "rex")) as rex, server.flight() as admin:
        for _ in range(2):
            assert admin.execute("SELECT tax FROM hr.t").fetchall() == [("secret",)]
            assert rex.execute("SELECT tax FROM hr.t").fetchall() == [("***",)]
        [catalog] = rex.connection.adbc_get_objects().read_all().to_pylist()
        tables = {one["db_schema_name"]: one["db_schema_tables"] for one in catalog["catalog_db_schemas"]}
        assert "other" not in tables
        assert [(table["table_name"], len(table["table_columns"])) for table in tables["hr"]] == [("t", 2)]
        assert rex.connection.adbc_get_table_schema("t", db_schema_filter="hr").names == ["id", "tax"]
        assert rex.connection.adbc_get_info()["vendor_name"] == "Lochan"
        for statement in ("DELETE FROM hr.t", "FROM read_text('lake/catalog.db')", "CREATE USER more"):
            with pytest.raises(Error, match="denied"):
                rex.execute(statement).fetchall()
        lake.sql("REVOKE SELECT ON TABLE hr.t FROM USER rex")
        with pytest.raises(Error, match="does not exist"):
            rex.execute("SELECT tax FROM hr.t").fetchall()
    server.stop()
    assert lake.value("SELECT count(*) FROM system.audit WHERE source = 'flight' AND NOT allowed") >= 4


@pytest.mark.parametrize(
    "options",
    [
        {"adbc.flight.sql.rpc.call_header.other": "none"},
        {"adbc.flight.sql.authorization_header": "Bearer guess"},
        {"username": "lake_owner", "password": "guess"},
    ],
)
def test_nothing_runs_without_a_token(lake, options):
    with pytest.raises(Error, match="UNAUTHENTICATED"), serve(lake).flight(**options) as cursor:
        cursor.execute("SELECT 1")


def test_a_query_is_cancelled_and_frees_its_place(lake):
    server = serve(lake, "--max-queries", "1")
    with server.flight() as cursor, server.flight() as other:
        failures = []

        def run():
            try:
                cursor.execute(ENDLESS_QUERY).fetchall()
            except Error as error:
                failures.append(error)

        thread = threading.Thread(target=run)
        thread.start()
        wait_until(lambda: running(server) == 1)
        time.sleep(0.5)
        with pytest.raises(Error, match="--max-queries"):
            other.execute("SELECT 1").fetchall()
        cursor.adbc_cancel()
        thread.join()
        assert failures
        wait_until(lambda: running(server) == 0)
        assert other.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("flags", "query", "cause"),
    [
        (["--query-timeout", "1 second"], ENDLESS_QUERY, "--query-timeout"),
        (["--memory-limit", "64MB"], "SELECT len(list(i)) FROM range(100000000) r(i)", "memory"),
    ],
)
def test_a_query_past_a_limit_is_stopped(lake, flags, query, cause):
    with serve(lake, *flags).flight() as cursor:
        with pytest.raises(Error, match=cause):
            cursor.execute(query).fetchall()
        assert cursor.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("statement", "types"),
    [
        ("FROM p WHERE n > ? AND s = ? AND d BETWEEN ? AND ? LIMIT ?", "int64 string date32[day] date32[day] int64"),
        ("SELECT ?, CAST(? AS DOUBLE)", "string double"),
        ("INSERT INTO p (d, n) VALUES (?, ?)", "date32[day] int64"),
        ("UPDATE p SET d = ? WHERE n IN (?)", "date32[day] int64"),
        ("DELETE FROM p WHERE n = ?", "int64"),
        ("MERGE INTO p USING p o ON p.n = ? WHEN MATCHED THEN UPDATE SET p.d = ?", "int64 date32[day]"),
        ("FROM absent WHERE n = ?", "string"),
    ],
)
def test_a_placeholder_has_the_type_of_its_place(lake, statement, types):
    lake.sql("CREATE TABLE p (n INT, s STRING, d DATE)")
    with serve(lake).flight() as cursor:
        assert [str(field.type) for field in cursor.adbc_prepare(statement)] == types.split()


def test_wide_rows_come_in_messages_that_a_client_takes(lake):
    with serve(lake).flight() as cursor:
        cursor.execute("SELECT i, repeat('x', 6000) FROM range(3000) r(i)")
        assert cursor.fetch_arrow_table()["i"].to_pylist() == list(range(3000))


def test_one_user_cannot_take_every_place(lake):
    server = serve(lake, "--max-queries", "4")
    lake.sql("CREATE USER ana")
    with contextlib.ExitStack() as held:
        cursors = [held.enter_context(server.flight(token_of(lake, "ana"))) for _ in range(4)]
        for cursor in cursors[:3]:
            cursor.execute("FROM range(1000000000)")
        with pytest.raises(Error, match="one user's limit"):
            cursors[3].execute("SELECT 1")
        admin = held.enter_context(server.flight())
        admin.execute("SELECT 1")
        assert admin.fetchall() == [(1,)]
