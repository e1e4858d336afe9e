"""Random filters and changes, run on Lochan and on a plain DuckDB table, must give the same rows."""

import json
import random

import duckdb
import pytest

VALUES = {
    "n": ["-2147483648", "-11", "-1", "0", "1", "7", "10", "2147483647"],
    "x": ["'-inf'::DOUBLE", "-1.5", "'-0.0'::DOUBLE", "0", "2.25", "'inf'::DOUBLE", "'nan'::DOUBLE"],
    "price": ["-999.99", "-0.01", "0", "1.28", "10.50", "999.99"],
    "code": ["'a'", "'ab'", "'abz'", "'b'", "'é'", "'😀'", f"'{'a' * 40}é'", f"'{'a' * 40}z'"],
    "day": ["DATE '1969-12-31'", "DATE '1970-01-01'", "DATE '2026-01-31'", "DATE '2026-02-01'"],
    "moment": [f"TIMESTAMP '{t}'" for t in ("1969-12-31 23:59:59.999999", "2026-01-31 23:00:00.0005", "2026-02-01")],
}
COLUMNS = "id INT, n INT, x DOUBLE, price DECIMAL(5,2), code VARCHAR, day DATE, moment TIMESTAMP WITHOUT TIME ZONE"
LAYOUTS = [
    "USING ICEBERG",
    "USING ICEBERG PARTITIONED BY (truncate(10, n), month(moment))",
    "USING ICEBERG PARTITIONED BY (bucket(3, code), year(day))",
    "USING ICEBERG PARTITIONED BY (x, truncate(2, code))",
    "USING DELTA",
    "USING DELTA PARTITIONED BY (day, price)",
]
# One row for the whole table. Adding zero drops the sign of -0.0, which Parquet dictionaries do not keep.
CONTENT = "SELECT coalesce(list(row(id, n, x + 0, price, code, day, moment)::VARCHAR ORDER BY id), []) AS rows FROM t"


class Statements:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.next_id = 0

    def value(self, column):
        return "NULL" if self.random.random() < 0.15 else self.random.choice(VALUES[column])

    def condition(self, depth=2, prefix=""):
        pick = self.random.choice
        if depth and self.random.random() < 0.6:
            left, right = self.condition(depth - 1, prefix), self.condition(depth - 1, prefix)
            return f"{pick(['', 'NOT '])}({left} {pick(['AND', 'OR'])} {right})"
        column = pick(list(VALUES))
        a, b = self.value(column), self.value(column)
        comparisons = [f"{op} {a}" for op in ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM")]
        tests = ["IS NULL", "IS NOT NULL", f"IN ({a}, {b})", f"NOT IN ({a}, {b})", f"BETWEEN {a} AND {b}"]
        special = {"code": ["LIKE 'a%'", "NOT LIKE 'ab%'"], "day": [f"> {self.value('moment')}"]}.get(column, [])
        return f"({prefix}{column} {pick(comparisons + tests + special)})"

    def rows(self, ids):
        return ", ".join(f"({i}, {', '.join(self.value(column) for column in VALUES)})" for i in ids)

    def new_ids(self):
        first, self.next_id = self.next_id, self.next_id + self.random.randint(1, 4)
        return list(range(first, self.next_id))

    def change(self):
        column = self.random.choice(list(VALUES))
        kind = self.random.choice(["insert"] * 4 + ["update", "update", "delete", "merge"])
        if kind == "insert":
            return f"INSERT INTO t VALUES {self.rows(self.new_ids())}"
        if kind == "update":
            return f"UPDATE t SET {column} = {self.value(column)} WHERE {self.condition()}"
        if kind == "delete":
            return f"DELETE FROM t WHERE {self.condition()} AND {self.condition(0)}"
        ids = self.random.sample(range(self.next_id), min(3, self.next_id)) + self.new_ids()
        return f"""MERGE INTO t USING (VALUES {self.rows(ids)}) s(id, {", ".join(VALUES)}) ON t.id = s.id
                   WHEN MATCHED AND {self.condition(0, "t.")} THEN DELETE
                   WHEN MATCHED THEN UPDATE SET {column} = s.{column}
                   WHEN NOT MATCHED THEN INSERT VALUES (s.id, {", ".join(f"s.{c}" for c in VALUES)})
                   WHEN NOT MATCHED BY SOURCE AND {self.condition(0, "t.")} THEN UPDATE SET n = 7"""


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", [1, 2])
def test_random_statements_agree_with_a_plain_table(lake, layout, seed):
    statements = Statements(f"{seed} {layout}")
    peer = duckdb.connect()
    peer.execute(f"PRAGMA disable_optimizer; CREATE TABLE t ({COLUMNS})")
    script, queries, expected = [f"CREATE TABLE t ({COLUMNS}) {layout}"], [], []
    for _ in range(30):
        change = statements.change()
        peer.execute(change)
        script.append(change)
        conditions = [statements.condition() for _ in range(3)]
        for query in [CONTENT, *(f"{s} WHERE {c}" for c in conditions for s in (CONTENT, "SELECT count(*) FROM t"))]:
            script.append(query)
            queries.append(f"{query} after {change}")
            expected.append(json.loads(json.dumps(peer.execute(query).fetchone())))
    for query, want, got in zip(queries, expected, lake.sql(";\n".join(script)), strict=True):
        assert got == want, query
