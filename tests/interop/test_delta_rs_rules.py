"""Lochan and delta-rs keep each other's constraints, invariants and generated columns."""

import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, Field, Schema, write_deltalake
from deltalake.exceptions import DeltaError
from test_delta_rs import assert_agree


@pytest.fixture
def place(lake):
    return lake.path / "default" / "t"


def append(place, **columns):
    values = {name: pa.array(items, pa.int32()) for name, items in columns.items()}
    write_deltalake(place, pa.table(values), mode="append")


def register(lake, place):
    lake.sql(f"CREATE TABLE t USING DELTA LOCATION '{place}'")


def test_delta_rs_keeps_our_rules(lake, place):
    lake.sql("""
        CREATE TABLE t (id INT CONSTRAINT positive CHECK (id > 0), twice INT GENERATED ALWAYS AS (id * 2)) USING DELTA;
        INSERT INTO t (id) VALUES (1)
    """)
    table = DeltaTable(place)
    assert table.metadata().configuration == {"delta.constraints.positive": "id > 0"}
    assert table.protocol().min_writer_version == 4
    append(place, id=[2])
    with pytest.raises(DeltaError, match="positive"):
        append(place, id=[-1])
    with pytest.raises(DeltaError, match="twice"):
        append(place, id=[3], twice=[7])
    lake.sql("ALTER TABLE t DROP CONSTRAINT positive")
    append(place, id=[-1])
    assert_agree(lake, place, [[-1, -2], [1, 2], [2, 4]])


def test_we_keep_the_rules_of_delta_rs(lake, place):
    twice = Field("twice", "integer", metadata={"delta.generationExpression": "id * 2"})
    DeltaTable.create(place, Schema([Field("id", "integer"), twice]))
    append(place, id=[1])
    DeltaTable(place).alter.add_constraint({"few": "id IN (1, 2, 3) AND twice <> 6"})
    register(lake, place)
    lake.sql("INSERT INTO t (id) VALUES (1); UPDATE t SET id = 2")
    assert "constraint few" in lake.fails("INSERT INTO t (id) VALUES (3)")
    assert "must be 2" in lake.fails("INSERT INTO t VALUES (1, 5)")
    assert_agree(lake, place, [[2, 4], [2, 4]])


def test_an_invariant_outlives_our_change_of_columns(lake, place):
    invariant = json.dumps({"expression": {"expression": "id > 3"}})
    DeltaTable.create(place, Schema([Field("id", "integer", metadata={"delta.invariants": invariant})]))
    register(lake, place)
    lake.sql("INSERT INTO t VALUES (4); ALTER TABLE t ADD COLUMN n INT")
    assert "invariant of column id" in lake.fails("INSERT INTO t VALUES (3, 0)")
    with pytest.raises(DeltaError, match="Invalid data"):
        append(place, id=[3], n=[0])
    assert_agree(lake, place, [[4, None]])


def test_delta_rs_reads_identity_values_and_defaults(lake, place):
    lake.sql("""
        CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, n INT DEFAULT 7) USING DELTA;
        INSERT INTO t DEFAULT VALUES; INSERT INTO t (n) VALUES (8)
    """)
    assert_agree(lake, place, [[1, 7], [2, 8]])
    identity, counted = DeltaTable(place).schema().fields
    assert identity.metadata["delta.identity.highWaterMark"] == 2
    assert counted.metadata["CURRENT_DEFAULT"] == "7"
