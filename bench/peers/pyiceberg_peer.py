"""The benchmarks' jobs, done with PyIceberg and its SQL catalog. The table is `default.t` of a lake."""

import sqlite3  # noqa: F401  Loads the environment's C++ library before a wheel can load the system's older one.
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from calls import serve
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable, Table


def create(lake: str, schema: pa.Schema) -> Table:
    Path(lake).mkdir()
    catalog = SqlCatalog("lochan", uri=f"sqlite:///{lake}/catalog.db", warehouse=lake)
    catalog.create_namespace("default")
    return catalog.create_table("default.t", schema, properties={"write.parquet.compression-codec": "snappy"})


def load(lake: str, source: str) -> None:
    rows = pq.read_table(source)
    create(lake, rows.schema).append(rows)


def query(metadata: str, condition: str) -> list[dict[str, Any]]:
    return list(StaticTable.from_metadata(metadata).scan(condition).to_arrow().to_pylist())


def commit_rows(lake: str, count: int) -> None:
    table = create(lake, pa.schema({"id": pa.int64(), "note": pa.string()}))
    for number in range(count):
        table.append(pa.table({"id": [number], "note": [f"row {number}"]}))


serve(load, query, commit_rows)
