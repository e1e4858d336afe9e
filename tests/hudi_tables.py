"""Looks at the files of Hudi tables, and has a history for Lochan to write and its peers to read."""

import json

CREATE = """CREATE TABLE t (id INT, v STRING, ts BIGINT, p STRING) USING HUDI PARTITIONED BY (p)
            TBLPROPERTIES (type = '{kind}', primaryKey = 'id', preCombineField = 'ts')"""
UPSERTS = "SET hoodie.spark.sql.insert.into.operation = upsert"
# Each step, and the ids and values that it leaves. {first} is the first instant with rows.
STEPS = [
    ("INSERT INTO t VALUES (1, 'a', 9, 'x'), (2, 'b', 9, 'x'), (3, 'c', 9, 'y'), (4, 'd', 9, 'y')", "1a 2b 3c 4d"),
    (f"{UPSERTS}; INSERT INTO t VALUES (1, 'old', 5, 'x'), (2, 'B', 9, 'x'), (5, 'e', 1, 'y')", "1a 2B 3c 4d 5e"),
    ("UPDATE t SET v = 'C' WHERE id = 3", "1a 2B 3C 4d 5e"),
    ("UPDATE t SET v = 'A', ts = 10 WHERE id = 1; UPDATE t SET v = 'old', ts = 1 WHERE id = 2", "1A 2B 3C 4d 5e"),
    ("DELETE FROM t WHERE id = 4", "1A 2B 3C 5e"),
    (
        """MERGE INTO t USING (VALUES (2, 'x'), (3, 'y'), (4, 'y')) s(id, p) ON t.id = s.id
           WHEN MATCHED AND t.id = 2 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'm'
           WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'D', 2, s.p)""",
        "1A 3m 4D 5e",
    ),
    ("UPDATE t SET p = 'x' WHERE id = 5", "1A 3m 4D 5e"),
    ("OPTIMIZE t", "1A 3m 4D 5e"),
    ("INSERT OVERWRITE t PARTITION (p = 'x') VALUES (6, 'f', 1), (7, 'g', 1)", "3m 4D 6f 7g"),
    ("RESTORE TABLE t TO VERSION AS OF {first}", "1a 2b 3c 4d"),
    ("DELETE FROM t WHERE p = 'x'", "3c 4d"),
    ("ALTER TABLE t ADD COLUMN n INT", "3c 4d"),
    ("INSERT INTO t (id, v, ts, p, n) VALUES (8, 'h', 1, 'y', 8); UPDATE t SET n = 3 WHERE id = 3", "3c 4d 8h"),
    ("VACUUM t RETAIN 0 HOURS FORCE", "3c 4d 8h"),
    ("ERASE FROM t WHERE id = 4 FORCE", "3c 8h"),
    ("INSERT OVERWRITE t (id, v, ts, p) VALUES (9, 'i', 1, 'y')", "9i"),
]


def in_order(records):
    """Rows as dicts, in an order that depends only on their values."""
    return sorted(records, key=lambda record: json.dumps(record, sort_keys=True, default=str))


def run_steps(lake, kind):
    """Yields each statement once it has run, with the rows that Lochan then reads."""
    lake.sql(CREATE.format(kind=kind))
    first = None
    for statement, left in STEPS:
        rows = in_order(lake.records(f"{statement.format(first=first)}; SELECT * FROM t"))
        assert " ".join(f"{row['id']}{row['v']}" for row in rows) == left, statement
        first = first or lake.version("default.t")
        yield statement, rows


def completed(folder, action="*commit"):
    """The files of a table's completed instants, oldest first."""
    return sorted((folder / ".hoodie/timeline").glob(f"*_*.{action}"))


def instant_of(file):
    return file.name.split("_")[0]


def drop_checksums(folder):
    """Hadoop keeps one beside each local file, and would refuse a file that a test has edited."""
    for file in folder.rglob(".*.crc"):
        file.unlink()
