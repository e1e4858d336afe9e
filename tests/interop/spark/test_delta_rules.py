"""Spark and Lochan keep each other's constraints, generated and identity columns, defaults and clustering."""


def test_constraints(lake, spark, t):
    spark.sql(
        f"CREATE TABLE {t} (id INT NOT NULL, code STRING, s STRUCT<x: INT>) USING DELTA",
        rf"ALTER TABLE {t} ADD CONSTRAINT shape CHECK (code RLIKE '^[a-z]\\d$' AND s.x >= -1 AND code != 'z9')",
    )
    lake.sql(f"INSERT INTO {t} VALUES (1, 'a1', {{x: -1}})")
    for row in ("2, 'ad', {x: 0}", "2, 'z9', {x: 0}", "2, 'a1', {x: -2}", "2, NULL, {x: 0}"):
        assert "constraint shape" in lake.fails(f"INSERT INTO {t} VALUES ({row})")
    assert "NOT NULL" in lake.fails(f"UPDATE {t} SET id = NULL")

    lake.sql(f"ALTER TABLE {t} DROP CONSTRAINT shape")
    lake.sql(f"""ALTER TABLE {t} ADD CONSTRAINT ours CHECK ("code" <> 'it''s')""")
    assert "ours" in spark.fails(rf"INSERT INTO {t} VALUES (2, 'it\'s', NULL)")
    spark.sql(f"INSERT INTO {t} VALUES (2, 'its', NULL)")
    assert spark.agrees(f"SELECT id, code FROM {t} ORDER BY id") == [[1, "a1"], [2, "its"]]


GENERATED = {
    "CAST(ts AS DATE)": "DATE",
    "year(ts)": "INT",
    "dayofweek(ts)": "INT",
    "date_format(ts, 'yyyy-MM')": "STRING",
    "date_trunc('HOUR', ts)": "TIMESTAMP",
    "concat(upper(s), '-', n)": "STRING",
    "lower(s)": "STRING",
    "substring(s, -3, 2)": "STRING",
    "length(trim(s))": "INT",
    "n / 2": "DOUBLE",
    "n div 2": "INT",
    "pmod(n, 4)": "INT",
    "floor(n / 2)": "BIGINT",
    "price * n": "DECIMAL(12,1)",
    "CASE WHEN n > 0 THEN 'in' ELSE 'out' END": "STRING",
}
ROWS = """(0, TIMESTAMP '2026-01-31 23:59:59', ' Straße ', 7, 1.25),
          (1, TIMESTAMP '1969-12-31 00:30:00', 'ΟΔΟΣ', -7, 0.05), (2, NULL, NULL, NULL, NULL)"""


def test_both_engines_compute_the_same_generated_columns(lake, spark, t):
    columns = ", ".join(f"g{i} {kind} GENERATED ALWAYS AS ({text})" for i, (text, kind) in enumerate(GENERATED.items()))
    insert = f"INSERT INTO {t} (id, ts, s, n, price) VALUES {ROWS}"
    lake.sql(f"""
        CREATE TABLE {t} (id INT, ts TIMESTAMP, s STRING, n INT, price DECIMAL(6,2), {columns}) PARTITIONED BY (g0);
        {insert}
    """)
    # A change of the table makes Spark check the type of each expression.
    spark.sql(f"ALTER TABLE {t} SET TBLPROPERTIES (k = 'v')", insert)
    assert lake.value(f"SELECT count(*) FROM {t}") == 6
    assert lake.value(f"SELECT count(*) FROM (SELECT DISTINCT * FROM {t})") == 3
    assert "g1" in spark.fails(f"UPDATE {t} SET g1 = 0")


def test_the_engines_take_turns_on_an_identity_column(lake, spark, t):
    lake.sql(f"""
        CREATE TABLE {t} (id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), turn INT);
        INSERT INTO {t} (turn) VALUES (1), (1)
    """)
    spark.sql(f"INSERT INTO {t} (turn) VALUES (2), (2)")
    lake.sql(f"INSERT INTO {t} (turn) VALUES (3), (3)")
    spark.sql(f"INSERT INTO {t} (turn) VALUES (4)")
    assert "IDENTITY" in spark.fails(f"INSERT INTO {t} VALUES (1, 5)")
    ids, turns = zip(*spark.agrees(f"SELECT id, turn FROM {t} ORDER BY id"), strict=True)
    assert turns == (1, 1, 2, 2, 3, 3, 4)
    assert (len(set(ids)), ids[0], {value % 5 for value in ids}) == (7, 10, {0})


def test_defaults(lake, spark, t):
    spark.sql(
        f"""CREATE TABLE {t} (id INT, a STRING DEFAULT "x\\ty", b INT DEFAULT 3 + 4, c STRING, d DATE) USING DELTA
            TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')"""
    )
    lake.sql(rf"""
        ALTER TABLE {t} ALTER COLUMN c SET DEFAULT 'it''s C:\new', d SET DEFAULT '2026-01-31';
        INSERT INTO {t} (id) VALUES (1)
    """)
    spark.sql(f"INSERT INTO {t} VALUES (2, DEFAULT, DEFAULT, DEFAULT, DEFAULT)")
    expected = ["x\ty", 7, "it's C:\\new", "2026-01-31"]
    assert spark.agrees(f"SELECT * FROM {t} ORDER BY id") == [[1, *expected], [2, *expected]]


def test_clustering(lake, spark, t):
    def clustering():
        return spark.records(f"DESCRIBE DETAIL {t}")[0]["clusteringColumns"]

    lake.sql(f"CREATE TABLE {t} CLUSTER BY (s.x, id) AS SELECT 1 AS id, {{x: 2}} AS s")
    assert clustering() == ["s.x", "id"]
    spark.sql(f"ALTER TABLE {t} CLUSTER BY (id)", f"INSERT INTO {t} VALUES (2, NULL)", f"OPTIMIZE {t}")
    assert "CLUSTER BY (id)" in lake.value(f"SHOW CREATE TABLE {t}")
    lake.sql(f"INSERT INTO {t} VALUES (3, NULL); ALTER TABLE {t} CLUSTER BY NONE")
    assert clustering() == []
    assert spark.agrees(f"SELECT id FROM {t} ORDER BY id") == [[1], [2], [3]]
