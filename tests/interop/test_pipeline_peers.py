"""Pipelines read what PyIceberg and delta-rs write, and they read the results."""

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

PIPELINE = """
CREATE MATERIALIZED VIEW totals USING DELTA AS
  SELECT kind, count(*) AS n, sum(amount) AS total FROM {source} GROUP BY kind;
CREATE MATERIALIZED VIEW large USING ICEBERG AS SELECT id FROM {source} WHERE amount > 10;
APPLY CHANGES INTO copy USING DELTA FROM STREAM table_changes('{source}') KEYS (id);
"""


def rows(*ids):
    return pa.table({"id": list(ids), "kind": ["ab"[i % 2] for i in ids], "amount": [5 * i for i in ids]})


def read_delta(path):
    return pa.Table.from_pylist(DeltaTable(path).to_pyarrow_table(engine="datafusion").to_pylist())


def catalog_of(lake):
    return SqlCatalog("lochan", uri=f"sqlite:///{lake.path}/catalog.db", warehouse=f"file://{lake.path}")


def assert_follows(lake, source, changes, read):
    (lake.folder / "p.sql").write_text(PIPELINE.format(source=source))
    lake.pipeline("p.sql")
    for change in changes:
        change()
        assert [(s["method"], s["reason"]) for s in lake.pipeline("p.sql")["steps"]] == [("incremental", None)] * 3
        now = read().sort_by("id")
        totals = now.group_by("kind").aggregate([("id", "count"), ("amount", "sum")]).sort_by("kind")
        assert read_delta(lake.path / "default/copy").sort_by("id").to_pylist() == now.to_pylist()
        kept = read_delta(lake.path / "default/totals").sort_by("kind")
        assert [column.to_pylist() for column in kept] == [
            totals[n].to_pylist() for n in ("kind", "id_count", "amount_sum")
        ]
        large = catalog_of(lake).load_table("default.large").scan().to_arrow()
        assert sorted(large["id"].to_pylist()) == [row["id"] for row in now.to_pylist() if row["amount"] > 10]


def test_a_table_that_delta_rs_changes(lake):
    path = lake.folder / "source"
    write_deltalake(path, rows(1, 2, 3, 4))
    changes = [
        lambda: write_deltalake(path, rows(5, 6), mode="append"),
        lambda: DeltaTable(path).update({"amount": "amount * 3"}, predicate="id < 3"),
        lambda: (DeltaTable(path).optimize.compact(), DeltaTable(path).delete("id = 5")),
        lambda: write_deltalake(path, rows(2, 7), mode="overwrite"),
    ]
    assert_follows(lake, "delta.`source`", changes, lambda: read_delta(path))


def test_a_table_that_pyiceberg_changes(lake):
    lake.sql("CREATE TABLE source (id BIGINT, kind STRING, amount BIGINT)")
    table = catalog_of(lake).load_table("default.source")
    changes = [
        lambda: table.append(rows(1, 2, 3, 4)),
        lambda: table.delete("id = 3"),
        lambda: table.upsert(rows(2, 5).set_column(2, "amount", [[99, 1]]), join_cols=["id"]),
        lambda: table.overwrite(rows(2, 7)),
    ]
    assert_follows(lake, "source", changes, lambda: table.scan().to_arrow())
