"""What Iceberg's write.* properties do to the files of a table."""

import re
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

ROWS = "SELECT i AS id, md5(i::STRING) AS text FROM range(60000) r(i)"


def create(lake, properties, query=ROWS, clauses="", name="t"):
    """Makes a table whose properties are given without their `write.`, and returns its data files."""
    pairs = ", ".join(f"'write.{key}' = '{value}'" for key, value in properties.items())
    lake.sql(f"CREATE TABLE {name} {clauses} TBLPROPERTIES ({pairs}) AS {query}")
    return [Path(path) for [path] in lake.sql(f"SELECT file_path FROM {name}.files")]


def chunks(path):
    """The footer's entry for each column of each row group."""
    result = duckdb.execute("SELECT * FROM parquet_metadata(?)", [str(path)])
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def bloom_bytes(path):
    return {chunk["path_in_schema"]: chunk["bloom_filter_length"] for chunk in chunks(path)}


def blooms(*columns):
    return {f"parquet.bloom-filter-enabled.column.{column}": "true" for column in columns}


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "brotli", "uncompressed"])
def test_codec(lake, codec):
    [path] = create(lake, {"parquet.compression-codec": codec, "parquet.compression-level": 3}, "SELECT 1 AS id")
    assert chunks(path)[0]["compression"].removesuffix("_RAW") == codec.upper()
    assert pq.read_table(path).to_pylist() == [{"id": 1}]


def test_zstd_level(lake):
    [fast] = create(lake, {"parquet.compression-level": -50})
    [small] = create(lake, {"parquet.compression-level": 9}, name="u")
    assert small.stat().st_size < 0.7 * fast.stat().st_size


def test_row_group_size_can_be_small_or_large(lake):
    [small] = create(lake, {"parquet.row-group-size-bytes": 500_000})
    assert 5 <= pq.read_metadata(small).num_row_groups <= 12
    [large] = create(lake, {"parquet.row-group-size-bytes": 128 << 20}, "SELECT * FROM range(300000) r(id)", name="u")
    assert pq.read_metadata(large).num_row_groups == 1


def test_the_target_size_counts_bloom_filters(lake):
    target = 300_000
    paths = create(lake, {"target-file-size-bytes": target, **blooms("id", "text")})
    sizes = sorted(path.stat().st_size for path in paths)
    assert sizes == sorted(size for [size] in lake.sql("SELECT file_size_in_bytes FROM t.files"))
    assert target <= sizes[len(sizes) // 2] <= sizes[-1] < 1.7 * target


def test_bloom_filters_keep_their_rate_and_exist_only_where_asked_for(lake):
    query = "SELECT 2 * i AS id, 2 * i AS loose, i % 3 AS plain, i > 1 AS flag FROM range(20000) r(i)"
    [path] = create(lake, {**blooms("id", "loose", "flag"), "parquet.bloom-filter-fpp.column.loose": 0.3}, query)
    sizes = bloom_bytes(path)
    assert (sizes["plain"], sizes["flag"]) == (None, None)
    assert sizes["loose"] < sizes["id"]

    def passes(column, values):
        probe = f"SELECT NOT bloom_filter_excludes FROM parquet_bloom_probe(?, '{column}', ?::BIGINT)"
        return sum(duckdb.execute(probe, [str(path), value]).fetchone()[0] for value in values)

    assert passes("id", range(0, 400, 2)) == passes("loose", range(0, 400, 2)) == 200
    assert passes("id", range(1, 400, 2)) <= 4
    assert passes("loose", range(1, 400, 2)) <= 60


def test_bloom_filters_keep_to_their_most_bytes(lake):
    [path] = create(lake, {**blooms("text"), "parquet.bloom-filter-max-bytes": 5000})
    assert 4096 < bloom_bytes(path)["text"] <= 5000


def test_bloom_filters_hide_no_row(lake):
    values = {
        "i": ["-7::INT", "1::INT", "9::INT"],
        "d": ["'-0.0'::DOUBLE", "-1::DOUBLE", "2::DOUBLE"],
        "f": ["-('NaN'::FLOAT)", "'-0.0'::FLOAT", "1.1::FLOAT"],
        "s": ["''", "'é\\\\x00'", "'z'"],
        "b": ["X'00'", "X'5C00FF'", "X'FF'"],
        "m": ["-1.5::DECIMAL(20,2)", "0::DECIMAL(20,2)", "3::DECIMAL(20,2)"],
    }
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*values.values(), strict=True))
    create(lake, blooms(*values), f"SELECT * FROM (VALUES {rows}) v({', '.join(values)})")
    filters = [f"{column} = {value}" for column in values for value in values[column]]
    filters += ["d = 0", "f = 0", "f = 'NaN'"]
    counts = lake.sql("; ".join(f"SELECT count(*) FROM t WHERE {condition}" for condition in filters))
    assert dict(zip(filters, counts, strict=True)) == dict.fromkeys(filters, [1])


def test_bloom_filters_inside_structs_lists_and_maps(lake):
    query = "SELECT {'a': i, 'b': i} AS s, [{'x': i}] AS l, map([i], ['v']) AS m FROM range(5) r(i)"
    [path] = create(lake, blooms("s.b", "l.x", "m.key"), query)
    filtered = [name for name, size in bloom_bytes(path).items() if size]
    assert filtered == ["s, b", "l, list, element, x", "m, key_value, key"]
    assert lake.value("SELECT s.a FROM t WHERE s.b = 3") == 3


PARTITIONED = {"query": "SELECT 'a/b' AS p", "clauses": "PARTITIONED BY (p)"}
HASH = "[01]{4}/[01]{4}/[01]{4}/[01]{8}"
NAME = r"[0-9a-f-]{36}\.parquet"


@pytest.mark.parametrize(
    ("hashed", "partitioned", "elsewhere", "pattern"),
    [
        (False, False, False, f"lake/default/t/data/p=a%2Fb/{NAME}"),
        (False, True, True, f"bulk/p=a%2Fb/{NAME}"),
        (True, True, False, f"lake/default/t/data/{HASH}/p=a%2Fb/{NAME}"),
        (True, False, False, f"lake/default/t/data/{HASH}-{NAME}"),
        (True, True, True, f"bulk/{HASH}/default/t/p=a%2Fb/{NAME}"),
        (True, False, True, f"bulk/{HASH}/default/t/{NAME}"),
    ],
)
def test_where_files_go(lake, hashed, partitioned, elsewhere, pattern):
    properties = {"object-storage.enabled": hashed, "object-storage.partitioned-paths": partitioned}
    if elsewhere:
        properties["data.path"] = lake.folder / "bulk"
    [path] = create(lake, properties, **PARTITIONED)
    assert re.fullmatch(pattern, str(path.relative_to(lake.folder)))
    assert lake.value("SELECT p FROM t") == "a/b"
