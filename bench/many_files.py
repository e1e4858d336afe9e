"""Makes the metadata of a table of very many files, as each format's own library would write it.

Only the file that the query needs exists, so an engine that opens another fails.
"""

import datetime
import itertools
import json
import random
import sqlite3  # noqa: F401  Loads the environment's C++ library before a wheel can load the system's older one.
import struct
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

ROWS_PER_FILE = 1000
FILES_PER_MANIFEST = 1000
EPOCH = datetime.date(1970, 1, 1)

type Row = dict[str, Any]


def row(number: int, dice: random.Random, share: float) -> Row:
    """Its values lie at that share of their ranges, give or take a little."""
    values = (int((share + dice.random() / 100) * 1e9) for _ in itertools.count())
    return {
        "id": number,
        **{f"count{i}": next(values) for i in range(3)},
        **{f"price{i}": next(values) / 100 for i in range(2)},
        **{f"name{i}": f"name {next(values):010}" for i in range(3)},
        "day": EPOCH + datetime.timedelta(next(values) // 50_000),
    }


def real_rows(file: int) -> pa.Table:
    dice = random.Random(0)
    return pa.Table.from_pylist([row(file * ROWS_PER_FILE + i, dice, i / ROWS_PER_FILE) for i in range(ROWS_PER_FILE)])


def other_files(count: int, real: int) -> Iterator[tuple[str, Row, Row]]:
    """The name and the bounds of each."""
    dice = random.Random(1)
    for file in range(count):
        if file != real:
            lower, upper = row(file * ROWS_PER_FILE, dice, 0), row((file + 1) * ROWS_PER_FILE - 1, dice, 1)
            yield f"part-00000-{uuid.UUID(int=dice.getrandbits(128))}-c000.snappy.parquet", lower, upper


def make_delta(lake: Path, count: int, real: int) -> None:
    table = lake / "default/t"
    write_deltalake(table, real_rows(real))
    with (table / f"_delta_log/{1:020}.json").open("w") as log:
        for name, lower, upper in other_files(count, real):
            stats = {"numRecords": ROWS_PER_FILE, "minValues": lower, "maxValues": upper}
            text = json.dumps(stats | {"nullCount": dict.fromkeys(lower, 0)}, default=str, separators=(",", ":"))
            add = {"path": name, "partitionValues": {}, "size": 50_000, "modificationTime": 1, "dataChange": True}
            print(json.dumps({"add": add | {"stats": text}}), file=log)
    DeltaTable(table).create_checkpoint()


def iceberg_bounds(values: Row) -> list[Row]:
    def encode(value: object) -> bytes:
        if isinstance(value, datetime.date):
            return struct.pack("<i", (value - EPOCH).days)
        return (
            value.encode() if isinstance(value, str) else struct.pack("<q" if isinstance(value, int) else "<d", value)
        )

    return [{"key": field_id, "value": encode(value)} for field_id, value in enumerate(values.values(), 1)]


class AvroTemplate:
    """A file of one record, in whose likeness others are written."""

    def __init__(self, location: str) -> None:
        with Path(location).open("rb") as file:
            reader = fastavro.reader(file)
            self.record: Any = next(reader)
            self.schema, self.metadata = json.loads(reader.metadata["avro.schema"]), reader.metadata

    def write(self, path: Path, records: list[Row]) -> None:
        with path.open("wb") as file:
            fastavro.writer(file, self.schema, records, "deflate", sync_interval=64_000, metadata=self.metadata)


def make_iceberg(lake: Path, count: int, real: int) -> None:
    catalog = SqlCatalog("lochan", uri=f"sqlite:///{lake}/catalog.db", warehouse=str(lake))
    catalog.create_namespace("default")
    rows = real_rows(real)
    table = catalog.create_table("default.t", rows.schema)
    table.append(rows)
    list_path = Path(table.snapshots()[0].manifest_list)
    listing = AvroTemplate(str(list_path))
    manifest = AvroTemplate(listing.record["manifest_path"])
    listed = [listing.record]
    for number, files in enumerate(itertools.batched(other_files(count, real), FILES_PER_MANIFEST)):
        described = (
            {"file_path": f"{table.location()}/data/{name}"}
            | {"lower_bounds": iceberg_bounds(lower), "upper_bounds": iceberg_bounds(upper)}
            for name, lower, upper in files
        )
        path = list_path.with_name(f"more-{number}.avro")
        manifest.write(path, [manifest.record | {"data_file": manifest.record["data_file"] | d} for d in described])
        sizes = {"added_files_count": len(files), "added_rows_count": len(files) * ROWS_PER_FILE}
        listed.append(listing.record | sizes | {"manifest_path": str(path), "manifest_length": path.stat().st_size})
    listing.write(list_path, listed)
