"""Iceberg metadata as other writers leave it. Each test makes a table, and then gives its files their habits."""

import gzip
import json
import shutil
import struct
import uuid
from pathlib import Path

import pyarrow as pa
import pytest

from data_files import write_avro_blocks

IDS = "SELECT list(id ORDER BY id) FROM"
THEIRS = ("--lake", "theirs")
ADOPT = "CALL system.register_table('t', 'theirs/default/t'); ALTER TABLE t ADOPT;"


def make(lake, script):
    """Runs the script in another lake, and gives the metadata folder of its table t."""
    lake.sql(script, *THEIRS)
    return lake.folder / "theirs/default/t/metadata"


def edit(folder, change):
    """Lets `change` alter the newest metadata in place."""
    file = max(folder.glob("*.metadata.json"))
    metadata = json.loads(file.read_text())
    change(metadata)
    file.write_text(json.dumps(metadata))


def optional(name, kind, field_id=None):
    return {"name": name, "type": ["null", kind]} | ({} if field_id is None else {"field-id": field_id})


def rename_metadata_files(folder, names):
    files = sorted(folder.glob("*.metadata.json"))
    for file, name in zip(files, names, strict=True):
        text = file.read_text()
        for old, new in zip(files, names, strict=True):
            text = text.replace(old.name, new)
        file.unlink()
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("stems", "hint"),
    [
        (["v1715003877288000000", "v1715003877289000000", "v1715003877290000000"], "1715003877288000000"),
        ([f"0000{i}-{uuid.UUID(int=i)}" for i in range(3)], "2\n"),
        ([f"00000-{uuid.UUID(int=i)}" for i in (3, 1, 2)], None),
        ([str(uuid.UUID(int=i << 120)) for i in (0x12, 0xFF, 0xA0)], None),
    ],
    ids=["nanoseconds", "number for a name", "one number", "no number"],
)
def test_the_newest_file_is_found_however_files_are_named(lake, stems, hint):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
    rename_metadata_files(folder, [f"{stem}.metadata.json" for stem in stems])
    (folder / "version-hint.text").unlink()
    if hint:
        (folder / "version-hint.text").write_text(hint)
    assert lake.value(f"{IDS} iceberg.`{folder.parent}`") == [1, 2, 3]
    assert lake.value(f"{ADOPT} INSERT INTO t VALUES (4); {IDS} iceberg.`{folder.parent}`") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [(".metadata.json", gzip.compress), (".metadata.json.gz", gzip.compress), (".gz.metadata.json", bytes)],
)
def test_gzip_is_known_by_its_bytes(lake, suffix, pack):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id")
    [file] = folder.glob("*.json")
    text = file.read_bytes()
    file.unlink()
    (folder / file.name.replace(".metadata.json", suffix)).write_bytes(pack(text))
    assert lake.value(f"{IDS} iceberg.`{folder.parent}`") == [1]


@pytest.mark.parametrize("came_along", [False, True])
def test_older_files_of_a_table_whose_location_was_changed(lake, came_along):
    folder = make(lake, "CREATE TABLE t TBLPROPERTIES (write.delete.mode = 'merge-on-read') AS FROM range(3) r(id)")
    lake.sql("DELETE FROM t WHERE id = 1", *THEIRS)
    new = lake.folder / "new"
    if came_along:
        folder.parent.rename(new)
    else:
        shutil.copytree(folder, new / "metadata", ignore=shutil.ignore_patterns("*.avro"))
    edit(new / "metadata", lambda metadata: metadata.update(location=str(new)))
    assert lake.value(f"{IDS} iceberg.`new`") == [0, 2]
    script = "CALL system.register_table('t', 'new'); ALTER TABLE t ADOPT; INSERT INTO t VALUES (3)"
    assert lake.value(f"{script}; {IDS} t") == [0, 2, 3]


def test_a_metadata_folder_that_is_spelled_with_another_scheme(lake):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id")
    edit(folder, lambda metadata: metadata["properties"].update({"write.metadata.path": f"file:{folder}/"}))
    folder.parent.rename(lake.folder / "moved")
    assert lake.value(f"{IDS} iceberg.`moved`") == [1]


def test_counters_that_are_too_low_or_absent_give_no_number_out_twice(lake):
    folder = make(
        lake,
        """CREATE TABLE t (id INT, old INT) TBLPROPERTIES ('format-version' = 3);
           INSERT INTO t VALUES (1, 7); INSERT INTO t VALUES (2, 7); ALTER TABLE t DROP COLUMN old""",
    )
    edit(folder, lambda metadata: metadata.update({"last-column-id": 1, "last-sequence-number": 0}))
    edit(folder, lambda metadata: metadata.pop("next-row-id"))
    lake.sql(f"{ADOPT} ALTER TABLE t ADD COLUMN new INT; INSERT INTO t VALUES (3, 8)")
    rows = lake.sql("SELECT *, _row_id, _last_updated_sequence_number FROM t ORDER BY id")
    assert rows == [[1, None, 0, 1], [2, None, 1, 2], [3, 8, 2, 3]]


def test_types_transforms_and_refs_in_capitals(lake):
    folder = make(
        lake, "CREATE TABLE t (id INT, d DECIMAL(9,2)) PARTITIONED BY (bucket(2, id)); INSERT INTO t VALUES (1, 2)"
    )
    file = max(folder.glob("*.json"))
    text = file.read_text()
    for word in ('"int"', '"decimal(', '"bucket[', '"branch"'):
        assert word in text
        text = text.replace(word, word.upper())
    file.write_text(text)
    assert lake.value(f"{ADOPT} INSERT INTO t VALUES (2, 3); {IDS} t") == [1, 2]


def test_days_that_a_manifest_holds_as_plain_integers(lake):
    folder = make(
        lake,
        """CREATE TABLE t PARTITIONED BY (day(d)) TBLPROPERTIES ('write.manifest.compression-codec' = 'uncompressed')
           AS SELECT id, DATE '1969-12-31' + id::INT AS d FROM range(3) r(id)""",
    )
    [manifest] = folder.glob("*-m0.avro")
    ours, date = manifest.read_bytes(), b'{"type":"int","logicalType":"date"}'
    assert date in ours
    manifest.write_bytes(ours.replace(date, b'"int"'.ljust(len(date))).replace(ours[-16:], b"another's marker"))
    assert lake.value(f"{ADOPT} {IDS} t WHERE d < '1970-01-02'") == [0, 1]
    assert lake.value("SELECT min(p.partition.d_day) FROM t.partitions p") == "1969-12-31"


def test_a_partition_field_whose_column_no_schema_remembers(lake):
    folder = make(
        lake,
        """CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p);
           INSERT INTO t VALUES (1, 'a'), (2, 'a'); INSERT INTO t VALUES (3, 'b'); INSERT INTO t VALUES (4, 'b');
           ALTER TABLE t DROP PARTITION FIELD p; ALTER TABLE t DROP COLUMN p;
           ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = 2)""",
    )
    void = {"name": "gone", "transform": "void", "source-id": 2, "field-id": 1000}
    edit(folder, lambda metadata: metadata["schemas"].pop(0))
    edit(folder, lambda metadata: metadata["partition-specs"][-1]["fields"].append(void))
    assert lake.value(f"{ADOPT} INSERT INTO t VALUES (5); SELECT count(*) FROM t.manifests") == 2
    assert lake.value(f"DELETE FROM t WHERE id = 3; {IDS} t") == [1, 2, 4, 5]
    error = lake.fails(
        "ALTER TABLE t SET TBLPROPERTIES (write.delete.mode = 'merge-on-read'); DELETE FROM t WHERE id = 1"
    )
    assert "copy-on-write" in error


def test_a_copy_whose_puffin_footer_is_compressed_is_adopted(lake):
    folder = make(
        lake,
        """CREATE TABLE t TBLPROPERTIES ('format-version' = 3, write.delete.mode = 'merge-on-read')
           AS FROM range(3) r(id); DELETE FROM t WHERE id = 1""",
    )
    copy = folder.parent.rename(lake.folder / "copy")
    [file] = copy.glob("data/*.puffin")
    plain = file.read_bytes()
    [size] = struct.unpack("<I", plain[-12:-8])
    frame = pa.compress(plain[-12 - size : -12], "lz4", asbytes=True)
    file.write_bytes(plain[: -12 - size] + frame + struct.pack("<II", len(frame), 1) + b"PFA1")
    assert lake.value(f"CALL system.register_table('t', 'copy'); ALTER TABLE t ADOPT; {IDS} t") == [0, 2]


def test_encryption_is_refused_by_name(lake):
    assert "encrypted" in lake.fails("CREATE TABLE u (id INT) TBLPROPERTIES ('encryption.key-id' = 'k')")
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id")
    edit(folder, lambda metadata: metadata["properties"].update({"encryption.key-id": "k"}))
    for statement in ("INSERT INTO t VALUES (2)", "ALTER TABLE t UNSET TBLPROPERTIES ('encryption.key-id')"):
        assert "encrypted" in lake.fails(statement, *THEIRS)
    [manifest_list] = folder.glob("snap-*")
    manifest_list.write_bytes(b"AGS1" + bytes(40))
    assert "encrypted" in lake.fails("FROM t", *THEIRS)


def test_paths_are_not_decoded(lake):
    folder = make(lake, "CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 'a/b' AS p")
    assert [path.name for path in (folder.parent / "data").iterdir()] == ["p=a%2Fb"]
    folder.parent.rename(lake.folder / "a%20b")
    assert lake.sql("FROM iceberg.`a%20b`") == [[1, "a/b"]]


def test_only_the_current_metadata_file_need_be_sound(lake):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id")
    (folder / "v0.metadata.json").write_text('{"current-snapshot-id": -1}')
    assert lake.value(f"{IDS} iceberg.`{folder.parent}`") == [1]


def test_a_manifest_in_which_every_value_is_optional(lake):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id")
    [[data]] = lake.sql("SELECT file_path FROM t.files", *THEIRS)
    pair = {"type": "record", "name": "pair", "fields": [optional("key", "int"), optional("value", "bytes")]}
    file = [
        optional("file_path", "string", 100),
        optional("file_format", "string", 101),
        optional("partition", {"type": "record", "name": "partition", "fields": []}, 102),
        optional("record_count", "long", 103),
        optional("file_size_in_bytes", "long", 104),
        optional("upper_bounds", {"type": "array", "items": ["null", pair]}, 128),
    ]
    entry = [optional("status", "int", 0), optional("data_file", {"type": "record", "name": "f", "fields": file}, 2)]
    values = [data, "PARQUET", None, 1, Path(data).stat().st_size, [{"key": 1, "value": struct.pack("<i", 1)}]]
    header = {"avro.schema": json.dumps({"type": "record", "name": "entry", "fields": entry})}
    [manifest] = folder.glob("*-m0.avro")
    write_avro_blocks(manifest, header, [[{"status": 1, "data_file": dict(enumerate(values))}]])

    assert lake.value(f"{ADOPT} SELECT readable_metrics.id.upper_bound FROM t.files") == 1
    assert lake.value(f"INSERT INTO t VALUES (2); DELETE FROM t WHERE id = 1; {IDS} t") == [2]
    assert lake.sql("SELECT data_file.file_path FROM t.entries WHERE status = 2") == [[data]]


def test_columns_that_differ_only_in_case_are_refused_until_one_is_renamed(lake):
    folder = make(lake, "CREATE TABLE t AS SELECT 1 AS id, 2 AS other")
    edit(folder, lambda metadata: metadata["schemas"][0]["fields"][1].update(name="ID"))
    assert "RENAME COLUMN" in lake.fails(f"{ADOPT} FROM t")
    assert lake.records("ALTER TABLE t RENAME COLUMN ID TO two; FROM t") == [{"id": 1, "two": 2}]
