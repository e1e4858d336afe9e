"""What Iceberg's write.* properties do to the files of a table."""

import gzip
import json
import re
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable

ROWS = "SELECT i AS id, md5(i::STRING) AS text FROM range(60000) r(i)"


def create(lake, properties, query=ROWS, clauses="", name="t"):
    """Makes a table whose properties are given without their `write.`, and returns its data files."""
    pairs = ", ".join(f"'write.{key}' = '{value}'" for key, value in properties.items())
    lake.sql(f"CREATE TABLE {name} {clauses} TBLPROPERTIES ({pairs}) AS {query}")
    return [Path(path) for [path] in lake.sql(f"SELECT file_path FROM {name}.files")]


def manifest_entries(lake):
    """The data files of `t`, as PyIceberg reads them."""
    return [task.file for task in StaticTable.from_metadata(str(lake.path / "default/t")).scan().plan_files()]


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
    assert dict(zip(filters, counts, strict=True)) == {condition: [1] for condition in filters}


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


def measured(lake, kind):
    """The ids of the fields for which the table's one file has a statistic."""
    return sorted(lake.value(f"SELECT map_keys({kind}) FROM t.files") or [])


def test_metrics_modes(lake):
    modes = {"default": "none", "column.a": "counts", "column.b": "truncate(2)", "column.s.c": "full"}
    text = "x" * 20
    query = f"SELECT '{text}' AS a, '{text}' AS b, '{text}' AS d, {{'c': '{text}'}} AS s"
    create(lake, {f"metadata.metrics.{key}": mode for key, mode in modes.items()}, query)
    assert measured(lake, "value_counts") == measured(lake, "column_sizes") == [1, 2, 5]
    [entry] = manifest_entries(lake)
    assert (entry.lower_bounds, entry.upper_bounds) == ({2: b"xx", 5: text.encode()}, {2: b"xy", 5: text.encode()})


def test_only_the_first_columns_and_those_of_the_sort_order_get_metrics(lake):
    columns = ", ".join(f"{i} AS c{i}" for i in range(1, 104))
    lake.sql(f"""CREATE TABLE t AS SELECT {columns} LIMIT 0; ALTER TABLE t WRITE ORDERED BY c103;
                 INSERT INTO t SELECT {columns}""")
    assert measured(lake, "lower_bounds") == [*range(1, 101), 103]
    lake.sql(f"""ALTER TABLE t SET TBLPROPERTIES ('write.metadata.metrics.max-inferred-column-defaults' = 2);
                 INSERT OVERWRITE t SELECT {columns}""")
    assert measured(lake, "lower_bounds") == [1, 2, 103]
    assert lake.value("SELECT count(*) FROM t WHERE c50 = 50") == 1


def test_manifests_tell_where_row_groups_start_and_what_columns_take(lake):
    [path] = create(lake, {"parquet.row-group-size-bytes": 60_000}, "SELECT i % 5 AS a, i FROM range(99999) r(i)")
    [entry], footer = manifest_entries(lake), chunks(path)
    assert entry.split_offsets == [chunk["dictionary_page_offset"] for chunk in footer[::2]]
    assert len(entry.split_offsets) > 14
    assert entry.column_sizes == {i + 1: sum(chunk["total_compressed_size"] for chunk in footer[i::2]) for i in (0, 1)}


@pytest.mark.parametrize(
    ("key", "codec", "stored"),
    [
        ("manifest", "zstd", b"zstandard"),
        ("manifest", "uncompressed", b"null"),
        ("avro", "snappy", b"snappy"),
        ("avro", "gzip", b"deflate"),
    ],
)
def test_codec_of_manifests(lake, key, codec, stored):
    create(lake, {f"{key}.compression-codec": codec}, "SELECT 7 AS id")
    found = [path.read_bytes() for path in lake.path.glob("default/t/metadata/*.avro")]
    assert [b"avro.codec" + bytes([2 * len(stored)]) + stored in data for data in found] == [True, True]
    assert lake.value("SELECT id FROM t") == 7


def test_gzipped_metadata_can_be_turned_on_and_off(lake):
    create(lake, {"metadata.compression-codec": "gzip"}, "SELECT 1 AS id")
    folder = lake.path / "default/t"
    [first] = folder.glob("metadata/*.gz.metadata.json")
    assert json.loads(gzip.decompress(first.read_bytes()))["format-version"] == 2
    assert lake.value(f"INSERT INTO t VALUES (2); SELECT sum(id) FROM iceberg.`{folder}`") == 3
    lake.sql("ALTER TABLE t UNSET TBLPROPERTIES ('write.metadata.compression-codec')")
    assert [".gz." in path.name for path in sorted(folder.glob("metadata/*.json"))] == [True, True, False]
    assert lake.value(f"SELECT sum(id) FROM iceberg.`{folder}`") == 3
