"""The `spark` fixture. One Spark serves the whole run: that at SPARK_SOCKET, or else one started with SPARK_PYTHON."""

import os
import subprocess
import tempfile
from multiprocessing.connection import Client
from pathlib import Path

import pytest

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


@pytest.fixture(scope="session")
def spark_socket():
    if running := os.environ.get("SPARK_SOCKET"):
        yield running
        return
    assert "SPARK_PYTHON" in os.environ, "these tests need Spark: run make interop"
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short, and pytest's are not.
        command = [os.environ["SPARK_PYTHON"], Path(__file__).with_name("server.py"), f"{folder}/socket"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            assert "ready\n" in server.stdout, "Spark did not start"
            yield f"{folder}/socket"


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
