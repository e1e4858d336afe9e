"""Looks at and changes the files in a table's folder."""

import gzip
import os
import time
from urllib.parse import unquote

import fastavro
import pyarrow.parquet as pq

from delta_logs import DAY_S

NO_RETENTION = """'history.expire.max-snapshot-age-ms' = 1, hoodie.clean.hours.retained = 0,
                  delta.deletedFileRetentionDuration = 'interval 1 millisecond'"""
TARGET_SIZE = {
    "iceberg": "write.target-file-size-bytes",
    "delta": "delta.targetFileSize",
    "hudi": "hoodie.parquet.max.file.size",
}
# What follows the columns in CREATE TABLE, for each way of recording changes.
KINDS = {
    "iceberg": "USING ICEBERG {} TBLPROPERTIES ('write.metadata.compression-codec' = 'gzip')",
    "iceberg-positions": """USING ICEBERG {} TBLPROPERTIES (
        'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')""",
    "iceberg-vectors": """USING ICEBERG {} TBLPROPERTIES (
        'format-version' = 3, 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')""",
    "delta": "USING DELTA {} TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.checkpointInterval = 3)",
    "delta-vectors": """USING DELTA {} TBLPROPERTIES (
        delta.enableDeletionVectors = true, delta.enableRowTracking = true, delta.checkpointPolicy = 'v2',
        delta.checkpointInterval = 2, delta.columnMapping.mode = 'name', delta.enableInCommitTimestamps = true)""",
    "hudi": "USING HUDI {}",
    "hudi-logs": "USING HUDI {} TBLPROPERTIES (type = 'mor', hoodie.parquet.compression.codec = 'uncompressed')",
}


def files(place):
    return {path for path in place.rglob("*") if path.is_file()}


def data_files(place):
    return {
        path for path in files(place) if path.suffix == ".parquet" and not {"_delta_log", ".hoodie"} & {*path.parts}
    }


def plant(path, days_old, content=b"stray"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    backdate([path], days_old)
    return path


def backdate(paths, days):
    then = time.time() - days * DAY_S
    for path in paths:
        os.utime(path, (then, then))


def decoded(path):
    raw = path.read_bytes()
    if raw.startswith(b"PAR1"):
        return repr(pq.ParquetFile(path).read().to_pylist()).encode() + raw
    if raw.startswith(b"Obj\x01"):
        with path.open("rb") as file:
            return repr(list(fastavro.reader(file))).encode() + raw
    return gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw


def traces(place, text):
    """The files and folders that have the text in their names, or in their decoded contents."""
    assert files(place)
    named = [path for path in place.rglob("*") if text in unquote(path.name)]
    return named + [path for path in files(place) if text.encode() in decoded(path)]
