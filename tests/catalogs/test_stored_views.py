"""Views as files: their versions, damage to them, and other engines' dialects."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


def metadata_file(lake):
    with closing(sqlite3.connect(lake.path / "catalog.db")) as catalog:
        return Path(
            catalog.execute("SELECT metadata_location FROM iceberg_tables WHERE iceberg_type = 'VIEW'").fetchone()[0]
        )


def edit(lake, change):
    metadata = json.loads(metadata_file(lake).read_text())
    change(metadata)
    metadata_file(lake).write_text(json.dumps(metadata))


def store_as(lake, sql, **version):
    """Makes the query of the one view that of other engines, by dialect."""
    representations = [{"type": "sql", "dialect": dialect, "sql": text} for dialect, text in sql.items()]
    edit(lake, lambda metadata: metadata["versions"][-1].update(representations=representations, **version))


def test_each_new_query_is_a_version_and_old_ones_are_forgotten(lake):
    lake.sql("CREATE VIEW v TBLPROPERTIES ('version.history.num-entries' = '2') AS SELECT 'one' AS s")
    edit(lake, lambda metadata: metadata.update(novel=[1]))
    first = json.loads(metadata_file(lake).read_text())
    lake.sql("""
        CREATE OR REPLACE VIEW v AS SELECT 2 AS n; CREATE OR REPLACE VIEW v AS SELECT 3 AS n;
        CREATE OR REPLACE VIEW v AS SELECT 3 AS n; COMMENT ON VIEW v IS 'three'
    """)
    last = json.loads(metadata_file(lake).read_text())
    assert (last["view-uuid"], last["novel"], last["current-version-id"]) == (first["view-uuid"], [1], 3)
    assert [version["representations"][0]["sql"] for version in last["versions"]] == ["SELECT 2 AS n", "SELECT 3 AS n"]
    assert [entry["version-id"] for entry in last["version-log"]] == [2, 3]
    assert [[field["type"] for field in schema["fields"]] for schema in last["schemas"]] == [["int"]]
    lake.sql("DROP VIEW v")
    assert not (lake.path / "default/v").exists()


def test_a_damaged_view_is_named_and_can_be_dropped(lake):
    lake.sql("CREATE VIEW v AS SELECT 1 AS n")
    file = metadata_file(lake)
    good = file.read_text()
    swaps = [('"current-version-id":1', '"current-version-id":7'), ('"format-version":1', '"format-version":2')]
    for text in ("", good[:-9], "[" * 5000, *(good.replace(*swap) for swap in swaps)):
        file.write_text(text)
        assert str(file) in lake.fails("FROM v")
    assert lake.sql("SHOW VIEWS; DROP VIEW v; SHOW VIEWS") == [["default", "v", "view"]]


def test_the_nearest_dialect_is_taken_and_an_unknown_one_refused(lake):
    lake.sql("CREATE TABLE t AS SELECT 5 AS n; CREATE VIEW v AS SELECT 1 AS n")
    store_as(lake, {"trino": "SELECT 1", "Spark": "SELECT 2", "flink": "SELECT 3"})
    assert lake.value("FROM v") == 2
    store_as(lake, {"trino": "SELECT 1"})
    assert "'trino'" in lake.fails("FROM v")
    assert lake.sql("SELECT name, type FROM (DESCRIBE v)") == [["n", "INT"]]

    store_as(
        lake, {"spark": "WITH c AS (SELECT n FROM lochan.default.t) SELECT n FROM c"}, **{"default-catalog": "hive"}
    )
    assert lake.value("FROM v") == 5
    store_as(lake, {"spark": "SELECT n FROM t"})
    assert "catalog hive" in lake.fails("FROM v")


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELECT 1; DROP TABLE t",
        "SELECT (1",
        "SELECT 1 +",
        "SELECT 'a\\'",
        "SELECT " + "CASE WHEN " * 50000,
        "SELECT * FROM v",
    ],
    ids=range(7),
)
def test_a_broken_spark_query_is_an_error(lake, query):
    lake.sql("CREATE VIEW v AS SELECT 1 AS n")
    store_as(lake, {"spark": query})
    assert "view" in lake.fails("FROM v")
