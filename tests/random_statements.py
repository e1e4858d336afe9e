"""Seeded random statements on a table t, in SQL that Lochan and DuckDB both run."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    type: str
    values: list[str]
    transforms: list[str]
    wider: str | None = None


MOMENTS = [f"TIMESTAMP '{t}'" for t in ("1969-12-31 23:59:59.999999", "2026-01-31 23:00:00.0005", "2026-02-01")]
KINDS = {
    "n": Kind(
        "INT",
        ["-2147483640", "-11", "-1", "0", "1", "7", "10", "2147483647"],
        ["{}", "bucket(3, {})", "truncate(10, {})"],
        "BIGINT",
    ),
    "x": Kind(
        "DOUBLE", ["'-inf'::DOUBLE", "-1.5", "'-0.0'::DOUBLE", "0", "2.25", "'inf'::DOUBLE", "'nan'::DOUBLE"], ["{}"]
    ),
    "price": Kind(
        "DECIMAL(5,2)",
        ["-999.99", "-0.01", "0", "1.28", "10.50", "999.99"],
        ["{}", "bucket(2, {})"],
        "DECIMAL(20,2)",
    ),
    "code": Kind(
        "VARCHAR",
        ["'a'", "'ab'", "'abz'", "'b'", "'é'", "'😀'", f"'{'a' * 40}é'", f"'{'a' * 40}z'"],
        ["{}", "bucket(3, {})", "truncate(2, {})"],
    ),
    "day": Kind(
        "DATE",
        ["DATE '1969-12-31'", "DATE '1970-01-01'", "DATE '2026-01-31'", "DATE '2026-02-01'"],
        ["{}", "year({})", "month({})"],
    ),
    "moment": Kind("TIMESTAMP WITHOUT TIME ZONE", MOMENTS, ["month({})", "day({})", "hour({})"]),
}


class Statements:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.columns = dict(KINDS)  # All but id, by name.
        self.next_id = 0

    def definition(self):
        return ", ".join(["id INT", *(f"{name} {kind.type}" for name, kind in self.columns.items())])

    def row(self):
        """A whole row as text. Adding zero drops the sign of -0.0, which Parquet dictionaries do not keep."""
        values = (f"{name} + 0" if kind.type == "DOUBLE" else name for name, kind in self.columns.items())
        return f"row(id, {', '.join(values)})::VARCHAR"

    def column(self):
        return self.random.choice(list(self.columns))

    def value(self, column):
        return "NULL" if self.random.random() < 0.15 else self.random.choice(self.columns[column].values)

    def condition(self, depth=2, prefix=""):
        pick = self.random.choice
        if depth and self.random.random() < 0.6:
            left, right = self.condition(depth - 1, prefix), self.condition(depth - 1, prefix)
            return f"{pick(['', 'NOT '])}({left} {pick(['AND', 'OR'])} {right})"
        column = self.column()
        a, b = self.value(column), self.value(column)
        comparisons = [f"{op} {a}" for op in ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM")]
        tests = ["IS NULL", "IS NOT NULL", f"IN ({a}, {b})", f"NOT IN ({a}, {b})", f"BETWEEN {a} AND {b}"]
        special = {"VARCHAR": ["LIKE 'a%'", "NOT LIKE 'ab%'"], "DATE": [f"> {pick(MOMENTS)}"]}
        return f"({prefix}{column} {pick(comparisons + tests + special.get(self.columns[column].type, []))})"

    def rows(self, ids):
        return ", ".join(f"({i}, {', '.join(self.value(column) for column in self.columns)})" for i in ids)

    def new_ids(self):
        first, self.next_id = self.next_id, self.next_id + self.random.randint(1, 6)
        return list(range(first, self.next_id))

    def change(self):
        column, names = self.column(), ", ".join(["id", *self.columns])
        kind = self.random.choice(["insert"] * 4 + ["update", "update", "delete", "merge"])
        if kind == "insert":
            return f"INSERT INTO t ({names}) VALUES {self.rows(self.new_ids())}"
        if kind == "update":
            return f"UPDATE t SET {column} = {self.value(column)} WHERE {self.condition()}"
        if kind == "delete":
            return f"DELETE FROM t WHERE {self.condition()} AND {self.condition(0)}"
        ids = self.random.sample(range(self.next_id), min(3, self.next_id)) + self.new_ids()
        return f"""MERGE INTO t USING (VALUES {self.rows(ids)}) s({names}) ON t.id = s.id
                   WHEN MATCHED AND {self.condition(0, "t.")} THEN DELETE
                   WHEN MATCHED THEN UPDATE SET {column} = s.{column}
                   WHEN NOT MATCHED THEN INSERT ({names}) VALUES (s.id, {", ".join(f"s.{c}" for c in self.columns)})
                   WHEN NOT MATCHED BY SOURCE AND {self.condition(0, "t.")}
                     THEN UPDATE SET {column} = {self.value(column)}"""


class Evolutions(Statements):
    """Also Iceberg's changes of definition. Each is a statement for Lochan and one for DuckDB, or None."""

    def __init__(self, seed):
        super().__init__(seed)
        self.transforms = {}  # By column.
        self.sorted_by = None

    def changes(self):
        return [self.add, self.drop, self.rename, self.widen, self.move, self.sort, *[self.partition] * 3]

    def evolve(self):
        while not (change := self.random.choice(self.changes())(self.column())):
            pass
        ours, theirs = change
        return f"ALTER TABLE t {ours}", theirs and f"ALTER TABLE t {theirs}"

    def free_name(self):
        """From a small stock, so that the names of dropped columns come back."""
        return next(name for name in [*KINDS, *(f"c{i}" for i in range(99))] if name not in self.columns)

    def is_in_use(self, column):
        return column in self.transforms or column == self.sorted_by

    def default(self, kind):
        return f" DEFAULT {kind.values[1]}" if self.random.random() < 0.3 else ""

    def add(self, _):
        name, kind = self.free_name(), self.random.choice(list(KINDS.values()))
        self.columns[name] = kind
        return (f"ADD COLUMN {name} {kind.type}{self.default(kind)}",) * 2

    def drop(self, column):
        if self.is_in_use(column) or len(self.columns) < 3:
            return None
        del self.columns[column]
        return (f"DROP COLUMN {column}",) * 2

    def rename(self, column):
        if self.is_in_use(column):
            return None
        name = self.free_name()
        self.columns[name] = self.columns.pop(column)
        return (f"RENAME COLUMN {column} TO {name}",) * 2

    def widen(self, column):
        kind = self.columns[column]
        if not kind.wider:
            return None
        self.columns[column] = Kind(kind.wider, kind.values, kind.transforms)
        return (f"ALTER COLUMN {column} TYPE {kind.wider}",) * 2

    def move(self, column):
        return f"ALTER COLUMN {column} FIRST", None

    def sort(self, column):
        self.sorted_by = column
        return f"WRITE ORDERED BY {column} {self.random.choice(['ASC', 'DESC'])}", None

    def partition(self, column):
        if column in self.transforms:
            return f"DROP PARTITION FIELD {self.transforms.pop(column)}", None
        if len(self.transforms) == 2:
            return None
        self.transforms[column] = self.random.choice(self.columns[column].transforms).format(column)
        return f"ADD PARTITION FIELD {self.transforms[column]}", None


class DeltaEvolutions(Evolutions):
    """The changes of definition that a Delta table takes, with or without column mapping."""

    def __init__(self, seed, is_mapped, partition):
        super().__init__(seed)
        self.is_mapped, self.partitioned_by = is_mapped, partition

    def changes(self):
        return [self.add, self.widen, self.move, *([self.drop, self.rename] if self.is_mapped else [])]

    def default(self, kind):
        return ""

    def is_in_use(self, column):
        return column == self.partitioned_by
