"""Histories for Spark to write, as statements on the table t at {folder}."""

from typing import NamedTuple

ROWS = "(1, 'a', 9, 'x'), (2, 'b', 9, 'x'), (3, 'c', 9, 'y'), (4, 'd', 9, 'y')"
INSERT = f"INSERT INTO t VALUES {ROWS}"
UPSERTS = "SET hoodie.spark.sql.insert.into.operation = upsert"
# An older event, a tie, a newer event and a new key.
LATE_EVENTS = "INSERT INTO t VALUES (1, 'older', 5, 'x'), (2, 'tie', 9, 'x'), (3, 'newer', 10, 'y'), (5, 'e', 1, 'y')"
UPDATE = "UPDATE t SET v = 'updated' WHERE id = 3"
DELETE = "DELETE FROM t WHERE id = 4"
BY_EVENT_TIME = "primaryKey = 'id', orderingFields = 'ts'"
BUCKETS = "hoodie.index.type = 'BUCKET', hoodie.bucket.index.num.buckets = 7, hoodie.bucket.index.hash.field = 'id'"
NEW_FILES = "SET hoodie.parquet.small.file.limit = 0"

ALL_TYPES = """id INT, flag BOOLEAN, big BIGINT, single FLOAT, real DOUBLE, cents DECIMAL(5,2), money DECIMAL(15,4),
    huge DECIMAL(30,10), day DATE, instant TIMESTAMP, wall TIMESTAMP_NTZ, text STRING, bytes BINARY, list ARRAY<INT>,
    lines ARRAY<STRUCT<n: INT, net: DECIMAL(3,2)>>, grid ARRAY<ARRAY<STRING>>, pairs MAP<STRING, INT>,
    place STRUCT<city: STRING, tags: ARRAY<STRING>>, ones ARRAY<STRUCT<n: INT>>"""
ALL_VALUES = f"""(1, true, -9007199254740993, 1.5, -2.25, -999.99, 12345678901.2345,
    -12345678901234567890.0123456789, DATE '1969-12-31', TIMESTAMP '2026-02-01 01:02:03.456789',
    CAST('2026-02-01 01:02:03.000004' AS TIMESTAMP_NTZ), 'é😀', unhex('00ff'), array(1, 2),
    array(named_struct('n', 1, 'net', 0.05)), array(array('a'), array('b', 'c')), map_from_arrays(array('k'), array(1)),
    named_struct('city', 'Oban', 'tags', array('port')), array(named_struct('n', 1))), (2{", NULL" * 18})"""


def create(kind, properties=BY_EVENT_TIME, columns="id INT, v STRING, ts BIGINT, p STRING", by="PARTITIONED BY (p)"):
    properties = ", ".join(filter(None, [f"type = '{kind}'", properties]))
    return f"CREATE TABLE t ({columns}) USING hudi {by} LOCATION '{{folder}}' TBLPROPERTIES ({properties})"


def delete_at(key, ts):
    return f"""MERGE INTO t USING (SELECT {key} AS id, 'gone' AS v, {ts}L AS ts, 'x' AS p) s ON t.id = s.id
               WHEN MATCHED THEN DELETE"""


def changes(*start):
    return [*start, INSERT, UPSERTS, LATE_EVENTS, DELETE]


def all_types(kind, *setup):
    start = [create(kind, "primaryKey = 'id'", ALL_TYPES, by=""), *setup, f"INSERT INTO t VALUES {ALL_VALUES}"]
    return [*start, "UPDATE t SET flag = NOT flag"]


def settings(*pairs):
    return [f"SET hoodie.{pair}" for pair in pairs]


def older(version):
    return changes(
        create("mor", f"{BY_EVENT_TIME}, hoodie.write.table.version = {version}"),
        *settings(f"write.table.version = {version}"),
    )


class History(NamedTuple):
    statements: list[str]
    # A pattern of files that Spark must have left, and one that it must not, or the history has missed its point.
    leaves: str = "**/.*.log.*"
    lacks: str = ".hoodie/metadata"


PARQUET_BLOCKS = "SET hoodie.logfile.data.block.format = parquet"
PENDING_COMPACTION = [
    create("mor"),
    *settings("compact.inline = false", "compact.inline.max.delta.commits = 1"),
    INSERT,
    "DELETE FROM t WHERE id = 3",
    "CALL run_compaction(op => 'schedule', table => 't')",
    "UPDATE t SET v = 'updated' WHERE id = 4",
]
FEW_INSTANTS = settings(
    "keep.min.commits = 2", "keep.max.commits = 3", "clean.commits.retained = 1", "commits.archival.batch = 1"
)
UPDATES = [f"UPDATE t SET ts = {ts} WHERE id = 3" for ts in range(10, 15)]
OVERWRITE = "INSERT OVERWRITE t PARTITION (p = 'x') VALUES (6, 'f', 1)"
WITHOUT_BLOCKING = settings(
    "write.concurrency.mode = NON_BLOCKING_CONCURRENCY_CONTROL",
    "write.lock.provider = org.apache.hudi.client.transaction.lock.InProcessLockProvider",
)
PARTIAL_MERGE = """MERGE INTO t USING (SELECT * FROM VALUES (1, 10L, 'x'), (2, 5L, 'x'), (3, 11L, 'y') s(id, ts, p)) s
                   ON t.id = s.id WHEN MATCHED THEN UPDATE SET ts = s.ts"""
ODD_PARTITIONS = "INSERT INTO t VALUES (1, 'a', 1, NULL), (3, 'c', 1, 'a b%é'), (4, 'd', 1, 'a=b')"
COMPACTED, ARCHIVE = ".hoodie/timeline/*.commit", ".hoodie/timeline/history/*.parquet"

HISTORIES = {
    "cow": History([*changes(create("cow")), OVERWRITE], leaves="**/*.replacecommit"),
    "event_time": History([*changes(create("mor")), delete_at(1, 5), delete_at(2, 10)]),
    "commit_time": History(changes(create("mor", "primaryKey = 'id'"))),
    "parquet_blocks": History(changes(create("mor"), PARQUET_BLOCKS)),
    "partial_updates": History([create("mor"), INSERT, UPDATE, PARTIAL_MERGE]),
    "compaction_pending": History(PENDING_COMPACTION, leaves="**/*.compaction.requested", lacks=COMPACTED),
    # The last log has the positions of a base file that is no longer the newest.
    "compaction_done": History([*PENDING_COMPACTION, "CALL run_compaction(op => 'execute', table => 't')"], COMPACTED),
    "clustering": History(
        [
            create("cow"),
            NEW_FILES,
            INSERT,
            "INSERT INTO t VALUES (5, 'e', 1, 'x')",
            "CALL run_clustering(table => 't', order => 'id')",
        ],
        leaves="**/*.replacecommit",
    ),
    "cleaned_and_archived": History([create("cow"), *FEW_INSTANTS, INSERT, OVERWRITE, *UPDATES], leaves=ARCHIVE),
    "archived_logs": History(
        [
            create("mor"),
            *FEW_INSTANTS,
            *settings("compact.inline = true", "compact.inline.max.delta.commits = 3"),
            INSERT,
            "DELETE FROM t WHERE id = 1",
            *UPDATES,
        ],
        leaves=ARCHIVE,
    ),
    "buckets_without_base_files": History(
        changes(create("mor", f"{BY_EVENT_TIME}, {BUCKETS}"), *WITHOUT_BLOCKING, UPSERTS), lacks="**/*.parquet"
    ),
    "complex_key": History(
        [
            create("mor", "primaryKey = 'id,p', orderingFields = 'ts'", by="PARTITIONED BY (ts, p)"),
            INSERT,
            UPDATE,
            DELETE,
        ]
    ),
    "no_key": History([create("mor", ""), INSERT, UPDATE, DELETE]),
    "odd_partitions": History([create("mor"), ODD_PARTITIONS, "UPDATE t SET v = 'updated'"]),
    "added_column": History(
        [create("mor"), INSERT, UPDATE, "ALTER TABLE t ADD COLUMNS (n INT)", "UPDATE t SET n = 7 WHERE id = 1"]
    ),
    "types_in_avro_blocks": History(all_types("mor")),
    "types_in_parquet_blocks": History(all_types("mor", PARQUET_BLOCKS)),
    "version_6": History(older(6), leaves=".hoodie/*.deltacommit"),
    "version_8": History(older(8)),
}
