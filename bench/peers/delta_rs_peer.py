"""The benchmarks' jobs, done with delta-rs."""

from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from calls import serve
from deltalake import DeltaTable, QueryBuilder, WriterProperties, write_deltalake

SNAPPY = WriterProperties(compression="SNAPPY")


def load(path: str, source: str) -> None:
    write_deltalake(path, ds.dataset(source).scanner().to_reader(), writer_properties=SNAPPY)


def query(path: str, text: str) -> list[dict[str, Any]]:
    return list(pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(text).read_all()).to_pylist())


def merge(path: str, source: str, condition: str) -> None:
    rows = ds.dataset(source).to_table()
    merger = DeltaTable(path).merge(
        rows, condition, source_alias="s", target_alias="t", writer_properties=SNAPPY, streamed_exec=False
    )
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def commit_rows(path: str, count: int) -> None:
    table = DeltaTable.create(path, pa.schema({"id": pa.int64(), "note": pa.string()}))
    for number in range(count):
        write_deltalake(table, pa.table({"id": [number], "note": [f"row {number}"]}), mode="append")


def optimize(path: str, target_bytes: int, columns: list[str]) -> None:
    optimizer = DeltaTable(path).optimize
    if columns:
        optimizer.z_order(columns, target_size=target_bytes, writer_properties=SNAPPY)
    else:
        optimizer.compact(target_size=target_bytes, writer_properties=SNAPPY)


serve(load, query, merge, commit_rows, optimize)
