"""Makes, copies and sums up the tables of the jobs. All have Snappy, and lie in a lake at default/NAME."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from engines import Rows, duckdb, lochan, quote

EXTENSIONS = {"iceberg": ("avro", "iceberg"), "delta": ("delta",), "parquet": ()}
# With its cache, DuckDB 1.5.5 can take one deletion vector of a Puffin file for another.
UNCACHED = "SET enable_external_file_cache = false"
SNAPPY = {
    "iceberg": {"write.parquet.compression-codec": "snappy"},
    "delta": {},
    "hudi": {"hoodie.parquet.compression.codec": "snappy"},
}
MERGE_ON_READ = {
    "iceberg": {"format-version": "3"} | {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "merge")},
    "delta": {"delta.enableDeletionVectors": "true"},
    "hudi": {"type": "mor"},
}


def using(table_format: str, key: str = "", merge_on_read: bool = False) -> str:
    """The clauses of CREATE TABLE."""
    properties = SNAPPY[table_format] | (MERGE_ON_READ[table_format] if merge_on_read else {})
    if key and table_format == "hudi":
        properties["primaryKey"] = key
    pairs = ", ".join(f"{quote(name)} = {quote(value)}" for name, value in properties.items())
    return f"USING {table_format}" + (f" TBLPROPERTIES ({pairs})" if pairs else "")


def parquet(file: Path) -> str:
    return f"read_parquet({quote(file)})"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def copy_table(source: Path, target: Path) -> Path:
    """Data files never change, so they are linked."""

    def copy(old: str, new: str) -> None:
        (os.link if old.endswith(".parquet") else shutil.copy2)(old, new)

    return shutil.copytree(source, emptied(target), copy_function=copy)


def resettable(lake: Path, statements: Sequence[str]) -> Callable[[], Path]:
    """Gives a function that leaves the lake as the statements make it. Iceberg's paths tie it to one place."""
    saved = lake.with_name(f"{lake.name}-saved")

    def reset() -> Path:
        if not saved.exists():
            lochan(lake).launch(statements)
            lake.rename(saved)
        copy_table(saved, lake)
        os.sync()
        return lake

    return reset


def iceberg_metadata(lake: Path, table: str) -> str:
    if not (lake / "catalog.db").exists():  # Spark's, which has a version hint.
        return str(lake / "default" / table)
    with contextlib.closing(sqlite3.connect(lake / "catalog.db")) as catalog:
        query = "SELECT metadata_location FROM iceberg_tables WHERE table_name = ?"
        return str(catalog.execute(query, [table]).fetchone()[0])


def scan(table_format: str, lake: Path, table: str, warehouse: str | None = None) -> str:
    """A table as DuckDB names it. Its plain files are all its rows only after a single commit."""
    folder = f"{warehouse or lake}/default/{table}"
    if table_format == "iceberg":
        return f"iceberg_scan({quote(iceberg_metadata(lake, table))})"
    if table_format == "delta":
        return f"delta_scan({quote(folder)})"
    return f"read_parquet({quote(f'{folder}/*.parquet')})"


def digest(table_format: str, lake: Path, is_ours: bool = False) -> Callable[[], list[Rows]]:
    """Sums up the rows of the table t. DuckDB reads Lochan's Iceberg and Delta tables, and Lochan reads the others."""

    def read() -> list[Rows]:
        if table_format == "parquet" or (is_ours and table_format != "hudi"):
            engine, table = duckdb(*EXTENSIONS[table_format]), scan(table_format, lake, "t")
            setup = [UNCACHED]
        else:
            setup = []
            place = iceberg_metadata(lake, "t") if table_format == "iceberg" else lake / "default/t"
            engine, table = lochan(lake / "none"), f"{table_format}.`{place}`"
        return engine.launch([*setup, f"SELECT count(*), sum(hash(whole))::STRING FROM {table} AS whole"]).answers

    return read
