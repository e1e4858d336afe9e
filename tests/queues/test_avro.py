"""Avro messages, bare and in Confluent's framing."""

import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest

from .brokers import Pipeline
from .mocks import schema_registry


def record(**fields):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": "event", "namespace": "shop", "fields": fields}


def encoded(schema, value):
    fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
    return out.getvalue()


@pytest.fixture
def registry():
    with schema_registry() as registry:
        yield registry


def framed(registry, number, schema, value, **more):
    registry.schemas[number] = {"schema": json.dumps(schema)} | more
    return b"\0" + number.to_bytes(4) + encoded(schema, value)


def source(either, registry, **more):
    return either.source(**{"format": "avro", "schemaRegistry": f"http://{registry.address}"} | more)


def test_each_type_arrives(lake, either, using):
    schema = record(
        id="long",
        name=["null", "string"],
        raw="bytes",
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        day={"type": "int", "logicalType": "date"},
        at={"type": "long", "logicalType": "timestamp-millis"},
        kind={"type": "enum", "name": "kind", "symbols": ["A", "B"]},
        tags={"type": "array", "items": "kind"},
        counts={"type": "map", "values": "double"},
    )
    value = {"name": "é", "raw": b"\xff", "price": Decimal("1.25"), "day": date(2026, 3, 1), "kind": "B"}
    value |= {"at": datetime(2026, 3, 1, 12, tzinfo=UTC), "tags": ["A"], "counts": {"k": 0.5}}
    pipeline = Pipeline(lake, either.source(format="avro", avroSchema=json.dumps(schema)), using=using)
    for number in [1, 2]:
        either.send([encoded(schema, value | {"id": number})])
        pipeline.run()
    rest = ["é", "ff", Decimal("1.25"), "2026-03-01", "2026-03-01T12:00:00Z", "B", ["A"], [["k", Decimal("0.5")]]]
    assert pipeline.rows() == [[1, *rest], [2, *rest]]


def test_values_that_break_their_schema_go_to_the_quarantine(lake, topic):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 2}
    schema = record(id="int", name="string", price=price, at={"type": "long", "logicalType": "timestamp-millis"})
    loose = record(id="long", name="bytes", price="bytes", at="long")
    good = {"id": 1, "name": b"a", "price": b"\1", "at": 0}
    faults = [{"id": 1 << 40}, {"name": b"\xff"}, {"price": b"\x7f"}, {"price": b"\1" * 20}, {"at": 1 << 62}]
    whole = encoded(loose, good)
    bad = [b"", whole[:-1], whole + b"\0", b"\xff" * 30, *(encoded(loose, good | fault) for fault in faults)]
    topic.send([*bad, None, whole], partition=0)
    pipeline = Pipeline(lake, topic.source(format="avro", avroSchema=json.dumps(schema)), "id, _metadata.offset")
    pipeline.run()
    assert pipeline.rows() == [[1, len(bad) + 1]]
    assert len(pipeline.rejects()) == len(bad)
    assert all("does not fit its Avro schema" in reason for _, reason, _ in pipeline.rejects())


def test_framed_bytes_have_no_length(lake, topic, registry):
    registry.schemas[1] = {"schema": '"bytes"'}
    topic.send([b"\0\0\0\0\1" + value for value in (b"\2a", b"abc")])
    pipeline = Pipeline(lake, source(topic, registry))
    pipeline.run()
    assert pipeline.rows() == [["0261"], ["616263"]]


def test_schemas_evolve_and_each_is_fetched_once(lake, either, registry):
    first = record(id="int", name="string")
    second = record(city=["null", "string"], id="long")
    either.send([framed(registry, 1, first, {"id": 1, "name": "a"})])
    pipeline = Pipeline(lake, source(either, registry, maxBytesPerTrigger=1))
    pipeline.run()
    registry.asked.clear()
    lake.sql("ALTER TABLE t ALTER COLUMN id TYPE BIGINT")
    for i in [2, 3]:
        either.send([framed(registry, 300, second, {"id": i << 40, "city": "c"})])
        either.send([framed(registry, 1, first, {"id": i, "name": "b"})])
    pipeline.run()
    assert pipeline.rows() == [
        [1, "a", None],
        [2, "b", None],
        [3, "b", None],
        [2 << 40, None, "c"],
        [3 << 40, None, "c"],
    ]
    assert sorted(registry.asked) == ["/schemas/ids/1", "/schemas/ids/300"]


def test_messages_whose_schema_is_of_no_use_go_to_the_quarantine(lake, either, registry):
    good = record(id="long")
    reasons = {
        b"{}": "framing",
        b"\0\0\0\0\x63\2": "schema 99: the registry does not have it",
        framed(registry, 2, record(id="string"), {"id": "x"}): "column id is BIGINT, and cannot take STRING",
        framed(registry, 3, record(id="long", more="long"), {"id": 1, "more": 1}): "column more is new",
        framed(registry, 4, good, {"id": 1}, schemaType="PROTOBUF"): "it is PROTOBUF",
        framed(registry, 5, good, {"id": 1}, references=[{"name": "shop.Address"}]): "refers to shop.Address",
        framed(registry, 6, record(id=["long", "string"]), {"id": 1}): "union",
    }
    either.send([*reasons, framed(registry, 1, good, {"id": 5})])
    pipeline = Pipeline(lake, source(either, registry, schema="id BIGINT"))
    pipeline.run()
    assert pipeline.rows() == [[5]]
    for message, reason in reasons.items():
        query = f"SELECT reason FROM t_quarantine WHERE CAST(record AS BLOB) = unhex('{message.hex()}')"
        assert reason in lake.value(query)


def test_a_registry_that_cannot_be_asked_stops_the_run_and_loses_nothing(lake, either, registry):
    either.send([framed(registry, 1, "string", "hello")])
    assert "404" in Pipeline(lake, source(either, registry, schemaRegistry=f"http://{registry.address}/wrong")).fails()
    registry.login = "me:sesame"
    assert "denied" in Pipeline(lake, source(either, registry)).fails()
    lake.sql("CREATE CREDENTIAL r (TYPE PASSWORD, USER 'me', PASSWORD 'sesame')")
    pipeline = Pipeline(lake, source(either, registry, schemaRegistryCredential="r"))
    registry.is_down = True
    assert "503" in pipeline.fails(75)
    registry.is_down = False
    pipeline.run()
    assert lake.records("FROM t") == [{"value": "hello"}]


def test_a_given_schema_that_is_not_one_is_an_error(lake, topic):
    assert (
        "cannot use avroSchema: it is not valid" in Pipeline(lake, topic.source(format="avro", avroSchema="{")).fails()
    )
