"""Spark and Lochan go on from each other's mapped, widened and variant columns in Delta tables."""

from decimal import Decimal

import pytest


@pytest.fixture(params=["lochan first", "spark first"])
def engines(request, lake, spark):
    return (lake, spark) if request.param == "lochan first" else (spark, lake)


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns(spark, t, engines, mode):
    first, second = engines
    columns = "id INT, s STRUCT<a: INT, b: STRING>, l ARRAY<STRUCT<k: INT>>, m MAP<STRING, STRUCT<v: INT>>, p STRING"
    nested = "array(named_struct('{}', 5)), map('x', named_struct('v', 6))"
    properties = f"TBLPROPERTIES (delta.columnMapping.mode = '{mode}')" if mode == "id" else ""
    first.sql(f"CREATE TABLE {t} ({columns}) USING DELTA PARTITIONED BY (p) {properties}")
    second.sql(f"INSERT INTO {t} VALUES (1, named_struct('a', 1, 'b', 'x'), {nested.format('k')}, 'old')")
    first.sql(f"ALTER TABLE {t} SET TBLPROPERTIES (delta.columnMapping.mode = '{mode}')")
    for change in ["RENAME COLUMN p TO `p q`", "RENAME COLUMN l.element.k TO key", "DROP COLUMN s.a", "DROP COLUMN id"]:
        first.sql(f"ALTER TABLE {t} {change}")
    second.sql(f"ALTER TABLE {t} ADD COLUMNS (id INT FIRST, s.a INT)")
    first.sql(f"INSERT INTO {t} VALUES (2, named_struct('b', 'y', 'a', 2), {nested.format('key')}, 'new')")
    second.sql(f"UPDATE {t} SET `p q` = 'older' WHERE id IS NULL")
    same = [[{"key": 5}], [["x", {"v": 6}]]]
    assert spark.agrees(f"SELECT * FROM {t} ORDER BY `p q`") == [
        [2, {"b": "y", "a": 2}, *same, "new"],
        [None, {"b": "x", "a": None}, *same, "older"],
    ]
    assert spark.agrees(f"SELECT s.b FROM {t} WHERE s.a = 2 AND `p q` = 'new'") == [["y"]]
    assert spark.agrees(f"SELECT id, s.a, p FROM {t} VERSION AS OF 1") == [[1, 1, "old"]]


# The old type, a value, the new type, and the value as it then reads.
WIDENINGS = [
    ("TINYINT", "-128", "INT", -128),
    ("SMALLINT", "7", "DOUBLE", 7),
    ("INT", "2147483647", "BIGINT", 2**31 - 1),
    ("INT", "-5", "DECIMAL(12,2)", -5),
    ("BIGINT", "9007199254740993", "DECIMAL(22,1)", 2**53 + 1),
    ("FLOAT", "3.4", "DOUBLE", Decimal("3.4000000953674316")),
    ("DECIMAL(5,2)", "1.5", "DECIMAL(27,4)", Decimal("1.5")),
    ("DATE", "DATE '2026-02-01'", "TIMESTAMP_NTZ", "2026-02-01T00:00:00"),
]


def test_widened_columns(lake, spark, t, engines):
    first, second = engines
    columns = ", ".join(f"c{i} {old}" for i, (old, *_) in enumerate(WIDENINGS))
    second.sql(f"""CREATE TABLE {t} ({columns}, l ARRAY<INT>, m MAP<SMALLINT, FLOAT>) USING DELTA
                   TBLPROPERTIES (delta.enableTypeWidening = true, delta.checkpointInterval = 6,
                                  'delta.feature.timestampNtz' = 'supported')""")
    second.sql(f"INSERT INTO {t} VALUES ({', '.join(value for _, value, *_ in WIDENINGS)}, array(1), map(2, 0.5))")
    changes = {f"c{i}": new for i, (_, _, new, _) in enumerate(WIDENINGS)}
    for column, new in (changes | {"l.element": "BIGINT", "m.key": "INT", "m.value": "DOUBLE"}).items():
        first.sql(f"ALTER TABLE {t} ALTER COLUMN {column} TYPE {new}")
    second.sql(f"INSERT INTO {t} SELECT * FROM {t}")
    row = [*(value for *_, value in WIDENINGS), [1], [[2, Decimal("0.5")]]]
    tests = "c3 = -5 AND c5 > 3 AND c6 = 1.5 AND c7 <= TIMESTAMP_NTZ '2026-02-01 00:00:00'"
    assert spark.agrees(f"SELECT * FROM {t} WHERE {tests}") == [row, row]
    # Spark takes its own bound of 3.4, once a FLOAT, for a DOUBLE, and misses a row here.
    assert lake.value(f"SELECT count(*) FROM {t} WHERE c5 > 3.4") == 2


@pytest.mark.parametrize("shredding", ["false", "true"])
def test_variants_and_zoneless_timestamps(lake, spark, t, shredding):
    def insert(i):
        return f"""INSERT INTO {t} VALUES ({i}, parse_json('{{"n": {i}, "tags": ["é", 1.5, null]}}'),
                   array(parse_json('true')), TIMESTAMP_NTZ '2026-03-29 02:30:00'), ({i + 1}, NULL, NULL, NULL)"""

    lake.sql(f"""CREATE TABLE {t} (id INT, v VARIANT, l ARRAY<VARIANT>, seen TIMESTAMP_NTZ)
                 TBLPROPERTIES (delta.enableVariantShredding = {shredding}); {insert(10)}""")
    spark.sql(insert(20), f"DELETE FROM {t} WHERE id = 11")
    lake.sql(f"DELETE FROM {t} WHERE id = 21")
    assert spark.agrees(f"SELECT v, l, seen FROM {t} WHERE variant_get(v, '$.n', 'int') > 0 ORDER BY id") == [
        [{"n": n, "tags": ["é", Decimal("1.5"), None]}, [True], "2026-03-29T02:30:00"] for n in (10, 20)
    ]


def test_both_raise_the_protocol_alike(lake, spark):
    spark.sql("USE spark_catalog")
    for i, properties in enumerate(
        [
            "delta.appendOnly = true",
            "delta.enableChangeDataFeed = true",
            "delta.enableDeletionVectors = true",
            "delta.enableRowTracking = true, delta.enableTypeWidening = true",
            "delta.enableInCommitTimestamps = true, delta.checkpointPolicy = 'v2'",
        ]
    ):
        features = []
        for engine, name in [(lake, f"delta.`{lake.folder}/ours{i}`"), (spark, f"delta.`{lake.folder}/theirs{i}`")]:
            engine.sql(f"CREATE TABLE {name} (id INT) USING DELTA TBLPROPERTIES ({properties})")
            [detail] = spark.records(f"DESCRIBE DETAIL {name}")
            features.append((detail["minReaderVersion"], set(detail["tableFeatures"])))
        # Spark lists the change feed, where Lochan takes the older version number that implies it.
        assert features[0] == features[1] or "Feed" in properties
        assert features[0][0] == features[1][0]
