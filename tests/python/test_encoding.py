"""The Parquet pages that Lochan encodes itself, as pyarrow and Polars, which share no code, read them."""

import math
import random
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

KINDS = {
    "flag": (pa.bool_(), lambda n: n % 2 == 0),
    "byte": (pa.int8(), lambda n: n % 256 - 128),
    "short": (pa.int16(), lambda n: n % 65536 - 32768),
    "int": (pa.int32(), lambda n: n - 500),
    "long": (pa.int64(), lambda n: (n - 500) << 30),
    "float": (pa.float32(), lambda n: (n - 500) / 4),
    "double": (pa.float64(), lambda n: (n - 500) / 3),
    "cents": (pa.decimal128(4, 2), lambda n: Decimal(n % 1000 - 500) / 100),
    "money": (pa.decimal128(9, 2), lambda n: Decimal(n - 500) / 100),
    "wealth": (pa.decimal128(18, 2), lambda n: Decimal(n - 500) * 10**8),
    "day": (pa.date32(), lambda n: n - 500),
    "local": (pa.timestamp("us"), lambda n: n - 500),
    "instant": (pa.timestamp("us", "UTC"), lambda n: n << 20),
    "text": (pa.string(), lambda n: "é" * (n % 9) + str(n)[1:]),
    "bytes": (pa.binary(), lambda n: b"\xff\0" * (n % 7) + str(n).encode()[1:]),
}


def random_column(generator, rows, kind, make):
    """Runs and scatter, of few values or many, with no NULLs, some or all."""
    distinct = generator.choice([1, 2, 3, 17, 256, 257, 5000, 1_000_000])
    nulls, longest = generator.choice([0, 0, 0.05, 0.5, 1]), generator.choice([1, 1, 20, 600])
    values = []
    while len(values) < rows:
        value = None if generator.random() < nulls else make(generator.randrange(distinct))
        values += [value] * generator.randint(1, longest)
    return pa.array(values[:rows], kind)


def write(db, table, table_format="delta", codec="snappy"):
    key = "write.parquet.compression-codec" if table_format == "iceberg" else "delta.parquet.compression.codec"
    db.sql("SET threads = 1; DROP TABLE IF EXISTS t PURGE")
    db.write("t", table, using=table_format, properties={key: codec})
    [(file,)] = db.sql("SELECT DISTINCT _file FROM t")
    return file.removeprefix("file://")


@pytest.mark.filterwarnings("ignore::lochan.Warning")
@pytest.mark.parametrize("seed", range(12))
def test_values_and_bounds_are_read_back(db, seed):
    generator = random.Random(seed)
    rows = [1, 7, 8, 9, 504, 505, 1000, 2049, 5000, 10_000, 30_000, 125_000][seed]
    table = pa.table({name: random_column(generator, rows, *kind) for name, kind in KINDS.items()})
    codec = ["snappy", "zstd", "uncompressed"][seed % 3]
    file = write(db, table, "delta" if codec == "snappy" else "iceberg", codec)
    assert pq.read_table(file).cast(table.schema) == table
    assert pl.read_parquet(file).to_arrow().cast(table.schema) == table
    assert db.table("t").to_arrow().cast(table.schema) == table
    footer, start = pq.read_metadata(file), 0
    assert footer.num_rows == rows
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for place, values in enumerate(table.slice(start, group.num_rows).columns):
            chunk, ends = group.column(place), pc.min_max(values).as_py()
            assert (chunk.compression, chunk.statistics.null_count) == (codec.upper(), values.null_count)
            assert (chunk.statistics.min, chunk.statistics.max) == (ends["min"], ends["max"]), chunk.path_in_schema
        start += group.num_rows


def test_long_values_take_several_pages_and_give_no_bounds(db):
    table = pa.table({"text": [None if n % 5 == 0 else str(n) * 20_000 for n in range(200)], "few": ["a", None] * 100})
    file = write(db, table)
    assert pq.read_table(file) == table
    long, few = (pq.read_metadata(file).row_group(0).column(place) for place in range(2))
    assert (long.statistics.has_min_max, long.has_dictionary_page, few.has_dictionary_page) == (False, False, True)


def test_nan_and_zeros_are_kept_and_never_skipped(db):
    values = [0.0, -0.0, math.nan, 1.0] * 50
    file = write(db, pa.table({"v": values, "zero": [0.0] * 200}))
    assert repr(pq.read_table(file)["v"].to_pylist()) == repr(values)
    with_nan, zero = (pq.read_metadata(file).row_group(0).column(place).statistics for place in range(2))
    assert (with_nan.has_min_max, repr((zero.min, zero.max))) == (False, "(-0.0, 0.0)")
    assert db.sql("SELECT count(*) FROM t WHERE v > 2").fetchone() == (50,)
