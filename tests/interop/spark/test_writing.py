"""Spark and Iceberg's Java library use what write.* properties, sort orders and ANALYZE make, and we use theirs."""

import re

import pyarrow.parquet as pq

LOAD = 'Table t = catalog.loadTable(TableIdentifier.of("default", "t"));'
SHADED = "org.apache.iceberg.shaded.org.apache"

# A column's type, and a value for each number {}, in SQL that both read alike.
COLUMNS = {
    "whole": ("INT", "{} - 9"),
    "big": ("BIGINT", "{} * 1000000"),
    "single": ("FLOAT", "{} * 0.5"),
    "precise": ("DOUBLE", "{} * -0.25 + 1"),
    "d4": ("DECIMAL(4,1)", "{} - 12.8"),
    "d18": ("DECIMAL(18,2)", "{} * 1.28"),
    "d20": ("DECIMAL(20,2)", "{} * -1.28"),
    "d38": ("DECIMAL(38,0)", "{}"),
    "on_day": ("DATE", "concat(1950 + {}, '-01-02')"),
    "at_local": ("TIMESTAMP_NTZ", "concat(1950 + {}, '-01-02 03:04:05.000006')"),
    "at_utc": ("TIMESTAMP_LTZ", "concat(1950 + {}, '-01-02 03:04:05+01:00')"),
    "words": ("STRING", "repeat('é', {})"),
    "raw": ("BINARY", "unhex(concat('ff00', 10 + {}))"),
}


def value(column, number):
    kind, text = COLUMNS[column]
    return f"CAST({text.format(number)} AS {kind})"


def insert(numbers):
    return "INSERT INTO t VALUES " + ", ".join(f"({', '.join(value(c, n) for c in COLUMNS)})" for n in numbers)


def create(lake, properties):
    columns = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
    pairs = ", ".join(f"'{key}' = '{text}'" for key, text in properties.items())
    lake.sql(f"CREATE TABLE t ({columns}) TBLPROPERTIES ({pairs})")


def test_each_finds_rows_through_the_others_bloom_filters(lake, spark):
    create(lake, {f"write.parquet.bloom-filter-enabled.column.{name}": "true" for name in COLUMNS})
    lake.sql(insert(range(0, 40, 2)))

    # Java's filter lets a stored value pass, and stops an absent one that lies between the bounds.
    passed = spark.java(f"""{LOAD}
        String path = t.newScan().planFiles().iterator().next().file().location();
        var file = {SHADED}.parquet.hadoop.ParquetFileReader.open(
            new {SHADED}.parquet.io.LocalInputFile(java.nio.file.Path.of(path)));
        var group = file.getRowGroups().get(0);
        java.util.function.Function<Expression, Boolean> passes = filter ->
            new org.apache.iceberg.parquet.ParquetBloomRowGroupFilter(t.schema(), filter).shouldRead(
                file.getFileMetaData().getSchema(), group, file.getBloomFilterDataReader(group));
        return "" + passes.apply(Expressions.equal("whole", 1)) + passes.apply(Expressions.equal("whole", 2))
            + passes.apply(Expressions.equal("words", "éé")) + passes.apply(Expressions.equal("words", "é"));""")
    assert passed == "truefalsetruefalse"

    spark.sql(insert([5, 6, 7]))
    matches = " AND ".join(f"{name} = {value(name, 6)}" for name in COLUMNS)
    assert spark.agrees(f"SELECT whole FROM t WHERE {matches}") == [[-3], [-3]]


def test_layout_and_codecs_carry_over(lake, spark):
    properties = {
        "write.object-storage.enabled": "true",
        "write.data.path": lake.folder / "bulk",
        "write.metadata.compression-codec": "gzip",
        "write.manifest.compression-codec": "snappy",
        "write.parquet.compression-codec": "gzip",
        "write.parquet.row-group-size-bytes": 1,
        "read.split.target-size": 1,
    }
    pairs = ", ".join(f"'{key}' = '{text}'" for key, text in properties.items())
    lake.sql(f"""CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ({pairs})
                 AS SELECT id, 'x' AS p FROM range(5000) r(id)""")
    [[ours]] = lake.sql("SELECT file_path FROM t.files")
    name = "/".join(ours.split("/")[-2:])
    assert ours == spark.java(f'{LOAD} return t.locationProvider().newDataLocation("{name}");')

    # Spark reads each row group as a task of its own, by our split offsets.
    assert spark.java(f"{LOAD} return t.newScan().planFiles().iterator().next().file().splitOffsets().size();") == 3
    lake.sql("ALTER TABLE t SET TBLPROPERTIES ('write.manifest.compression-codec' = 'zstd')")
    lake.sql("INSERT INTO t VALUES (-1, 'y')")
    spark.sql("INSERT INTO t VALUES (-2, 'y')")
    lake.sql("DELETE FROM t WHERE id = -1")
    assert spark.agrees("SELECT count(*), count(DISTINCT id), min(id) FROM t") == [[5001, 5001, -2]]


def test_both_put_rows_in_the_same_order(lake, spark):
    create(lake, {"comment": "sorted"})
    spark.sql("ALTER TABLE t WRITE ORDERED BY bucket(3, d20) DESC, truncate(8, words), year(at_utc) DESC NULLS FIRST")
    rows = insert([7 * n % 20 for n in range(20)]) + f", ({', '.join(['NULL'] * len(COLUMNS))})"
    lake.sql(rows)
    assert spark.value("SELECT sort_order_id FROM lochan.default.t.files") == 1
    spark.sql(rows)
    ours, theirs = (pq.read_table(path)["whole"].to_pylist() for [path] in lake.sql("SELECT file_path FROM t.files"))
    assert ours == theirs


SKETCHES = f"""{LOAD}
    var found = new java.util.TreeMap<Integer, String>();
    var entry = t.statisticsFiles().get(0);
    var reader = org.apache.iceberg.puffin.Puffin.read(t.io().newInputFile(entry.path()))
        .withFileSize(entry.fileSizeInBytes()).withFooterSize(entry.fileFooterSizeInBytes()).build();
    for (var blob : reader.readAll(reader.fileMetadata().blobs())) {{
      byte[] bytes = org.apache.iceberg.util.ByteBuffers.toByteArray(blob.second());
      var sketch = {SHADED}.datasketches.theta.CompactSketch.heapify({SHADED}.datasketches.memory.Memory.wrap(bytes));
      var hashes = new java.util.TreeSet<Long>();
      for (var each = sketch.iterator(); each.next();) hashes.add(each.get());
      found.put(blob.first().inputFields().get(0),
                Math.round(sketch.getEstimate()) + " " + hashes.stream().limit(100).toList().hashCode());
    }}
    return String.join(",", found.values());"""


def sketches(spark):
    """For each column, the estimate that DataSketches makes, and a digest of the sketch's smallest hashes."""
    return [tuple(map(int, sketch.split())) for sketch in spark.java(SKETCHES).split(",")]


def planned(lake):
    return [int(count) for count in re.findall(r"\w+: ~(\d+)", lake.run("sql", stdin="EXPLAIN SELECT * FROM t").stdout)]


def test_our_sketches_hold_the_same_hashes_as_sparks_and_each_plans_with_the_others(lake, spark):
    create(lake, {"comment": "analyzed"})
    lake.sql(f"""{insert(range(30))}; ALTER TABLE t ADD COLUMNS (flag BOOLEAN, nothing INT, kind STRING, many BIGINT);
                 INSERT INTO t (flag, kind, many) SELECT i % 2 = 0, 'k' || i % 1000, i FROM range(20000) r(i)""")
    lake.sql("CALL system.compute_table_stats('t')")
    ours = sketches(spark)
    assert planned(lake) == [estimate for estimate, _ in ours]
    # Of 20,000 rows, Spark expects one in 1,000 to have a given one of 1,000 values.
    plan = spark.sql("SET spark.sql.cbo.enabled = true", "EXPLAIN COST SELECT kind FROM t WHERE kind = 'k1'")
    assert re.search(r"Filter .*rowCount=2[01]\b", plan[0][0])

    spark.sql("CALL system.compute_table_stats('default.t')")
    theirs = sketches(spark)
    assert ours[:-1] == theirs[:-1]
    assert ours[-1][1] == theirs[-1][1]
    assert abs(ours[-1][0] - 20000) < 1000
    assert planned(lake)[:-1] == [estimate for estimate, _ in theirs[:-1]]
    assert abs(planned(lake)[-1] - theirs[-1][0]) <= 1
