"""What Spark and Lochan share through the catalog: views, transactions, and tables that were copied."""

import shutil

import pytest

ROWS = """CREATE TABLE t (id INT, s STRING, d DECIMAL(10,2), x DOUBLE, f FLOAT, day DATE, tags ARRAY<INT>);
          INSERT INTO t VALUES (1, 'a_b', 1.50, 2.5, 0.1, '2026-02-01', [1, 2]),
                               (2, NULL, -2.75, -1.5, 1, '2026-02-03', []),
                               (3, ' axb', 0.01, NULL, NULL, NULL, NULL),
                               (NULL, '12', NULL, 1e10, 2, '1969-12-31', [3])"""

# Each means something else to DuckDB, or is here to show that ordinary views work.
KEPT = [
    r"""SELECT id, concat(s, "!", id) a, s || 'x\ty' b, s LIKE 'a\_b' c, CAST(d AS INT) e, CAST(x AS BIGINT) g,
               dayofweek(day) h, id / 2 i, id DIV 2 j, f = 0.1 k, day + INTERVAL 1 DAY l, log(id) > 1 m, trim(s) n,
               substr(s, 2, 2) o, CAST(x AS DECIMAL(20)) p, CASE WHEN id IN (1, 2) THEN -d * 2 ELSE round(d, 1) END q,
               year(day) r, date_format(day, 'yyyy/MM') u, datediff(day, DATE '2026-01-01') w, tags,
               CAST(id > 1 AS INT) y
        FROM t""",
    "SELECT id, row_number() OVER (ORDER BY s) a, lag(id, 1) OVER (ORDER BY x DESC) b FROM lochan.default.t",
    "SELECT * FROM t ORDER BY x LIMIT 2",
    """SELECT count(*) id, avg(d) a, avg(id) b, sum(id) c, avg(d) FILTER (WHERE id > 1) e,
              avg(d) FILTER (WHERE id > 9) g FROM t""",
    """WITH c AS (SELECT id % 2 AS id, sum(d) total FROM t GROUP BY id % 2 HAVING count(*) > 0)
       SELECT c.id, total FROM c LEFT SEMI JOIN default.t ON c.id <=> t.id
       WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id = c.id + 7) UNION ALL SELECT 9L, 1""",
]
REFUSED = {
    "SELECT tags[0] a FROM t": "[",
    "SELECT split(s, '_') a FROM t": "split",
    "SELECT d / 3 a FROM t": "DECIMAL",
    "SELECT CAST(x AS STRING) a FROM t": "DOUBLE",
    "SELECT id ^ 1 a FROM t": "^",
    "SELECT * FROM (SELECT s, id FROM t) JOIN (SELECT id FROM t) USING (id)": "USING",
}


def test_a_view_of_sparks_keeps_its_meaning_or_is_refused(lake, spark):
    lake.sql(ROWS)
    for query in KEPT:
        spark.sql(f"CREATE OR REPLACE VIEW v AS {query}")
        assert spark.agrees("SELECT * FROM v ORDER BY id NULLS LAST")
    for query, word in REFUSED.items():
        spark.sql(f"CREATE OR REPLACE VIEW v AS {query}")
        message = lake.fails("FROM v").split("\n")[0]
        assert "Spark" in message
        assert word in message


def test_the_engines_take_turns_on_one_view(lake, spark):
    lake.sql("""
        CREATE SCHEMA shop; USE shop; CREATE TABLE t AS SELECT 1 AS id;
        CREATE VIEW default.v (key COMMENT 'the key', total) COMMENT 'ours' TBLPROPERTIES (k = 'v')
        AS SELECT id, sum(id) FROM t GROUP BY id
    """)
    assert spark.agrees("SELECT key, total FROM v") == [[1, 1]]
    assert spark.sql("DESCRIBE v")[0] == ["key", "int", "the key"]
    assert [row[1] for row in spark.sql("SHOW VIEWS IN default")] == ["v"]
    assert spark.sql("SHOW TABLES IN default") == []

    spark.sql(
        "CREATE OR REPLACE VIEW v (n COMMENT 'two') AS SELECT id + 1 FROM shop.t", "ALTER VIEW v RENAME TO default.w"
    )
    assert lake.sql("SELECT name, comment FROM (DESCRIBE w); SHOW TBLPROPERTIES w ('k')") == [["n", "two"], ["k", "v"]]
    lake.sql("ALTER VIEW w SET TBLPROPERTIES (k = 'w')")
    assert spark.agrees("SELECT n FROM w") == [[2]]
    lake.sql("ALTER VIEW w AS SELECT 3 AS n")
    assert spark.agrees("SELECT n FROM w") == [[3]]
    history = """return ((org.apache.iceberg.catalog.ViewCatalog) catalog)
                     .loadView(TableIdentifier.of("default", "w")).history().size();"""
    assert spark.java(history) == 3
    spark.sql("DROP VIEW w")
    assert lake.sql("SHOW VIEWS") == []


@pytest.mark.parametrize("version", [2, 3])
def test_spark_goes_on_from_a_transaction_and_from_an_adopted_copy(lake, spark, version):
    modes = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update"))
    spark.sql(
        f"""CREATE TABLE t USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '{version}', {modes})
            AS SELECT id, id % 2 AS p FROM range(0, 8, 1, 1)""",
        "DELETE FROM t WHERE id IN (0, 3)",
    )
    lake.sql("""
        BEGIN; INSERT INTO t VALUES (10, 0), (12, 0); UPDATE t SET id = id + 10 WHERE id IN (1, 10);
        CREATE TABLE log AS SELECT count(*) AS n FROM t; COMMIT
    """)
    ids = [[2], [4], [5], [6], [7], [11], [12], [20]]
    assert spark.agrees("SELECT id FROM t, log WHERE n = 8 ORDER BY id") == ids
    spark.sql("DELETE FROM t WHERE id = 2")

    before = lake.version("default.t")
    shutil.move(lake.path / "default/t", lake.folder / "moved")
    lake.sql("DROP TABLE t; CALL system.register_table('u', 'moved'); ALTER TABLE u ADOPT")
    spark.sql("DELETE FROM u WHERE id = 4")
    assert spark.agrees(f"SELECT id FROM u VERSION AS OF {before} ORDER BY id") == ids[1:]
    assert spark.agrees("SELECT id FROM u ORDER BY id") == ids[2:]
    assert not (lake.path / "default/t").exists()
