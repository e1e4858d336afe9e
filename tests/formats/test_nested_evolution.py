"""Seeded changes to nested Iceberg columns, checked against a model that keeps each row's values by field id."""

import itertools
import json
import random
from dataclasses import dataclass, field

import pytest

NAMES = "abcde"  # Few, so that names come back and swap.
STEPS = 30


@dataclass(eq=False)
class Node:
    kind: str  # INT, BIGINT, STRUCT, ARRAY or MAP.
    name: str
    children: list = field(default_factory=list)
    initial: int | None = None

    def type_sql(self):
        if self.kind == "STRUCT":
            return f"STRUCT<{', '.join(f'{child.name}: {child.type_sql()}' for child in self.children)}>"
        key = "INT, " if self.kind == "MAP" else ""
        return f"{self.kind}<{key}{self.children[0].type_sql()}>" if self.children else self.kind

    def walk(self, path=()):
        for child in self.children:
            yield (*path, child.name), self, child
            yield from child.walk((*path, child.name))

    def read(self, value):
        """A stored value as it shows now."""
        if value is None or not self.children:
            return value
        if self.kind == "STRUCT":
            return {
                child.name: child.read(value[child]) if child in value else child.initial for child in self.children
            }
        items = [self.children[0].read(item) for item in value]
        return items if self.kind == "ARRAY" else [list(entry) for entry in enumerate(items)]

    def literal(self, value):
        if value is None or not self.children:
            return json.dumps(value)
        if self.kind == "STRUCT":
            return f"{{{', '.join(f'{child.name}: {child.literal(value[child])}' for child in self.children)}}}"
        items = [self.children[0].literal(item) for item in value]
        if self.kind == "ARRAY":
            return f"[{', '.join(items)}]"
        return f"MAP {{{', '.join(f'{key}: {item}' for key, item in enumerate(items))}}}"


class Model:
    def __init__(self, seed):
        self.random, self.ids = random.Random(seed), itertools.count()
        self.root, self.rows = Node("STRUCT", "", [self.node(name, 3) for name in NAMES[:3]]), {}

    def node(self, name, depth):
        kind = self.random.choice(["INT", "STRUCT", "STRUCT", "ARRAY", "MAP"]) if depth else "INT"
        parts = {"INT": [], "ARRAY": ["element"], "MAP": ["value"]}.get(kind, NAMES[: self.random.randint(1, 2)])
        return Node(kind, name, [self.node(part, depth - 1) for part in parts])

    def value(self, node):
        if self.random.random() < 0.2:
            return None
        if node.kind == "STRUCT":
            return {child: self.value(child) for child in node.children}
        if node.children:
            return [self.value(node.children[0]) for _ in range(self.random.randrange(3))]
        return self.random.randrange(3)

    def insert(self):
        for _ in range(3):
            key, row = next(self.ids), {column: self.value(column) for column in self.root.children}
            self.rows[key] = row
            yield f"SELECT {key} AS id, " + ", ".join(f"{c.literal(row[c])} AS {c.name}" for c in self.root.children)

    def alteration(self):
        """One that is made to the model, or None."""
        path, parent, node = self.random.choice(list(self.root.walk()))
        dotted, action = ".".join(path), self.random.choice(["add", "drop", "drop", "rename", "move", "widen"])
        free = [name for name in NAMES if all(child.name != name for child in parent.children)]
        if action == "widen" and node.kind == "INT":
            node.kind = "BIGINT"
            return f"ALTER COLUMN {dotted} TYPE BIGINT"
        if parent.kind != "STRUCT":
            return None
        if action == "add" and free:
            added = self.node(self.random.choice(free), self.random.randrange(2))
            added.initial = None if added.children else self.random.choice([None, 1])
            parent.children.append(added)
            name = ".".join((*path[:-1], added.name))
            return f"ADD COLUMN {name} {added.type_sql()} DEFAULT {json.dumps(added.initial)}"
        if action == "drop" and len(parent.children) > 1:
            parent.children.remove(node)
            return f"DROP COLUMN {dotted}"
        if action == "rename" and free:
            node.name = self.random.choice(free)
            return f"RENAME COLUMN {dotted} TO {node.name}"
        parent.children.sort(key=lambda child: child is not node)
        return f"ALTER COLUMN {dotted} FIRST"

    def leaves(self, node, path=()):
        """The paths of the integers that have only structs above them."""
        for child in node.children:
            if child.kind == "STRUCT":
                yield from self.leaves(child, (*path, child.name))
            elif not child.children:
                yield (*path, child.name)


def at(value, path):
    return value if value is None or not path else at(value[path[0]], path[1:])


@pytest.mark.parametrize("seed", range(8))
def test_old_rows_follow_changes_to_nested_columns(lake, seed):
    model = Model(seed)
    script = [f"CREATE TABLE t (id INT, {', '.join(f'{c.name} {c.type_sql()}' for c in model.root.children)})"]
    expected = []
    for step in range(STEPS):
        if step % 6 == 0:
            script += [f"INSERT INTO t BY NAME {row}" for row in model.insert()]
        if alteration := model.alteration():
            script.append(f"ALTER TABLE t {alteration}")
        if step % 3 < 2:
            continue
        rows = {key: model.root.read(row) for key, row in model.rows.items()}
        script.append("SELECT * FROM t ORDER BY id")
        expected += [{"id": key, **row} for key, row in rows.items()]
        for path in model.leaves(model.root):
            test, wanted = model.random.choice([("= 1", 1), ("IS NULL", None)])
            script.append(f"SELECT id, t.{'.'.join(path)} AS v FROM t WHERE t.{'.'.join(path)} {test} ORDER BY id")
            expected += [{"id": key, "v": wanted} for key, row in rows.items() if at(row, path) == wanted]
    assert lake.records(";\n".join(script)) == expected


def test_defaults_that_another_engine_gave_to_nested_types(lake):
    lake.sql("""CREATE TABLE t (id INT, s STRUCT<a: INT>); INSERT INTO t VALUES (1, {a: 1}), (2, NULL);
                ALTER TABLE t ADD COLUMNS (p STRUCT<x: INT DEFAULT 3, y: INT>, m MAP<STRING, INT>, s.l ARRAY<DATE>)""")
    file = max((lake.path / "default/t/metadata").glob("*.metadata.json"))
    metadata = json.loads(file.read_text())
    _, s, p, m = metadata["schemas"][-1]["fields"]
    for column, value in (p, {}), (m, {"keys": ["k"], "values": [4]}), (s["type"]["fields"][1], ["2026-02-01"]):
        column["initial-default"] = column["write-default"] = value
    file.write_text(json.dumps(metadata))

    lake.sql("INSERT INTO t (id, s) VALUES (3, {a: 1}), (4, NULL); ALTER TABLE t ALTER COLUMN p.y FIRST")
    s, rest = {"a": 1, "l": ["2026-02-01"]}, [{"y": None, "x": 3}, [["k", 4]]]
    assert lake.sql("SELECT s, p, m FROM t WHERE p.x = 3 ORDER BY id") == [[s, *rest], [None, *rest]] * 2
    assert lake.sql("SELECT id FROM t WHERE s.l IS NULL ORDER BY id") == [[2], [4]]
