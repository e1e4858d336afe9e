"""Random types in each of Arrow's layouts, nested and sliced, must be read as pyarrow reads them."""

import datetime as dt
import random
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

LEAVES = [
    (pa.bool_(), lambda n: n > 50),
    (pa.uint8(), int),
    (pa.int64(), int),
    (pa.float32(), float),
    (pa.decimal128(9, 2), lambda n: Decimal(n) / 4),
    (pa.decimal128(30, 2), Decimal),
    (pa.string(), lambda n: "é" * (n % 20)),
    (pa.large_string(), str),
    (pa.string_view(), lambda n: "v" * n),
    (pa.binary(2), lambda n: bytes([n, n])),
    (pa.date32(), int),
    (pa.time64("ns"), lambda n: dt.time(1, 2, 3, n)),
    (pa.timestamp("ms", "UTC"), int),
    (pa.timestamp("ns", "UTC"), int),
    (pa.null(), lambda n: None),
]


def random_array(generator, rows, depth):
    """At every level, a slice of a longer array."""
    skipped = generator.choice([0, 1, 11])
    count = rows + skipped
    share = generator.choice([0, 0.2])
    nulls = [generator.random() < share for _ in range(count)]
    mask = pa.array(nulls, pa.bool_())
    shape = generator.choice(["struct", "struct", "list", "large", "view", "fixed", "map", "coded", "runs"])

    def child(length):
        return random_array(generator, length, depth - 1)

    sizes = [generator.randrange(4) for _ in range(count)]
    offsets = [0, *pc.cumulative_sum(pa.array(sizes, pa.int64())).to_pylist()]
    if depth == 0:
        kind, make = generator.choice(LEAVES)
        whole = pa.array([None if null else make(generator.randrange(99)) for null in nulls], kind)
    elif shape == "struct":
        whole = pa.StructArray.from_arrays([child(count), child(count)], ["a", "b"], mask=mask)
    elif shape in ("list", "large"):
        kind = pa.ListArray if shape == "list" else pa.LargeListArray
        whole = kind.from_arrays(offsets, child(offsets[-1]), mask=mask)
    elif shape == "view":
        starts = pa.array([generator.randrange(50) for _ in sizes], pa.int32())
        whole = pa.ListViewArray.from_arrays(starts, pa.array(sizes, pa.int32()), child(60), mask=mask)
    elif shape == "fixed":
        whole = pa.FixedSizeListArray.from_arrays(child(count * 2), 2, mask=mask)
    elif shape == "map":
        whole = pa.MapArray.from_arrays(offsets, pa.arange(0, offsets[-1]), child(offsets[-1]), mask=mask)
    elif shape == "coded":
        indices = [None if null else generator.randrange(100) for null in nulls]
        kind = generator.choice([pa.int8(), pa.uint16(), pa.int32(), pa.int64()])
        whole = pa.DictionaryArray.from_arrays(pa.array(indices, kind), child(100))
    else:
        ends = sorted({count + 1, *(generator.randint(1, count + 1) for _ in range(40))})
        values = random_array(generator, len(ends), 0)
        whole = pa.RunEndEncodedArray.from_arrays(pa.array(ends, generator.choice([pa.int32(), pa.int64()])), values)
    return whole.slice(skipped, rows)


@pytest.mark.parametrize("seed", range(30))
def test_any_layout(db, seed):
    generator = random.Random(seed)
    whole = pa.table({f"c{depth}": random_array(generator, 2500, depth) for depth in range(4)})
    piece = pa.concat_tables([whole.slice(generator.randrange(300)), whole.slice(7, 5)])
    found = db.sql("FROM piece").to_arrow()
    found.validate(full=True)
    for name in piece.column_names:
        assert found[name].to_pylist() == piece[name].to_pylist(), piece[name].type


def test_polars_own_layouts_are_written(db):
    frame = pl.DataFrame(
        {
            "tags": pl.Series([["a", None], ["b"], None] * 2000, dtype=pl.List(pl.Categorical)),
            "size": pl.Series(["s", None, "l"] * 2000, dtype=pl.Enum(["s", "l"])),
            "opens": [dt.time(9, 30), None, dt.time(0)] * 2000,
        }
    ).slice(1)
    db.write("t", frame)
    assert db.table("t").scan().fetchall() == frame.rows()
