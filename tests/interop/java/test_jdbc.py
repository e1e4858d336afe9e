"""Arrow's JDBC driver, as a client of Flight SQL."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from serving import Server, token_of

from .jvm import java_command, piped


class JdbcError(Exception):
    pass


class Jdbc:
    """Calls the methods of jdbc/Client.java. Rows come as dicts."""

    def __init__(self, requests, read_line):
        self.requests, self.read_line = requests, read_line

    def __call__(self, *call):
        print(json.dumps(call), file=self.requests, flush=True)
        error, result = json.loads(self.read_line(), parse_float=Decimal)
        if error:
            raise JdbcError(error)
        return result

    def connect(self, served, sign_in):
        self("connect", f"{served.flight_url.replace('grpc', 'jdbc:arrow-flight-sql')}?useEncryption=false&{sign_in}")

    def prepared(self, method, text, *sets):
        """Prepares a statement once, and binds each set of values with the setters of their types."""
        return self(method, text, [[(type(value).__name__, str(value)) for value in values] for values in sets])


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    command = java_command("jdbc", "Client.java", options=["--add-opens=java.base/java.nio=ALL-UNNAMED"])
    with piped(command, tmp_path_factory.mktemp("jdbc")) as pipes:
        yield Jdbc(*pipes)


@pytest.fixture
def served(lake):
    lake.sql("""CREATE SCHEMA shop; CREATE TABLE shop.items (id BIGINT NOT NULL, name STRING, price DECIMAL(9,2));
                INSERT INTO shop.items VALUES (1, 'tea', 2.50), (2, 'café', 3.25), (3, NULL, NULL)""")
    return Server(lake, "--flight", "127.0.0.1:0")


@pytest.fixture
def jdbc(driver, served):
    driver.connect(served, f"token={served.token}")
    yield driver
    driver("close")


def picked(rows, *columns):
    return [[row[column] for column in columns] for row in rows]


def test_the_url_may_name_the_catalog(served, driver):
    driver.connect(served, f"token={served.token}&catalog=lochan")
    assert driver("query", "SELECT 1 AS n") == [{"n": 1}]
    # With a catalog, this release of the driver uses its channel after it has shut it.
    with pytest.raises(JdbcError, match="Channel shutdown invoked"):
        driver("close")
    with pytest.raises(JdbcError, match="catalog"):
        driver.connect(served, f"token={served.token}&catalog=other")


def test_a_query_gives_what_the_command_line_gives(lake, jdbc):
    for query in ("SELECT * FROM shop.items ORDER BY id", "FROM shop.items WHERE false", "FROM range(10000) r(i)"):
        assert jdbc("query", query) == lake.records(query)


def test_values_keep_their_types(jdbc):
    [row] = jdbc(
        "query",
        """SELECT true AS a, 7::SMALLINT AS b, 1.5::DOUBLE AS c, sum(9007199254740993) AS d, DATE '2024-02-29' AS e,
                  '2024-02-29 01:02:03.456789'::TIMESTAMP_NTZ AS f, '2024-02-29 01:02:03+01'::TIMESTAMPTZ AS g,
                  unhex('00ff') AS h, [1, 2] AS i, NULL AS j""",
    )
    times = ["2024-02-29", "2024-02-29 01:02:03.456789", "2024-02-29 00:02:03.0"]
    assert list(row.values()) == [True, 7, Decimal("1.5"), 9007199254740993, *times, "00ff", [1, 2], None]


def test_an_update_runs_once_and_counts_its_rows(lake, jdbc):
    assert jdbc("update", "CREATE TABLE t (id INT)") == 0
    assert jdbc("update", "INSERT INTO t VALUES (1), (2), (3)") == 3
    assert jdbc("update", "UPDATE t SET id = id * 10 WHERE id > 1") == 2
    assert jdbc("update", "DELETE FROM t WHERE id = 1") == 1
    assert lake.sql("FROM t ORDER BY id") == [[20], [30]]


def test_execute_tells_a_query_from_an_update(jdbc):
    assert jdbc("execute", "INSERT INTO shop.items VALUES (4, 'jam', 4)") == 1
    assert jdbc("execute", "SELECT count(*) AS n FROM shop.items") == [{"n": 4}]
    assert len(jdbc("execute", "DESCRIBE shop.items")) == 3


def test_a_prepared_query_takes_new_values_each_time(jdbc):
    query = "SELECT id FROM shop.items WHERE id > ? AND name <> ? ORDER BY id"
    found = jdbc.prepared("preparedQuery", query, (0, "tea"), (0, "it's"), (2, ""))
    assert found == [[{"id": 2}], [{"id": 1}, {"id": 2}], []]


def test_a_prepared_update_takes_values_of_each_type(lake, jdbc):
    lake.sql("CREATE TABLE t (a BOOLEAN, b BIGINT, c DOUBLE, d DECIMAL(9,2), e STRING, f DATE, g TIMESTAMP_NTZ)")
    values = [True, 2**40, 1.5, Decimal("12.34"), "é", date(2024, 2, 29), datetime(2024, 2, 29, 1, 2, 3)]
    assert jdbc.prepared("preparedUpdate", "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", values, [None] * 7) == [1, 1]
    assert lake.sql("FROM t ORDER BY a NULLS LAST") == [[*values[:5], "2024-02-29", "2024-02-29T01:02:03"], [None] * 7]


def test_a_batch_is_one_commit(lake, jdbc):
    rows = [(n, f"item {n}") for n in range(10, 30)]
    assert jdbc.prepared("batch", "INSERT INTO shop.items (id, name) VALUES (?, ?)", *rows) == 20
    assert lake.sql("SELECT id, name FROM shop.items WHERE id >= 10 ORDER BY id") == [list(row) for row in rows]
    assert lake.value("SELECT count(*) FROM shop.items.snapshots") == 2


def test_metadata_lists_schemas_tables_and_columns(lake, jdbc):
    lake.sql("CREATE VIEW shop.cheap AS SELECT name FROM shop.items WHERE price < 3; CREATE TABLE other (id INT)")
    assert jdbc("getDatabaseProductName") == "Lochan"
    assert jdbc("getCatalogs") == [{"TABLE_CAT": "lochan"}]
    assert picked(jdbc("getSchemas"), "TABLE_CATALOG", "TABLE_SCHEM") == [["lochan", "default"], ["lochan", "shop"]]
    assert picked(jdbc("getTables", "shop", "%"), "TABLE_NAME", "TABLE_TYPE") == [["cheap", "VIEW"], ["items", "TABLE"]]
    assert picked(jdbc("getTables", None, "oth_r"), "TABLE_SCHEM", "TABLE_NAME") == [["default", "other"]]
    columns = jdbc("getColumns", "shop", "items")
    assert picked(columns, "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE") == [
        ["id", "BIGINT", "NO"],
        ["name", "VARCHAR", "YES"],
        ["price", "DECIMAL", "YES"],
    ]
    assert picked(columns, "COLUMN_SIZE", "DECIMAL_DIGITS")[2] == [9, 2]
    assert picked(jdbc("getColumns", "shop", "cheap"), "COLUMN_NAME") == [["name"]]


def test_metadata_tells_what_the_server_can_do(jdbc):
    assert jdbc("abilities") == [False, True, True, True, 0, 0]


def test_an_error_says_what_is_wrong_and_the_connection_goes_on(jdbc):
    with pytest.raises(JdbcError, match=r"missing.* does not exist"):
        jdbc("query", "FROM shop.missing")
    assert jdbc("query", "SELECT 1 AS n") == [{"n": 1}]


def test_a_user_signs_in_by_password_and_is_held_to_grants_and_masks(lake, served, driver):
    lake.sql("""CREATE USER ana; GRANT SELECT ON TABLE shop.items TO USER ana; CREATE TABLE shop.hidden (id INT);
                CREATE FUNCTION hide(v STRING) RETURN '***'; ALTER TABLE shop.items ALTER COLUMN name SET MASK hide""")
    with pytest.raises(JdbcError, match="UNAUTHENTICATED"):
        driver.connect(served, "user=ana&password=wrong")
    driver.connect(served, f"user=ana&password={token_of(lake, 'ana')}")
    assert driver("query", "SELECT name FROM shop.items WHERE id = 1") == [{"name": "***"}]
    assert picked(driver("getTables", "shop", "%"), "TABLE_NAME") == [["items"]]
    with pytest.raises(JdbcError, match="denied"):
        driver("update", "DELETE FROM shop.items")
    driver("close")
