"""Spark and Lochan take turns on tables with the types of Iceberg's version 3."""

import json

import pyarrow.parquet as pq
import pytest

DOCUMENTS = [
    '{"n": 1, "s": "é😀", "o": {"x": [1, 2.5, null]}, "l": [{"k": 1}, {"k": "two"}]}',
    '{"n": 9007199254740993, "s": null, "o": {"y": true}, "l": [], "rare": 0.05}',
    '{"n": "not a number", "o": 7}',
    '[1, "' + "long " * 20 + '"]',
    "null",
]


def texts(engine, column):
    return [text and json.loads(text) for [text] in engine.sql(f"SELECT to_json({column}) FROM t ORDER BY id")]


def rows(first):
    return ", ".join(f"({i}, parse_json('{text}'))" for i, text in enumerate(DOCUMENTS, first))


@pytest.mark.parametrize("shreds", ["false", "true"])
def test_variants(lake, spark, shreds):
    lake.sql(f"""CREATE TABLE t (id INT, v VARIANT) TBLPROPERTIES ('write.parquet.shred-variants' = '{shreds}');
        INSERT INTO t VALUES {rows(0)}, (5, NULL)""")
    # Spark shreds a file only if its variants are all of one kind.
    source = f"INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES {rows(10)}, (15, NULL)"
    spark.sql(f"{source} WHERE col1 NOT IN (13, 14)", f"{source} WHERE col1 = 13", f"{source} WHERE col1 = 14")
    paths = [column.path for file in lake.path.rglob("*.parquet") for column in pq.ParquetFile(file).schema]
    assert any("typed_value" in path for path in paths) == (shreds == "true")
    expected = [*map(json.loads, DOCUMENTS), None] * 2
    assert texts(lake, "v") == texts(spark, "v") == expected
    spark.agrees("""SELECT id, try_variant_get(v, '$.n', 'bigint') AS n, variant_get(v, '$.o.x[1]', 'int') AS x,
        variant_get(v, '$.l[1].k', 'string') AS k, v:o::string AS o, is_variant_null(v) AS nothing
        FROM t ORDER BY id""")
    lake.sql("UPDATE t SET id = id + 1")
    spark.sql("UPDATE t SET id = id + 1")
    assert texts(lake, "v") == texts(spark, "v") == expected


def test_typed_and_nested_variants(lake, spark):
    value = """to_variant_object(named_struct('raw', unhex('00ff'), 'on_day', DATE '2026-02-01', 'price', 1.25,
        'at_utc', CAST('2026-02-01 10:00:00.5+00:00' AS TIMESTAMP_LTZ)))"""
    spark.sql(
        """CREATE TABLE t (id INT, v VARIANT, s STRUCT<v: VARIANT, a: INT>, l ARRAY<VARIANT>, m MAP<STRING, VARIANT>)
        USING iceberg TBLPROPERTIES ('format-version' = '3', 'write.parquet.shred-variants' = 'true')""",
        f"INSERT INTO t SELECT 1, v, named_struct('v', v, 'a', 1), array(v, NULL), map('k', v) "
        f"FROM (SELECT {value} AS v)",
    )
    lake.sql(f"INSERT INTO t SELECT 2, v, s, l, m FROM t; INSERT INTO t (id, v) VALUES (3, {value})")
    found = spark.agrees("""SELECT id, variant_get(v, '$.raw', 'binary') AS raw,
        variant_get(s.v, '$.on_day', 'date') AS d,
        variant_get(v, '$.at_utc', 'timestamp_ltz') AS t, variant_get(m['k'], '$.price', 'decimal(5,2)') AS price,
        to_json(transform(l, x -> variant_get(x, '$.price', 'string'))) AS prices FROM t ORDER BY id""")
    assert [row[1] for row in found] == ["00ff"] * 3


def test_shapes(lake, spark):
    point = "0101000000000000000000f03f0000000000000040"
    spark.sql(
        "SET spark.sql.geospatial.enabled = true",
        """CREATE TABLE t (id INT, g GEOMETRY(3857), e GEOGRAPHY(4326)) USING iceberg
        TBLPROPERTIES ('format-version' = '3')""",
        f"INSERT INTO t VALUES (1, st_setsrid(st_geomfromwkb(X'{point}'), 3857), st_geogfromwkb(X'{point}'))",
    )
    assert lake.sql("SELECT g, e FROM t WHERE ST_Intersects(g, ST_Point(1, 2))") == [["POINT (1 2)"] * 2]
    lake.sql("""INSERT INTO t VALUES (2, 'LINESTRING (0 0, 5 5)', 'LINESTRING (170 0, -170 0)'), (3, NULL, NULL);
        CREATE TABLE ours AS SELECT * FROM t""")
    spark.sql("DELETE FROM ours WHERE id = 3")
    for table, count in [("t", 3), ("ours", 2)]:
        query = f"SELECT id, st_asbinary(g) AS g, st_asbinary(e) AS e FROM {table} ORDER BY id"
        assert len(spark.agrees(query)) == count
    assert spark.value("SELECT DISTINCT st_srid(g) FROM ours") == 3857


def test_void(lake, spark):
    lake.sql("CREATE TABLE t (id INT, later VOID); INSERT INTO t VALUES (1, NULL)")
    spark.sql("INSERT INTO t VALUES (2, NULL)")
    assert spark.agrees("SELECT id, later IS NULL AS empty FROM t ORDER BY id") == [[1, True], [2, True]]


def test_nanoseconds_through_the_java_library(lake, spark):
    lake.sql("""CREATE TABLE t (a TIMESTAMP_NS, b TIMESTAMPTZ_NS) PARTITIONED BY (bucket(1000, a), hour(b));
        INSERT INTO t VALUES ('2017-11-16 22:31:08.000001001', '1969-12-31 23:59:59.999999999Z'),
            ('2000-01-01', '2000-01-01')""")
    found = spark.java("""
        Table t = catalog.loadTable(TableIdentifier.of("default", "t"));
        var filter = org.apache.iceberg.expressions.Expressions.and(
            org.apache.iceberg.expressions.Expressions.equal("a", "2017-11-16T22:31:08.000001001"),
            org.apache.iceberg.expressions.Expressions.lessThan("b", "1970-01-01T00:00:00+00:00"));
        String found = "";
        for (var row : org.apache.iceberg.data.IcebergGenerics.read(t).where(filter).build()) {
          found += row.getField("a") + " " + row.getField("b");
        }
        return found;""")
    assert found == "2017-11-16T22:31:08.000001001 1969-12-31T23:59:59.999999999Z"


def test_variants_in_avro_files(lake, spark):
    lake.sql("CREATE TABLE t (id INT, v VARIANT)")
    spark.sql(
        "ALTER TABLE t SET TBLPROPERTIES ('write.format.default' = 'avro')",
        f"INSERT INTO t VALUES {rows(0)}, (5, NULL)",
    )
    assert list(lake.path.rglob("data/*.avro"))
    assert texts(lake, "v") == [*map(json.loads, DOCUMENTS), None]
    assert lake.value("SELECT id FROM t WHERE v:rare::DOUBLE = 0.05") == 1
