"""The `spark` fixture. One Spark serves the whole run: that at SPARK_SOCKET, or else one started with SPARK_PYTHON.

`hudi_spark` is the same with Hudi, by HUDI_SPARK_SOCKET and HUDI_SPARK_PYTHON.
"""

import os
import subprocess
import tempfile
from multiprocessing.connection import Client
from pathlib import Path

import pytest

from hudi_tables import in_order

TIMEOUT_S = 600


class SparkError(Exception):
    pass


class Spark:
    """Spark, with a test's lake as its current catalog `lochan`. Values come as they do from `Lake`.

    Delta tables are named by path, as delta.`loc`, after USE spark_catalog.
    """

    def __init__(self, connection, lake):
        self.connection, self.lake = connection, lake
        self._ask("open", str(lake.path))

    def _ask(self, method, argument):
        __tracebackhide__ = True
        self.connection.send((method, argument))
        assert self.connection.poll(TIMEOUT_S), f"Spark did not answer: {argument}"
        error, result = self.connection.recv()
        if error:
            raise SparkError(error)
        return result

    def sql(self, *statements):
        """Runs statements that must succeed, and gives the rows of the last as lists."""
        return [self._ask("sql", text) for text in statements][-1][1]

    def records(self, text):
        """The rows of a query, as dicts."""
        names, rows = self._ask("sql", text)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def value(self, text):
        """The one value of a query."""
        [[value]] = self.sql(text)
        return value

    def fails(self, text):
        """The message of a statement that must fail."""
        with pytest.raises(SparkError) as raised:
            self.sql(text)
        return str(raised.value)

    def agrees(self, query):
        """The rows of a query, which Spark and Lochan must both give, in the same order."""
        ours, theirs = self.lake.sql(query), self.sql(query)
        assert ours == theirs, query
        return ours

    def java(self, body):
        """Runs Java statements, in which `catalog` is the lake as an Iceberg Catalog. server.py lists the imports.

        They may return a number, a boolean or a string; anything else comes back as its toString().
        """
        return self._ask("java", body)


class HudiSpark(Spark):
    """Spark with Hudi and a catalog of its own, so the two engines share only folders.

    `options` are Hudi's, less their "hoodie.".
    """

    def read(self, folder, options=None, where="true"):
        """A table's rows without the meta columns, as `in_order` gives them."""
        names, rows = self._ask("read", (str(folder), options or {}, where))
        return in_order(dict(zip(names, row, strict=True)) for row in rows)

    def write(self, folder, query, options):
        """Writes as a DataFrame does."""
        self._ask("write", (str(folder), query, options))

    def lock_text(self, valid_until_ms):
        return self._ask("lock_text", valid_until_ms)

    def lock_is_released(self, text):
        return self._ask("lock_is_released", text)

    def play(self, statements):
        """Runs statements that make the table t at {folder}, and gives that folder."""
        folder = self.lake.folder / "t"
        self.sql(*(text.format(folder=folder) for text in statements))
        return folder

    def agrees_on(self, folder, options=None, where="true"):
        """A table's rows as lists, by id, which Spark and Lochan must both give."""
        theirs = self.read(folder, options, where)
        setup = "".join(f"SET hoodie.{name} = {value};" for name, value in (options or {}).items())
        assert in_order(self.lake.records(f"{setup} SELECT * FROM hudi.`{folder}` WHERE {where}")) == theirs
        return [list(row.values()) for row in sorted(theirs, key=lambda row: row["id"])]

    def attach(self, folder):
        """Makes the table in `folder`, as it is now, Spark's table t."""
        self.sql("DROP TABLE IF EXISTS t", f"CREATE TABLE t USING hudi LOCATION '{folder}'")


def serve(prefix, script):
    if running := os.environ.get(f"{prefix}_SOCKET"):
        yield running
        return
    assert f"{prefix}_PYTHON" in os.environ, "these tests need Spark: run make interop"
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short, and pytest's are not.
        command = [os.environ[f"{prefix}_PYTHON"], Path(__file__).with_name(script), f"{folder}/socket"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            assert "ready\n" in server.stdout, "Spark did not start"
            yield f"{folder}/socket"


@pytest.fixture(scope="session")
def spark_socket():
    yield from serve("SPARK", "server.py")


@pytest.fixture(scope="session")
def hudi_spark_socket():
    yield from serve("HUDI_SPARK", "hudi_server.py")


@pytest.fixture
def hudi_spark(hudi_spark_socket, lake):
    with Client(hudi_spark_socket, "AF_UNIX") as connection:
        yield HudiSpark(connection, lake)


@pytest.fixture
def spark(spark_socket, lake):
    lake.sql("CREATE SCHEMA first; DROP SCHEMA first")  # The first write makes catalog.db.
    with Client(spark_socket, "AF_UNIX") as connection:
        yield Spark(connection, lake)


@pytest.fixture
def t(lake, spark):
    """A Delta table's name in both engines."""
    spark.sql("USE spark_catalog")
    return f"delta.`{lake.folder}/t`"
