"""Tables that have mirrors, and random histories for them."""

import random
from dataclasses import dataclass

MERGE_ON_READ = ", ".join(f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update", "merge"))


@dataclass(frozen=True)
class Source:
    format: str
    properties: str
    mirrors: tuple[str, ...]
    renames: bool = True  # Whether it can rename and drop columns.

    def create(self, columns="id INT, p STRING, n INT", layout="PARTITIONED BY (p)"):
        properties = f"TBLPROPERTIES ({self.properties})" if self.properties else ""
        return f"CREATE TABLE t ({columns}) USING {self.format} {layout} {properties};"

    @property
    def add(self):
        return "".join(f"ALTER TABLE t ADD FORMAT {mirror};" for mirror in self.mirrors)


SOURCES = {
    "iceberg": Source("iceberg", "", ("delta",)),
    "iceberg-positions": Source("iceberg", MERGE_ON_READ, ("delta",)),
    "iceberg-vectors": Source("iceberg", f"'format-version' = 3, {MERGE_ON_READ}", ("delta",)),
    "delta": Source("delta", "delta.enableChangeDataFeed = true", ("iceberg",), renames=False),
    "delta-vectors": Source(
        "delta",
        "delta.enableDeletionVectors = true, delta.enableRowTracking = true, delta.columnMapping.mode = 'name'",
        ("iceberg",),
    ),
    "hudi": Source("hudi", "primaryKey = 'id'", ("delta", "iceberg"), renames=False),
}


def place_of(lake):
    return lake.path / "default" / "t"


def by_path(lake, table_format):
    return f"{table_format}.`{place_of(lake)}`"


def random_history(lake, source, seed, steps):
    """Statements for the table of `source.create()`. Each is made once the one before it has run."""
    rng, versions, extras = random.Random(seed), [], []
    for step in range(steps):
        condition = rng.choice([f"id % 4 = {rng.randrange(4)}", f"id % 7 = {rng.randrange(7)}", "p = 'b'"])
        partitions = ["'a'", "'a'", "'b'", "'c/d %20'", "NULL"]
        rows = "VALUES " + ", ".join(f"({step * 10 + i}, {rng.choice(partitions)}, 0)" for i in range(6))
        insert, delete = f"INSERT INTO t (id, p, n) {rows}", f"DELETE FROM t WHERE {condition}"
        choices = [
            insert,
            delete,
            f"UPDATE t SET n = n + 1 WHERE {condition}",
            f"UPDATE t SET p = 'b' WHERE {condition}",
            f"""MERGE INTO t USING (SELECT * FROM range({step * 10 - 14}, {step * 10 + 2}) r(k)) s ON id = k
                WHEN MATCHED AND k % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = k
                WHEN NOT MATCHED THEN INSERT (id, p, n) VALUES (k, 'a', 1)""",
            f"BEGIN; {insert}; {delete}; COMMIT",
            rng.choice(["OPTIMIZE t", "VACUUM t RETAIN 0 HOURS FORCE", f"ERASE FROM t WHERE id = {step} FORCE"]),
            "COLUMN",
            f"RESTORE t VERSION AS OF {rng.choice(versions)}" if versions else insert,
        ]
        statement = insert if step < 2 else rng.choice(choices)
        if statement == "COLUMN":
            statement = change_columns(rng, extras, source.renames)
        if statement.startswith(("VACUUM", "ERASE", "ALTER")):
            versions.clear()
        yield statement
        versions.append(lake.version("default.t"))


def change_columns(rng, extras, renames):
    """With few names, so that they come back."""
    free = [name for name in (f"x{i}" for i in range(2 if renames else 100)) if name not in extras]
    if renames and extras and (not free or rng.random() < 0.6):
        old = extras.pop(rng.randrange(len(extras)))
        if not free or rng.random() < 0.5:
            return f"ALTER TABLE t DROP COLUMN {old}"
        extras.append(free[0])
        return f"ALTER TABLE t RENAME COLUMN {old} TO {free[0]}"
    extras.append(free[0])
    return f"ALTER TABLE t ADD COLUMN {free[0]} INT; UPDATE t SET {free[0]} = id WHERE id % 2 = 0"
