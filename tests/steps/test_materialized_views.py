"""Materialized views: which way each is refreshed, and that it always equals its query."""

import random

import pytest

SALES = "(id INT, region STRING, item SMALLINT, amount DECIMAL(9,2), units BIGINT, weight DOUBLE, day DATE)"
INCREMENTAL = [
    "SELECT id, upper(region) AS region, amount * 2 AS twice FROM sales WHERE units > 2",
    "SELECT region, item FROM sales",
    "WITH big AS (SELECT * FROM sales WHERE amount > 10) SELECT big.id, name FROM big JOIN items USING (item)",
    "SELECT region, count(*) AS n, count(amount) AS priced, sum(amount) AS total, avg(amount) AS mean,"
    " avg(units) AS units, avg(item) AS item FROM sales GROUP BY region",
    "SELECT upper(region) AS r, month(day) m, sum(units) FILTER (amount > 20) AS u FROM sales s GROUP BY 1, m",
    "SELECT upper(region) AS region, sum(units) AS units FROM sales GROUP BY region HAVING count(*) > 1",
    "SELECT item % 2 AS odd, sum(amount) AS total, round(total / count(*), 1) AS share, 'x' AS tag FROM sales"
    " WHERE units IS NOT NULL GROUP BY ALL HAVING total > 30 ORDER BY total",
    "SELECT count(*) AS n, sum(units) AS units, avg(amount) AS mean FROM sales WHERE region = 'north'",
    "SELECT name, sum(amount * units) AS total FROM sales LEFT JOIN items USING (item) GROUP BY name",
    "SELECT region FROM sales GROUP BY region",
    "SELECT day, dayname(day) AS weekday FROM sales GROUP BY ALL",
]
IN_FULL = {
    "SELECT region, max(amount) AS top, sum(units) AS units FROM sales GROUP BY region": "more than sums",
    "SELECT region, count(DISTINCT item) AS n FROM sales GROUP BY region": "more than sums",
    "SELECT region, sum(units) AS n FROM sales GROUP BY ROLLUP (region)": "more than sums",
    "SELECT sum(n) AS n FROM (SELECT count(*) AS n FROM sales GROUP BY item HAVING n > 2)": "more than sums",
    "SELECT DISTINCT region FROM sales": "DISTINCT",
    "SELECT id, rank() OVER (ORDER BY units) AS place FROM sales": "a window function",
    "SELECT id FROM sales ORDER BY id LIMIT 3": "LIMIT",
    "SELECT name, id FROM items LEFT JOIN sales USING (item)": "an outer join",
    "SELECT id FROM sales WHERE units > (SELECT avg(units) FROM sales)": "twice",
    "SELECT id FROM sales UNION ALL SELECT 0": "UNION ALL",
    "SELECT count(*) AS n FROM sales GROUP BY region COLLATE NOCASE": "more than sums",
    "SELECT upper(region) AS region, count(*) AS n FROM sales GROUP BY 1 HAVING region <> 'NORTH'": "more than sums",
    "SELECT item % 2 AS odd, sum(units) AS n FROM sales GROUP BY ALL HAVING item > 1": "more than sums",
    "SELECT id FROM recent": "through a view",
    "SELECT id FROM sales WHERE day < current_date": "depends on",
    "SELECT id FROM sales WHERE day < localtimestamp": "depends on",
    "SELECT id FROM sales WHERE localtime IS NOT NULL": "depends on",
    "SELECT id FROM sales WHERE age(day) > INTERVAL 1 DAY": "depends on",
    "SELECT _file, count(*) AS n FROM sales GROUP BY ALL": "hidden column",
}


def random_rows(rng, count):
    def row():
        values = [
            rng.randrange(40),
            repr(rng.choice(["north", "North", "south", "east"])),
            rng.randrange(5),
            rng.randrange(5000) / 100,
            rng.randrange(7),
            rng.randrange(64) / 8,
            f"DATE '2026-0{rng.randint(1, 3)}-01'",
        ]
        return "(" + ", ".join("NULL" if rng.random() < 0.1 else str(value) for value in values) + ")"

    return "VALUES " + ", ".join(row() for _ in range(count))


def random_change(rng):
    some = f"id % {rng.randint(2, 5)} = {rng.randrange(2)}"
    return rng.choice(
        [
            f"INSERT INTO sales {random_rows(rng, 6)}",
            f"INSERT INTO sales SELECT * FROM sales WHERE {some}",
            f"DELETE FROM sales WHERE {some}",
            f"DELETE FROM sales WHERE region = '{rng.choice(['north', 'east'])}'",
            f"UPDATE sales SET amount = amount + 1, region = 'south' WHERE {some}",
            f"UPDATE sales SET units = NULL WHERE {some}",
            f"MERGE INTO sales USING (SELECT {rng.randrange(40)} AS k) ON id = k"
            " WHEN MATCHED THEN UPDATE SET item = 1 WHEN NOT MATCHED THEN INSERT (id) VALUES (k)",
            f"INSERT OVERWRITE sales {random_rows(rng, 12)}",
            "OPTIMIZE sales",
        ]
    )


def make_shop(lake, using, rng, properties=""):
    lake.sql(f"""
        CREATE TABLE sales {SALES} {using} {properties};
        CREATE TABLE items {using} AS SELECT range::SMALLINT AS item, 'item ' || range % 2 AS name FROM range(4);
        CREATE VIEW recent AS FROM sales WHERE day > '2026-01-15';
        INSERT INTO sales {random_rows(rng, 25)}""")


def write_views(lake, using, queries):
    steps = [f"CREATE OR REFRESH MATERIALIZED VIEW v{i} {using} AS {query};" for i, query in enumerate(queries)]
    (lake.folder / "views.sql").write_text("\n".join(steps))


def assert_equal_to_their_queries(lake, queries):
    differences = [
        f"SELECT {i}, count(*) FROM ((FROM v{i} EXCEPT ALL FROM ({q})) UNION ALL (FROM ({q}) EXCEPT ALL FROM v{i}))"
        for i, q in enumerate(queries)
    ]
    assert [queries[i] for i, count in lake.sql(";".join(differences)) if count] == []


@pytest.mark.parametrize(
    ("using", "properties"),
    [
        ("USING ICEBERG", ""),
        (
            "USING ICEBERG",
            "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')",
        ),
        ("USING DELTA", "PARTITIONED BY (region)"),
        ("USING DELTA", "TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.enableDeletionVectors = true)"),
        ("USING HUDI", ""),
        ("USING HUDI", "TBLPROPERTIES (type = 'mor')"),
    ],
)
def test_incremental_refresh_equals_the_query_after_random_changes(lake, using, properties):
    rng = random.Random(using + properties)
    make_shop(lake, using, rng, properties)
    write_views(lake, using, INCREMENTAL)
    lake.pipeline("views.sql")
    for _ in range(6):
        changes = ";".join(random_change(rng) for _ in range(rng.randint(1, 3)))
        lake.sql(changes)
        reasons = {step["table"]: step["reason"] for step in lake.pipeline("views.sql")["steps"] if step["reason"]}
        assert reasons == {}, changes
        assert_equal_to_their_queries(lake, INCREMENTAL)


def test_other_queries_are_refreshed_in_full_and_say_why(lake):
    rng = random.Random(1)
    make_shop(lake, "", rng)
    write_views(lake, "", IN_FULL)
    lake.pipeline("views.sql")
    lake.sql(f"INSERT INTO sales {random_rows(rng, 9)}")
    for step, reason in zip(lake.pipeline("views.sql")["steps"], IN_FULL.values(), strict=True):
        assert step["method"] == "full"
        assert reason in step["reason"]
    assert_equal_to_their_queries(lake, list(IN_FULL))


def refresh(lake, before=""):
    return lake.run("sql", "-c", f"{before}; REFRESH MATERIALIZED VIEW v").stdout.strip().split("\n")[-1]


def test_floating_sums_only_grow_incrementally(lake, using):
    lake.sql(f"CREATE TABLE t (x DOUBLE) {using}; CREATE MATERIALIZED VIEW v AS SELECT sum(x) AS s, avg(x) AS a FROM t")
    assert "incrementally" in refresh(lake, "INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (1e300)")
    assert "FLOAT or DOUBLE" in refresh(lake, "DELETE FROM t WHERE x > 9")
    assert lake.sql("FROM v") == [[3, 1.5]]


def test_whatever_bears_on_the_result_brings_a_refresh(lake, using):
    query = 'SELECT twice(n) AS n, CAST("at" AS DATE) AS day, (SELECT max(k) FROM w) AS k FROM t'
    lake.sql(f"""
        CREATE TABLE t {using} AS SELECT 1 AS n, TIMESTAMPTZ '2026-01-01 23:00:00Z' AS "at";
        CREATE FUNCTION twice(x INT) RETURN x * 2;
        CREATE VIEW w AS SELECT 1 AS k;
        CREATE MATERIALIZED VIEW v {using} AS {query}""")
    version = lake.version("default.v")
    assert "unchanged" in refresh(lake)
    assert lake.version("default.v") == version
    for change, row in [
        ("CREATE OR REPLACE FUNCTION twice(x INT) RETURN x * 3", [3, "2026-01-01", 1]),
        ("CREATE OR REPLACE VIEW w AS SELECT 2 AS k", [3, "2026-01-01", 2]),
        ("DELETE FROM v", [3, "2026-01-01", 2]),
        ("INSERT INTO v FROM v", [3, "2026-01-01", 2]),
        ("ALTER TABLE v ADD COLUMN more INT", [3, "2026-01-01", 2]),
        ('CREATE OR REPLACE TABLE t AS SELECT NULL::TIMESTAMPTZ AS "at", 4 AS n', [12, None, 2]),
    ]:
        assert "in full" in refresh(lake, change), change
        assert lake.sql("FROM v") == [row]
    refresh(lake, 'CREATE OR REPLACE TABLE t AS SELECT NULL::TIMESTAMPTZ AS "at", 5 AS n')  # Either way may serve.
    assert lake.sql("FROM v") == [[15, None, 2]]
    assert "unchanged" in refresh(lake, "OPTIMIZE v FULL")
    assert "unchanged" in refresh(lake, "SET TIME ZONE 'Asia/Tokyo'; CREATE TEMPORARY VIEW w AS SELECT 9 AS k")


def test_changes_that_only_look_like_none_or_like_one_table(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT 'a' AS k")
    queries = [
        "SELECT k COLLATE NOCASE AS k FROM t",
        f"SELECT t.k, o.k AS was FROM t, t VERSION AS OF {lake.version('default.t')} o",
    ]
    write_views(lake, using, queries)
    for change in ("SELECT 1", "UPDATE t SET k = 'b'", "UPDATE t SET k = 'B'"):
        lake.sql(change)
        lake.pipeline("views.sql")
    assert lake.sql("FROM v0; FROM v1") == [["B"], ["B", "a"]]


def test_history_that_cannot_be_followed_brings_a_full_refresh(lake, using):
    lake.sql(f"CREATE TABLE t {using} AS SELECT range AS n, '1' AS s FROM range(4)")
    first = lake.version("default.t")
    lake.sql(f"CREATE MATERIALIZED VIEW v {using} AS SELECT sum(n * CAST(s AS INT)) AS total FROM t")
    for change, total in [
        ("INSERT INTO t VALUES (10, '1')", 16),
        (f"RESTORE TABLE t TO VERSION AS OF {first}", 6),
        ("INSERT INTO t VALUES (7, 'no number'); DELETE FROM t WHERE n = 7", 6),
        ("DELETE FROM t WHERE n = 1; INSERT INTO t VALUES (5, '1'); VACUUM t RETAIN 0 HOURS FORCE", 10),
        ("ERASE FROM t WHERE n = 2 FORCE", 8),
    ]:
        refresh(lake, change)
        assert lake.value("FROM v") == total, change
    for state in (lake.path / "default/v/_lochan").glob("*.parquet"):
        state.unlink()
    assert "in full" in refresh(lake, "INSERT INTO t VALUES (1, '1')")
    assert lake.value("FROM v") == 9


def test_new_definition_replaces_columns_and_rows(lake, using):
    lake.sql(f"""
        CREATE TABLE t {using} AS SELECT 1 AS a, 'x' AS b;
        CREATE MATERIALIZED VIEW v (one) {using} AS SELECT a FROM t;
        CREATE OR REPLACE MATERIALIZED VIEW v COMMENT 'all' AS FROM t""")
    assert lake.records("FROM v") == [{"a": 1, "b": "x"}]
    refresh(lake, "ALTER TABLE t ADD COLUMN c INT")
    assert lake.records("FROM v") == [{"a": 1, "b": "x", "c": None}]
    assert "was of the kind" in lake.fails("CREATE OR REFRESH STREAMING TABLE v AS FROM STREAM t")
    assert "already exists" in lake.fails("CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
    assert "would read itself" in lake.fails("CREATE OR REFRESH MATERIALIZED VIEW v AS FROM V")
    assert "kept by a pipeline" in lake.fails("CREATE OR REPLACE TABLE v AS SELECT 1 AS n")
    assert "for an audit" in lake.fails("SET spark.wap.branch = b; REFRESH MATERIALIZED VIEW v")
    assert lake.value("CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 9 AS a; SELECT a FROM v") == 1
    assert lake.sql("DROP MATERIALIZED VIEW v; SELECT name FROM (SHOW TABLES)") == [["t"]]


def test_expectations_hold_through_incremental_refreshes(lake, using):
    lake.sql(f"""
        CREATE TABLE t {using} AS SELECT range - 2 AS n FROM range(5);
        CREATE MATERIALIZED VIEW v (CONSTRAINT positive EXPECT (n > 0) ON VIOLATION DROP ROW) {using} AS FROM t""")
    assert "incrementally" in refresh(lake, "UPDATE t SET n = -n WHERE n IN (-2, 1)")
    assert lake.sql("FROM v ORDER BY n") == [[2], [2]]
    assert lake.value("SELECT count(*) FROM v_quarantine") == 4
    assert lake.value("REFRESH MATERIALIZED VIEW v FULL; SELECT count(*) FROM v_quarantine") == 3


def test_expectation_that_compares_rows_sees_them_all(lake):
    lake.sql("""
        CREATE TABLE t AS SELECT range AS n FROM range(2);
        CREATE MATERIALIZED VIEW v (CONSTRAINT once EXPECT (count(*) OVER (PARTITION BY n) = 1) ON VIOLATION DROP ROW)
          AS FROM t""")
    assert "a window function" in refresh(lake, "INSERT INTO t VALUES (1)")
    assert lake.sql("FROM v") == [[0]]
