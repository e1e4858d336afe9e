"""`run.py SECONDS` gives each fuzzer first inputs from real tables, and then runs it for that long.

What a fuzzer learns stays in build/fuzz/corpus, and an input that breaks it is saved beside that.
"""

import hashlib
import json
import os
import sqlite3  # noqa: F401  As in conftest.py.
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from conftest import ROOT, Lake
from data_files import write_avro
from queries.test_sql_scripts import SCRIPTS, read_records

BUILD = ROOT / "build/fuzz"
COLUMNS = "id BIGINT, net DECIMAL(9,2), region STRING, place STRUCT<tags: ARRAY<STRING>, n: MAP<INT, DATE>>"
PROPERTIES = {
    "iceberg": """'format-version' = 3, write.delete.mode = 'merge-on-read',
                  write.manifest.compression-codec = 'uncompressed'""",
    "delta": "delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name'",
}
CONTRACT = b"""{apiVersion: v3.1.0, kind: DataContract, id: c, version: 1.0.0,
slaProperties: [{property: latency, value: 4, unit: d, element: t.id}],
schema: [{name: t, quality: [{metric: rowCount, mustBeBetween: [1, 9]}], properties: [
  &id {name: id, physicalType: bigint, primaryKey: true, logicalTypeOptions: {minimum: 1, multipleOf: 2}},
  {<<: *id, name: region, physicalType: varchar(5), logicalTypeOptions: {format: email}, enum: [a, b],
   relationships: [{to: regions.name}]}]}]}"""


def avro_log():
    """A Hudi log with one block of Avro records, which Lochan reads but does not write."""

    def sized(content):
        return struct.pack(">i", len(content)) + content

    schema = b'{"type":"record","name":"r","fields":[{"name":"a","type":["null",{"type":"map","values":"long"}]}]}'
    records = struct.pack(">ii", 3, 2) + sized(b"\0") + sized(b"\2\2\2k\2\0")
    header = struct.pack(">iiii", 1, 3, 2, 0) + sized(b"1") + struct.pack(">i", 2) + sized(schema)
    body = header + struct.pack(">q", len(records)) + records + bytes(4)
    return b"#HUDI#" + struct.pack(">q", len(body) + 8) + body + struct.pack(">q", len(body) + 14)


def lineage_events():
    """The start of a run, which tells its input, and its end, which tells its output."""
    source = {"namespace": "lochan", "name": "default.a"}
    origin = source | {"field": "id", "transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}
    facets = {
        "version": {"datasetVersion": "3"},
        "columnLineage": {"fields": {"id": {"inputFields": [origin]}}},
        "lifecycleStateChange": {"lifecycleStateChange": "OVERWRITE"},
    }
    run = {"run": {"runId": "1"}, "job": {"namespace": "spark", "name": "copy"}}
    start = run | {"eventType": "START", "inputs": [source]}
    end = run | {"eventType": "COMPLETE", "outputs": [{"namespace": "file", "name": "/b", "facets": facets}]}
    return f"{json.dumps(start)}\n{json.dumps(end)}".encode()


def first_inputs(lake):
    for kind, properties in PROPERTIES.items():
        lake.sql(f"""
            CREATE TABLE {kind}_t ({COLUMNS}) USING {kind} PARTITIONED BY (region) TBLPROPERTIES ({properties});
            INSERT INTO {kind}_t SELECT i, i / 7, 'north', NULL FROM range(9000) r(i);
            INSERT INTO {kind}_t VALUES (1, 1, NULL, {{tags: ['a'], n: MAP {{1: DATE '2026-02-01'}}}});
            DELETE FROM {kind}_t WHERE id IN (5, 70);
            DELETE FROM {kind}_t WHERE id % 2 = 0 OR id BETWEEN 100 AND 900;""")
    lake.sql("ALTER TABLE iceberg_t CREATE TAG first; ANALYZE TABLE iceberg_t")
    lake.sql("EXPORT CONTRACT iceberg_t TO 'exported.yaml'")
    lake.sql(f"""
        CREATE TABLE hudi_t ({COLUMNS.replace("MAP<INT", "MAP<STRING")}) USING HUDI
        TBLPROPERTIES (type = 'mor', primaryKey = 'id', preCombineField = 'net');
        INSERT INTO hudi_t (id, net) SELECT i, 1 FROM range(5) r(i);
        UPDATE hudi_t SET net = 2 WHERE id = 1; DELETE FROM hudi_t WHERE id IN (2, 3);""")
    write_avro(pa.table({"a": [1, None], "b": [["x"], []], "c": [{"d": 1.5}, None]}), lake.path / "rows.avro")

    def read(pattern):
        return [file.read_bytes() for file in sorted(lake.path.rglob(pattern))]

    return {
        "sql": ["\n".join(r.lines[1:]).split("\n----")[0].encode() for script in SCRIPTS for r in read_records(script)],
        "avro": read("*.avro"),
        "manifest": [file for file in read("*.avro") if b"manifest_entry" in file],
        "manifest_list": read("snap-*.avro"),
        "puffin": read("*.puffin") + read("*.stats"),
        "deletion_vector": [file[5:-4] for file in read("deletion_vector_*.bin")],
        "iceberg_metadata": read("*.metadata.json"),
        "delta_log": [b"".join(read("_delta_log/*.json")[:count]) for count in (1, 2, 5)] + read("_delta_log/*"),
        "hudi_log": [*read(".*.log.*"), b"".join(read(".*.log.*")), avro_log()],
        "contract": [(lake.folder / "exported.yaml").read_bytes(), CONTRACT],
        "lineage_event": [lineage_events()],
        "parquet_footer": [file for file in read("*.parquet") if len(file) < 5000],
    }


def fuzz(name, inputs, seconds):
    assert inputs, f"no first inputs for {name}"
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for content in inputs:
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=4096", "-max_len=16384"]
    command = [BUILD / f"bin/fuzz_{name}", *limits, f"-artifact_prefix={BUILD}/{name}-", corpus]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    print(f"{name}: {done.stderr.splitlines()[-1] if done.returncode == 0 else done.stderr[-6000:]}", flush=True)
    return done.returncode == 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        inputs = first_inputs(Lake(Path(folder)))
    names = sorted(source.stem for source in Path(__file__).parent.glob("*.cc"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(name, inputs[name], sys.argv[1]), names))) else 1


if __name__ == "__main__":
    sys.exit(main())
