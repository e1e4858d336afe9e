"""Writes the data files that other programs leave in folders."""

import json
import struct
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import orc

SYNC = b"sixteen letters!"
AVRO_TYPES = {
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float64(): "double",
    pa.string(): "string",
    pa.date32(): {"type": "int", "logicalType": "date"},
}


def avro_type(kind, name):
    if pa.types.is_list(kind):
        return {"type": "array", "items": ["null", avro_type(kind.value_type, name)]}
    if pa.types.is_struct(kind):
        fields = [{"name": field.name, "type": ["null", avro_type(field.type, field.name)]} for field in kind]
        return {"type": "record", "name": name, "fields": fields}
    return AVRO_TYPES[kind]


def avro_long(number):
    number, encoded = (number << 1) ^ (number >> 63), b""
    while number > 127:
        number, encoded = number >> 7, encoded + bytes([number & 127 | 128])
    return encoded + bytes([number])


def avro_value(value):
    match value:
        case int():
            return avro_long(value)
        case float():
            return struct.pack("<d", value)
        case str():
            return avro_value(value.encode())
        case bytes():
            return avro_long(len(value)) + value
        case list():
            return (avro_long(len(value)) + b"".join(map(avro_optional, value)) if value else b"") + b"\0"
        case dict():
            return b"".join(map(avro_optional, value.values()))
    return avro_long(value.toordinal() - 719163)  # A date.


def avro_optional(value):
    return b"\0" if value is None else b"\2" + avro_value(value)


def write_avro_blocks(path, header, blocks):
    pairs = b"".join(avro_value(key) + avro_value(value) for key, value in header.items())
    parts = [b"Obj\1", avro_long(len(header)), pairs, b"\0", SYNC]
    for records in blocks:
        block = b"".join(map(avro_value, records))
        if header.get("avro.codec") == "deflate":
            block = zlib.compress(block, wbits=-15)
        parts += [avro_long(len(records)), avro_value(block), SYNC]
    path.write_bytes(b"".join(parts))


def write_avro(table, path, codec="null", block_rows=1000):
    header = {"avro.schema": json.dumps(avro_type(pa.struct(table.schema), "row")), "avro.codec": codec}
    blocks = [batch.to_pylist() for batch in table.to_batches(block_rows)]
    write_avro_blocks(path, header | (table.schema.metadata or {}), blocks)


WRITERS = {"parquet": pq.write_table, "orc": orc.write_table, "avro": write_avro}


def write(path, columns, metadata=None, **options):
    """Writes a file in the format that its suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    WRITERS[path.suffix[1:]](pa.table(columns).replace_schema_metadata(metadata), path, **options)
    return path


def add_files(file_format, source="in", more="", table="t"):
    return f"CALL system.add_files('{table}', '{file_format}.`{source}`'{more and ', ' + more});"
