"""Lochan reads the Hudi tables that Spark writes."""

import pytest

from hudi_tables import completed, drop_checksums, in_order, instant_of

from .hudi_histories import HISTORIES, INSERT, UPDATE, UPSERTS, create

READ_OPTIMIZED = {"datasource.query.type": "read_optimized"}
SLOW = {"archived_logs", "parquet_blocks", "version_6", "version_8", "no_key", "complex_key"}


def ids(lake, source):
    return [key for [key] in lake.sql(f"SELECT id FROM {source} ORDER BY id")]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.full] if name in SLOW else []) for name in HISTORIES]
)
def test_history(hudi_spark, name):
    statements, leaves, lacks = HISTORIES[name]
    folder = hudi_spark.play(statements)
    assert list(folder.glob(leaves))
    assert not list(folder.glob(lacks))
    assert hudi_spark.agrees_on(folder)
    hudi_spark.agrees_on(folder, READ_OPTIMIZED)


def test_filters_time_travel_and_changes_see_merged_rows(lake, hudi_spark):
    folder = hudi_spark.play(HISTORIES["event_time"].statements)
    t = f"hudi.`{folder}`"
    assert hudi_spark.agrees_on(folder, where="v IN ('older', 'c', 'newer')") == [[3, "newer", 10, "y"]]
    instants = [instant_of(file) for file in completed(folder)]
    for instant in instants:
        theirs = hudi_spark.read(folder, {"as.of.instant": instant})
        assert in_order(lake.records(f"SELECT * FROM {t} TIMESTAMP AS OF '{instant}'")) == theirs
    changes = lake.sql(f"SELECT id, v, _change_type FROM table_changes('{t}', {instants[2]}) ORDER BY id")
    assert changes == [[2, "tie", "delete"], [4, "d", "delete"]]


def test_only_completed_instants_count(lake, hudi_spark):
    folder = hudi_spark.play([create("mor"), INSERT, UPDATE])
    first, second = completed(folder)
    second.unlink()
    assert hudi_spark.agrees_on(folder, where="id = 3") == [[3, "c", 9, "y"]]
    first.unlink()
    assert ids(lake, f"hudi.`{folder}`") == []


def test_an_instant_that_ends_late_is_among_later_changes(lake, hudi_spark):
    folder = hudi_spark.play([create("cow"), *(f"INSERT INTO t VALUES ({n}, 'v', 1, '{n}')" for n in (1, 2, 3))])
    _, slow, quick = completed(folder)
    slow.rename(slow.with_name(f"{instant_of(slow)}_{quick.stem.split('_')[1][:12]}59999.commit"))
    assert ids(lake, f"table_changes('hudi.`{folder}`', {instant_of(quick)})") == [2, 3]


def test_empty_and_torn_logs_are_passed_over(hudi_spark):
    folder = hudi_spark.play([create("mor"), INSERT, UPDATE])
    drop_checksums(folder)
    [log] = folder.glob("*/.*.log.1_*")
    block = log.read_bytes()
    log.with_name(log.name.replace(".log.1_", ".log.2_")).write_bytes(block[:-40] + block + block[:50])
    log.write_bytes(b"")  # As a first try at the task leaves it. The commit names the second.
    commit = completed(folder)[-1]
    commit.write_bytes(commit.read_bytes().replace(b".log.1_", b".log.2_"))
    assert hudi_spark.agrees_on(folder, where="id = 3") == [[3, "updated", 9, "y"]]


@pytest.mark.parametrize("instant", ["00000000000000001", "20200201010203"])
def test_odd_instants(hudi_spark, instant):
    version = "hoodie.write.table.version = 6"  # Its commits are JSON, which a test can edit.
    folder = hudi_spark.play([create("cow", f"primaryKey = 'id', {version}"), f"SET {version}", INSERT, UPDATE])
    drop_checksums(folder)
    first = min(folder.glob(".hoodie/*.commit"))
    first.write_text(first.read_text().replace(first.stem, instant))
    for file in list(folder.rglob(f"*{first.stem}*")):
        file.rename(file.with_name(file.name.replace(first.stem, instant)))
    assert [row[1] for row in hudi_spark.agrees_on(folder)] == ["a", "b", "updated", "d"]


def test_an_unknown_payload_class_is_refused(lake, hudi_spark):
    folder = hudi_spark.play([create("mor"), INSERT, UPDATE])
    properties = folder / ".hoodie/hoodie.properties"
    custom = properties.read_text().replace("EVENT_TIME_ORDERING", "CUSTOM")
    properties.write_text(custom + "hoodie.compaction.payload.class=com.example.Caf\\u00E9Payload\n")
    assert "com.example.CaféPayload" in lake.fails(f"SELECT * FROM hudi.`{folder}`")


def test_an_empty_partition_value_is_null_only_in_spark(lake, hudi_spark):
    folder = hudi_spark.play([create("cow"), "INSERT INTO t VALUES (1, 'a', 1, NULL), (2, 'b', 1, '')"])
    assert [row["p"] for row in hudi_spark.read(folder)] == [None, None]
    assert ids(lake, f"hudi.`{folder}` WHERE p IS NULL") == [1]
    assert ids(lake, f"hudi.`{folder}` WHERE p = ''") == [2]


def test_a_timestamp_in_milliseconds_orders_deletes_and_is_not_written(lake, hudi_spark):
    """Flink makes such tables and Spark cannot, so its deletes are given milliseconds and then relabelled."""
    start = 1_700_000_000
    folder = hudi_spark.play(
        [
            create("mor", columns="id INT, ts TIMESTAMP, _hoodie_is_deleted BOOLEAN", by=""),
            f"INSERT INTO t SELECT int(id), timestamp_seconds({start + 9}), false FROM range(2)",
            UPSERTS,
            f"INSERT INTO t SELECT int(id), timestamp_micros(({start + 5} + 5 * id) * 1000), true FROM range(2)",
        ]
    )
    for file in [*completed(folder), *folder.glob(".*.log.*")]:
        file.write_bytes(file.read_bytes().replace(b"timestamp-micros", b"timestamp-millis"))
    assert ids(lake, f"hudi.`{folder}`") == [0]
    assert "timestamp-millis" in lake.fails(f"DELETE FROM hudi.`{folder}`")
