"""Tables whose files Spark wrote as ORC or Avro, or that either engine added from a folder."""

import shutil

import pytest

from data_files import add_files

COLUMNS = {
    "flag BOOLEAN": "true",
    "big BIGINT": "-9007199254740993",
    "single FLOAT": "float('NaN')",
    "precise DOUBLE": "-0.125d",
    "d9 DECIMAL(9,2)": "-1.28",
    "d38 DECIMAL(38,10)": "-1234567890123456789012345678.0123456789",
    "day DATE": "DATE '1001-01-01'",
    "at_local TIMESTAMP_NTZ": "TIMESTAMP_NTZ '1969-12-31 23:59:58.999999'",
    "at_utc TIMESTAMP_LTZ": "TIMESTAMP '2026-03-29 01:30:00.000001Z'",
    "`1 word` STRING": "'Đà Nẵng 😀'",
    "raw BINARY": "x'00ff'",
    "items ARRAY<STRUCT<a: INT, b: ARRAY<STRING>>>": "array(struct(1, array('x', NULL)), NULL, struct(NULL, array()))",
    "by_text MAP<STRING, ARRAY<INT>>": "map('a', array(2), 'b', NULL)",
    "by_number MAP<INT, STRUCT<x: INT>>": "map(1, struct(3), 2, NULL)",
    "place STRUCT<city: STRING, spot: STRUCT<x: FLOAT>>": "struct('Vic', struct(1.5f))",
}
CODECS = {"orc": ["none", "zlib", "snappy", "lzo", "lz4", "zstd"], "avro": ["uncompressed", "gzip", "snappy", "zstd"]}


def write_as(spark, kind, codec=None):
    codec_property = f", 'write.{kind}.compression-codec' = '{codec}'" if codec else ""
    spark.sql(f"ALTER TABLE t SET TBLPROPERTIES ('write.format.default' = '{kind}'{codec_property})")


def test_every_type_and_codec_in_one_table(lake, spark):
    spark.sql(f"CREATE TABLE t (id INT, {', '.join(COLUMNS)}) USING iceberg")
    files = [(kind, codec) for kind, codecs in CODECS.items() for codec in codecs] + [("parquet", None)]
    for i, (kind, codec) in enumerate(files):
        write_as(spark, kind, codec)
        spark.sql(f"INSERT INTO t VALUES ({i}, {', '.join(COLUMNS.values())}), ({i + 100}{', NULL' * len(COLUMNS)})")
    assert len(spark.agrees("SELECT * FROM t ORDER BY id")) == 2 * len(files)
    matches = "d9 < 0 AND day < '1582-01-01' AND at_utc > '2026-03-29 01:30:00Z' AND place.spot.x = 1.5 AND single > 9"
    assert lake.value(f"SET TIME ZONE 'Asia/Tokyo'; SELECT count(*) FROM t WHERE {matches}") == len(files)

    spark.sql(
        "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
        "ALTER TABLE t ALTER COLUMN d9 TYPE DECIMAL(20,2)",
        "ALTER TABLE t ALTER COLUMN place.spot.x TYPE DOUBLE",
        "ALTER TABLE t RENAME COLUMN items.element.a TO z",
        "ALTER TABLE t DROP COLUMN big",
        "ALTER TABLE t ADD COLUMNS (big BIGINT, by_number.value.y INT)",
    )
    before = spark.agrees("SELECT * FROM t WHERE id < 100 ORDER BY id")
    lake.sql("DELETE FROM t WHERE flag IS NULL AND id + 0 >= 100")
    assert spark.agrees("SELECT * FROM t ORDER BY id") == before


@pytest.mark.parametrize("kind", ["orc", "avro"])
def test_turns_at_merge_on_read(lake, spark, kind):
    modes = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update"))
    spark.sql(
        f"""CREATE TABLE t (id INT, p INT, v STRING) USING iceberg PARTITIONED BY (p)
            TBLPROPERTIES ('write.format.default' = '{kind}', {modes})""",
        "INSERT INTO t SELECT id, id % 2, 'old' FROM range(6000)",
        "DELETE FROM t WHERE id % 3 = 0",
    )
    assert spark.sql("SELECT DISTINCT file_format FROM default.t.files") == [[kind.upper()]]
    lake.sql("UPDATE t SET v = 'new' WHERE id % 5 = 0")
    spark.sql("DELETE FROM t WHERE id % 7 = 0")
    expected = [[i, i % 2, "old" if i % 5 else "new"] for i in range(6000) if i % 3 and i % 7]
    assert spark.agrees("SELECT * FROM t ORDER BY id") == expected


@pytest.mark.parametrize("kind", ["ORC", "AVRO"])
def test_types_that_spark_lacks_and_equality_deletes(lake, spark, kind):
    spark.java(f"""
        Schema schema = new Schema(
            Types.NestedField.required(1, "id", Types.UUIDType.get()),
            Types.NestedField.optional(2, "clock", Types.TimeType.get()),
            Types.NestedField.optional(3, "code", Types.FixedType.ofLength(2)),
            Types.NestedField.optional(4, "local_ns", Types.TimestampNanoType.withoutZone()),
            Types.NestedField.optional(5, "utc_ns", Types.TimestampNanoType.withZone()));
        Table t = catalog.createTable(
            TableIdentifier.of("default", "t"), schema, PartitionSpec.unpartitioned(), Map.of("format-version", "3"));
        var writers = new GenericFileWriterFactory.Builder(t).dataFileFormat(FileFormat.{kind})
            .deleteFileFormat(FileFormat.{kind}).equalityFieldIds(new int[] {{1}})
            .equalityDeleteRowSchema(schema.select("id")).build();
        var files = OutputFileFactory.builderFor(t, 1, 1).format(FileFormat.{kind}).build();
        var data = writers.newDataWriter(files.newOutputFile(), t.spec(), null);
        var at = LocalDateTime.parse("2026-02-01T01:02:03.000000004");
        for (int i = 1; i <= 2; i++) {{
          data.write(GenericRecord.create(schema).copy(Map.of("id", new UUID(-1, i),
              "clock", LocalTime.of(23, 59, 0, 1000), "code", new byte[] {{0, -1}},
              "local_ns", at, "utc_ns", at.atOffset(ZoneOffset.UTC))));
        }}
        data.close();
        t.newAppend().appendFile(data.toDataFile()).commit();
        var deletes = writers.newEqualityDeleteWriter(files.newOutputFile(), t.spec(), null);
        deletes.write(GenericRecord.create(schema.select("id")).copy("id", new UUID(-1, 1)));
        deletes.close();
        t.newRowDelta().addDeletes(deletes.toDeleteFile()).commit();""")
    at = "2026-02-01T01:02:03.000000004"
    assert lake.sql("FROM t") == [["ffffffff-ffff-ffff-0000-000000000002", "23:59:00.000001", "00ff", at, at + "Z"]]


@pytest.mark.parametrize(("codec", "pages"), [("lz4", "v1"), ("lz4", "v2"), ("lz4_raw", "v1")])
def test_parquet_in_both_kinds_of_lz4(lake, spark, codec, pages):
    # A page of `noise` is more than one of Hadoop's blocks holds.
    spark.sql(f"""CREATE TABLE t TBLPROPERTIES ('write.parquet.compression-codec' = '{codec}',
                    'write.parquet.page-version' = '{pages}', 'write.parquet.row-group-size-bytes' = '1000000')
                  AS SELECT id, sha2(string(id), 512) AS noise, array(id % 3, NULL) AS few, string(NULL) AS none
                  FROM range(20000)""")
    query = "SELECT count(*), sum(id), sum(ascii(md5(noise))), min(few), count(none) FROM t WHERE id <> 7"
    [[count, *_]] = spark.agrees(query)
    assert count == 19_999


def test_variants_and_row_lineage_in_avro(lake, spark):
    spark.sql(
        """CREATE TABLE t (id INT, v VARIANT) USING iceberg
            TBLPROPERTIES ('format-version' = '3', 'write.format.default' = 'avro')""",
        """INSERT INTO t VALUES (1, parse_json('{"a": [1, "é"]}')), (2, NULL), (3, parse_json('7'))""",
        "UPDATE t SET id = 4 WHERE id = 3",
    )
    query = "SELECT id, v, _row_id, _last_updated_sequence_number FROM t ORDER BY id"
    expected = [[1, {"a": [1, "é"]}, 0, 1], [2, None, 1, 1], [4, 7, 2, 2]]
    assert spark.agrees(query) == expected
    lake.sql("DELETE FROM t WHERE id = 2")
    assert spark.agrees(query) == expected[::2]


def write_folder(spark, folder, kind, query, clause=""):
    name = f"spark_catalog.default.{folder.parent.name}_{folder.name}"
    spark.sql(f"CREATE TABLE {name} USING {kind} {clause} LOCATION '{folder}' AS {query}", f"DROP TABLE {name}")


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_both_add_the_files_that_spark_left_in_a_folder(lake, spark, kind):
    folder = lake.folder / "plain"
    query = """SELECT id AS Id, named_struct('m', CAST(id / 4 AS DECIMAL(20,2)), 'l', array(id, NULL)) AS r,
                      date_add(DATE '1969-12-30', CAST(id AS INT)) AS d,
                      array('a b/c', NULL, 'é')[id % 3] AS p FROM range(6)"""
    write_folder(spark, folder, kind, query, "PARTITIONED BY (p)")
    columns = "r STRUCT<m: DECIMAL(20,2), l: ARRAY<BIGINT>>, d DATE, p STRING"
    spark.sql(
        f"CREATE TABLE theirs (Id BIGINT, {columns}) USING iceberg PARTITIONED BY (p)",
        add_files(kind, folder, table="default.theirs"),
    )
    lake.sql(f"CREATE TABLE t (id BIGINT, {columns}) PARTITIONED BY (p); {add_files(kind, folder)}")
    expected = spark.sql(query)
    assert spark.agrees("SELECT * FROM t ORDER BY id") == expected
    assert len(spark.agrees("SELECT * FROM theirs ORDER BY id")) == len(expected)
    assert spark.agrees("SELECT id FROM t WHERE r.m = 1.25 OR d < DATE '1969-12-31' ORDER BY id") == [[0], [5]]

    spark.sql("ALTER TABLE t RENAME COLUMN r.m TO n", "DELETE FROM t WHERE id = 1")
    lake.sql("DELETE FROM t WHERE id = 2")
    assert [row[0] for row in spark.agrees("SELECT * FROM t ORDER BY id")] == [0, 3, 4, 5]


def test_legacy_dates_are_refused_and_the_rest_is_read(lake, spark):
    spark.sql(
        "SET spark.sql.parquet.datetimeRebaseModeInWrite = LEGACY",
        "SET spark.sql.parquet.int96RebaseModeInWrite = LEGACY",
    )
    query = "SELECT DATE '1001-01-01' AS d, TIMESTAMP '1001-01-01' AS ts, TIMESTAMP '2026-01-01' AS recent"
    for kind in ("parquet", "orc"):
        write_folder(spark, lake.folder / kind, kind, query)
        lake.sql(f"CREATE TABLE {kind} (d DATE, ts TIMESTAMPTZ, recent TIMESTAMPTZ)")
        assert "legacy Julian calendar" in lake.fails(add_files(kind, kind, table=kind))

    delta = f"delta.`{lake.folder}/delta`"
    spark.sql("USE spark_catalog", f"CREATE TABLE {delta} USING delta AS {query}")
    assert spark.agrees(f"SELECT recent FROM {delta}") == [["2026-01-01T00:00:00Z"]]
    for condition in ("d = '1001-01-01' AND recent IS NOT NULL", "ts < '1001-01-02'"):
        assert "legacy Julian calendar" in lake.fails(f"SET pruning = false; SELECT 1 FROM {delta} WHERE {condition}")
    assert "legacy Julian calendar" in lake.fails(f"FROM {delta}")


@pytest.mark.parametrize("version", [2, 3])
def test_a_moved_table_with_gzipped_metadata_opens_from_its_new_folder_alone(lake, spark, version):
    spark.sql(
        f"""CREATE TABLE t (id BIGINT, p STRING) USING iceberg PARTITIONED BY (p) TBLPROPERTIES (
            'format-version' = '{version}', 'write.metadata.compression-codec' = 'gzip',
            'write.delete.mode' = 'merge-on-read', 'write.metadata.path' = '{lake.path}/default/t/metadata')""",
        "INSERT INTO t SELECT id, 'a/b' FROM range(4)",
        "ALTER TABLE t SET TBLPROPERTIES ('write.format.default' = 'orc')",
        "INSERT INTO t SELECT id, 'c d' FROM range(4, 8)",
        "DELETE FROM t WHERE id % 2 = 0",
    )
    first = spark.value("SELECT snapshot_id FROM default.t.snapshots ORDER BY committed_at LIMIT 1")
    expected = spark.agrees("SELECT * FROM t ORDER BY id")
    shutil.move(lake.path / "default/t", lake.folder / "new place")
    assert lake.sql("FROM iceberg.`new place` ORDER BY id") == expected
    assert lake.value(f"SELECT sum(id) FROM iceberg.`new place` VERSION AS OF {first}") == 6
