"""What SQL scripts cannot show of variants, shapes and nanoseconds: skipping, files, printing, and damage."""

import json
import math
import random
import struct
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from queries.test_scan import data_files, skipped


def bounds(lake, field_id):
    """The box of each file, as its manifest holds it."""
    rows = lake.sql(f"SELECT lower_bounds[{field_id}], upper_bounds[{field_id}] FROM default.t.files")
    return sorted(struct.unpack("<4d", bytes.fromhex(lower + upper)) for lower, upper in rows if lower)


def test_boxes_skip_files(lake):
    shapes = ["POINT (1 2)", "LINESTRING Z (10 10 1, 20 30 2)", "POLYGON ((-9 -9, -5 -9, -5 -5, -9 -9))", "POINT EMPTY"]
    lake.sql("CREATE TABLE t (g GEOMETRY);" + "".join(f"INSERT INTO t VALUES ('{s}'), (NULL);" for s in shapes))
    assert bounds(lake, 1) == [(-9, -9, -5, -5), (1, 2, 1, 2), (10, 10, 20, 30)]
    area = "ST_GeomFromText('POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0))')"
    for condition, files, rows in [
        (f"ST_Intersects(g, {area})", 1, 2),
        (f"ST_Contains({area}, g)", 1, 1),
        ("ST_Within(ST_Point(15, 20), g)", 2, 1),
        ("ST_Distance(g, ST_Point(1, -1)) <= 3", 2, 1),
        ("5 > ST_Distance(ST_Point(1, -1), g)", 2, 1),
        ("ST_Distance(g, ST_Point(1, -1)) > 3", 0, 2),
        ("ST_Distance(g, ST_Point(1, -1)) < 'NaN'", 0, 3),
        (f"NOT ST_Intersects(g, {area})", 0, 2),
        ("ST_Intersects(g, ST_Point(1, 2)) OR ST_Intersects(g, ST_Point(-5, -5))", 1, 2),
    ]:
        assert skipped(lake, f"SELECT * FROM t WHERE {condition}") == [(files, 4)], condition
        assert len(lake.sql(f"SELECT * FROM t WHERE {condition}")) == rows, condition
    lake.sql("CREATE VIEW v AS SELECT g AS shape FROM t")
    through_view = f"SELECT count(*) FROM (FROM v) WHERE shape IS NOT NULL AND ST_Contains({area}, shape)"
    assert (skipped(lake, through_view), lake.value(through_view)) == ([(1, 4)], 1)
    outer = f"SELECT count(*) FROM range(2) r(i) LEFT JOIN v ON i = 0 WHERE ST_Intersects(shape, {area})"
    assert lake.value(outer) == 2
    # A box that lies within the area proves nothing of the NULL beside it.
    lake.sql(f"DELETE FROM t WHERE ST_Contains({area}, g)")
    assert lake.value("SELECT count(*) FROM t") == 7


def test_boxes_of_geographies_wrap_and_bulge(lake):
    lake.sql("""CREATE TABLE t (id INT, g GEOGRAPHY);
        INSERT INTO t VALUES (1, 'POINT (170 0)'), (2, 'POINT (179 1)'), (3, 'POINT (-170 2)');
        INSERT INTO t VALUES (4, 'LINESTRING (-45 45, 45 45)');
        INSERT INTO t VALUES (5, 'POLYGON ((0 -80, 120 -80, -120 -80, 0 -80))')""")
    top = math.degrees(math.atan(math.sqrt(2)))
    assert bounds(lake, 2) == [(-180, -90, 180, -80), (-45, 45, 45, pytest.approx(top)), (170, 0, -170, 2)]
    for wkt, files, ids in [
        ("POINT (179 1)", 2, [[2]]),
        ("POINT (0 1)", 3, []),
        ("LINESTRING (0 50, 0 60)", 2, [[4]]),
        ("POINT (77 -90)", 2, [[5]]),
    ]:
        query = f"SELECT id FROM t WHERE ST_Intersects(g, ST_GeogFromText('{wkt}'))"
        assert (skipped(lake, query), lake.sql(query)) == ([(files, 3)], ids), wkt
    near = "SELECT id FROM t WHERE ST_Distance(g, 'POINT (-170 3)') < 112000"
    assert (skipped(lake, near), lake.sql(near)) == ([(2, 3)], [[3]])


def test_skipping_never_changes_an_answer_on_the_sphere(lake):
    rng = random.Random(7)

    def shape():
        x, y = rng.choice([-180, -175, 0, 90, 175, 180]), rng.choice([-85, 0, 40, 85])
        near = [
            ((x + rng.randint(-30, 30) + 180) % 360 - 180, max(-90, min(90, y + rng.randint(-9, 9)))) for _ in "abc"
        ]
        a, b, c = (f"{x} {y}" for x, y in near)
        return rng.choice([f"POINT ({a})", f"LINESTRING ({a}, {b}, {c})", f"POLYGON (({a}, {b}, {c}, {a}))"])

    rows = ", ".join(f"({i // 2}, '{shape()}')" for i in range(120))
    lake.sql(f"CREATE TABLE t (part INT, g GEOGRAPHY) PARTITIONED BY (part); INSERT INTO t VALUES {rows}")
    script = "".join(f"SELECT count(*) FROM t WHERE ST_Intersects(g, '{shape()}');" for _ in range(60))
    counts = lake.sql(script)
    assert counts == lake.sql("SET pruning = false;" + script)
    assert sum(count for [count] in counts) > 50


def test_nanoseconds_skip_files(lake):
    lake.sql("""CREATE TABLE t (t TIMESTAMPTZ_NS);
        INSERT INTO t VALUES ('2026-01-01 00:00:00.000000001Z');
        INSERT INTO t VALUES ('2026-01-01 00:00:00.000000002Z')""")
    assert skipped(lake, "SELECT * FROM t WHERE t > '2026-01-01 00:00:00.000000001Z'") == [(1, 2)]
    assert skipped(lake, "SELECT * FROM t WHERE t < TIMESTAMPTZ '2026-01-01 00:00:00Z'") == [(2, 2)]
    lake.sql("CREATE TABLE plain AS SELECT t::TIMESTAMP_NS AS t FROM t")
    for table, files in ("t", 2), ("plain", 1):
        assert skipped(lake, f"SELECT * FROM {table} WHERE t::DATE = '2026-02-01'") == [(files, files)]
        assert lake.value(f"SELECT count(*) FROM {table} WHERE t::DATE = '2026-01-01'") == 2


def test_files_have_the_logical_types_of_the_spec(lake):
    lake.sql("""CREATE TABLE t (l ARRAY<VARIANT>, v VARIANT, g GEOMETRY(3857), e GEOGRAPHY(4326, 'karney'),
            t TIMESTAMPTZ_NS);
        INSERT INTO t VALUES (array(parse_json('1')), parse_json('{"a": [true, 1.5]}'), 'POINT (1 2)', 'POINT (3 4)',
                              '1970-01-01 00:00:01.000000001Z')""")
    [path] = data_files(lake)
    columns = {column.path: column for column in pq.ParquetFile(path).schema}
    assert list(columns) == ["l.list.element.metadata", "l.list.element.value", "v.metadata", "v.value", "g", "e", "t"]
    assert columns["v.value"].max_definition_level == 1, "the group is optional, and its fields are required"
    types = {name: json.loads(columns[name].logical_type.to_json()) for name in "get"}
    assert types["g"] == {"Type": "Geometry", "crs": "EPSG:3857"}
    assert types["e"] == {"Type": "Geography", "algorithm": "karney"}
    assert (types["t"]["isAdjustedToUTC"], types["t"]["timeUnit"]) == (True, "nanoseconds")
    assert pq.read_table(path, columns=["t"])["t"].cast(pa.int64()).to_pylist() == [1_000_000_001]
    assert duckdb.sql(f"SELECT v::JSON, ST_AsText(g) FROM '{path}'").fetchall() == [('{"a":[true,1.5]}', "POINT (1 2)")]


def test_variants_and_shapes_of_plain_parquet_files_load(lake):
    path = lake.folder / "in.parquet"
    duckdb.sql(f"COPY (SELECT {{'a': [1, 2]}}::VARIANT AS v, 'POINT (1 2)'::GEOMETRY AS g) TO '{path}'")
    lake.sql(f"CREATE TABLE t AS SELECT * FROM '{path}'; COPY INTO u FROM '{path}'")
    for source in ("t", "u", f"'{path}'"):
        assert lake.sql(f"SELECT v, g, variant_get(v, '$.a[1]', 'int'), ST_X(g) FROM {source}") == [
            [{"a": [1, 2]}, "POINT (1 2)", 2, 1]
        ]


def test_loads_fill_these_types(lake):
    document = '{"a": [1, 0.12345678901234567890123], "b": null}'
    instant = "2026-01-01T00:00:00.000000001Z"
    (lake.folder / "in.jsonl").write_text(
        f'{{"v": {document}, "l": [{document}, "1"], "g": "POINT (1 2)", "t": "{instant}"}}\n'
        '{"v": "1"}\n{"v": null}\n'
    )
    (lake.folder / "in.csv").write_text(f'v,g,t\n"{{""a"": 1}}",POINT (3 4),{instant}\nwords,,\n')
    lake.sql("""CREATE TABLE t (v VARIANT, l ARRAY<VARIANT>, g GEOMETRY, t TIMESTAMPTZ_NS);
        CREATE TABLE u AS SELECT v, g, t FROM t; COPY INTO t FROM 'in.jsonl'; COPY INTO u FROM 'in.csv'""")
    exact = json.loads(document, parse_float=Decimal)
    assert lake.sql("FROM t") == [[exact, [exact, "1"], "POINT (1 2)", instant], ["1", None, None, None], [None] * 4]
    assert lake.sql("FROM u") == [[{"a": 1}, "POINT (3 4)", instant], ["words", None, None]]


def test_nanoseconds_of_a_parquet_file_load_only_into_a_column_for_them(lake):
    for name, nanos in [("whole", 1000), ("fine", 1001)]:
        pq.write_table(pa.table({"t": pa.array([nanos], pa.timestamp("ns"))}), lake.folder / f"{name}.parquet")
    assert lake.value("COPY INTO a FROM 'whole.parquet'; SELECT type FROM (DESCRIBE a)") == "TIMESTAMP_NTZ"
    assert "does not fit" in lake.fails("COPY INTO a FROM 'fine.parquet'")
    assert (
        lake.value("CREATE TABLE b (t TIMESTAMP_NS); COPY INTO b FROM 'fine.parquet'; SELECT epoch_ns(t) FROM b")
        == 1001
    )


def test_printing_and_export(lake):
    query = (
        """SELECT parse_json('"a"') AS v, ST_Point(1, 2) AS g, TIMESTAMPTZ_NS '2026-01-01 00:00:00.000000001Z' AS t"""
    )
    line = '"""a""",POINT (1 2),2026-01-01 00:00:00.000000001+00'
    assert lake.run("sql", "--format", "csv", stdin=query).stdout.splitlines()[1] == line
    assert '"a"' in lake.run("sql", "--format", "table", stdin=query).stdout
    lake.sql(f"COPY ({query}) TO 'out.csv'; COPY ({query}) TO 'out.jsonl'")
    assert (lake.folder / "out.csv").read_text().splitlines()[1] == line
    assert json.loads((lake.folder / "out.jsonl").read_text())["v"] == "a"


def test_many_rows_survive_row_groups_and_partitions(lake):
    lake.sql("""CREATE TABLE t (i BIGINT, l ARRAY<STRUCT<v: VARIANT>>, v VARIANT) PARTITIONED BY (bucket(3, i))
            TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '100000', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO t SELECT i, list_transform(range(i % 4), lambda n: {'v': nullif(n, 1)::VARIANT}),
            parse_json(CASE WHEN i % 5 > 0 THEN '{"i": ' || i || '}' END) FROM range(9000) r(i);
        DELETE FROM t WHERE v:i::INT % 5 = 1""")
    assert lake.sql("""SELECT count(*), count(*) FILTER (v.i::INT = i), count(l[3].v), sum(l[3].v::INT), count(l[2].v)
        FROM t""") == [[7200, 5400, 1800, 3600, 0]]


@pytest.mark.parametrize(
    ("metadata", "value", "cause"),
    [
        ("010000", "", "ends early"),
        ("010000", "40ffffff7f", "ends early"),
        ("010000", "fc", "unknown type"),
        ("010000", "05ff", "not UTF-8"),
        ("010000", "2027" + "00" * 4, "too many digits"),
        ("010000", "020100000100", "no name"),
        ("0201000161", "020100000100", "version 1"),
        ("0101010061", "020100000100", "ends early"),
        ("010000", "03020000020c01", "overlap"),
    ],
)
def test_a_damaged_variant_is_an_error(lake, metadata, value, cause):
    message = lake.fails(f"SELECT CAST({{'metadata': X'{metadata}', 'value': X'{value}'}} AS VARIANT)")
    assert "damaged" in message
    assert cause in message


def test_a_damaged_footer_is_an_error_that_names_the_file(lake):
    lake.sql("CREATE TABLE t AS SELECT parse_json('1') AS v")
    [path] = data_files(lake)
    whole = path.read_bytes()
    start = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    for damaged in (
        whole[:-1] + b"x",
        whole[:-8] + b"\xff\xff\xff\x7fPAR1",
        whole[:start] + b"\xff" * 9 + whole[start + 9 :],
    ):
        path.write_bytes(damaged)
        message = lake.fails("SELECT * FROM t")
        assert path.name in message
        assert "plain-types" not in message
