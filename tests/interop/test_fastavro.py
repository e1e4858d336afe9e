"""fastavro and Lochan read each other's Avro files."""

from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest

VALUES = """-7::SMALLINT AS n, -12345678901234567890.5 AS d, DATE '1969-12-31' AS day, [{x: 1.5::FLOAT}, NULL] AS l,
            map(['é'], [true]) AS m, TIMESTAMPTZ '1960-01-01 10:00:00.000001Z' AS t, TIMESTAMP '2026-02-01' AS plain"""
ROW = {
    "n": -7,
    "d": Decimal("-12345678901234567890.5"),
    "day": date(1969, 12, 31),
    "l": [{"x": 1.5}, None],
    "m": {"é": True},
    "t": datetime(1960, 1, 1, 10, 0, 0, 1, UTC),
    "plain": datetime(2026, 2, 1),
}


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_a_file_goes_there_and_back(lake, codec):
    lake.sql(f"COPY (SELECT {VALUES} FROM range(10000)) TO 'ours.avro'")
    with (lake.folder / "ours.avro").open("rb") as ours, (lake.folder / "theirs.avro").open("wb") as theirs:
        reader = fastavro.reader(ours)
        assert list(reader) == [ROW] * 10000
        fastavro.writer(theirs, reader.writer_schema, [ROW] * 3, codec)
    lake.run("ingest", "theirs.avro", "--into", "t")
    assert lake.sql("FROM t") == lake.sql("FROM avro.`theirs.avro`") == lake.sql(f"SELECT {VALUES}") * 3
