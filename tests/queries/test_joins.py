"""Joins that Lochan plans otherwise than DuckDB, beside DuckDB trying every pair of rows."""

import random

import duckdb
import pytest

KINDS = ["LEFT", "RIGHT", "FULL", "SEMI", "ANTI"]
KEYS = [
    "a.k = b.k",
    "b.k + 1 = a.k",
    "a.word = b.word",
    "a.k IS NOT DISTINCT FROM b.k",
    "(a.k = b.k OR (a.k IS NULL AND b.k IS NULL))",
    "(a.word = b.word OR (b.word IS NULL AND a.word IS NULL))",
    "[a.k] = [b.k]",
]
HASHED = ["a.n > 2", "b.n < 3", "a.word = 'x'", "b.word IS NULL", "(a.n = 1 OR a.k IS NULL)", "a.n IN (1, NULL)"]
HASHED += ["a.n < b.n", "b.n <> a.n", "a.n IS DISTINCT FROM b.n", "a.n BETWEEN b.k AND b.n"]
MIXED = ["(a.n > 2 OR b.n > 2)", "a.n + b.n = 4", "NULL", "a.n > 100"]


def rows(choose, count):
    numbers, words = ["NULL", *map(str, range(6))], ["NULL", "'x'", "'y'", "'z'"]
    values = ", ".join(f"({i}, {choose(numbers)}, {choose(numbers)}, {choose(words)})" for i in range(count))
    return f"SELECT * FROM (VALUES {values}) v(id, k, n, word)"


@pytest.mark.parametrize("sizes", [(12, 150), (150, 12)], ids=str)
def test_random_conditions_give_the_rows_of_every_pair(lake, sizes):
    chance = random.Random(str(sizes))
    tables = [f"CREATE TABLE {name} AS {rows(chance.choice, size)}" for name, size in zip("ab", sizes, strict=True)]
    peer = duckdb.connect()
    peer.execute(";".join(["PRAGMA disable_optimizer", *tables]))
    queries = []
    for kind in KINDS * 40:
        terms = chance.sample(KEYS, chance.randint(1, 2)) + chance.sample(HASHED * 3 + MIXED, chance.randint(0, 3))
        chance.shuffle(terms)
        pair = "[a.id]" if kind in ("SEMI", "ANTI") else "[a.id, b.id]"
        joined = f"SELECT {pair} AS pair FROM a {kind} JOIN b ON {' AND '.join(terms)}"
        queries.append(f"SELECT list(pair ORDER BY pair) FROM ({joined})")
    (lake.folder / "joins.sql").write_text(";\n".join(tables + queries), encoding="utf-8")
    for query, got in zip(queries, lake.sql("", "-f", "joins.sql"), strict=True):
        assert got == list(peer.execute(query).fetchone()), query


@pytest.mark.parametrize("kind", KINDS)
def test_a_join_with_a_key_is_hashed(lake, kind):
    choose = random.Random(1).choice
    lake.sql(f"CREATE TABLE a AS {rows(choose, 40)}; CREATE TABLE b AS {rows(choose, 60)}")
    conditions = KEYS + [f"a.k = b.k AND {term}" for term in HASHED]
    for on in conditions:
        assert "HASH_JOIN" in str(lake.sql(f"EXPLAIN SELECT * FROM a {kind} JOIN b ON {on}")), on
