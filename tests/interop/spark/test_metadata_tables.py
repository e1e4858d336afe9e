"""Each metadata table has the columns and the values that Spark gives it, whichever engine wrote the table."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

OF_ONE_VERSION = ["files", "data_files", "delete_files", "entries", "partitions", "manifests", "position_deletes"]
OF_ALL_VERSIONS = [
    *("snapshots", "history", "metadata_log_entries", "refs"),
    *("all_files", "all_data_files", "all_delete_files", "all_entries", "all_manifests"),
]


def in_order(value):
    """With the entries of each map sorted."""
    if isinstance(value, dict):
        return [(name, in_order(item)) for name, item in value.items()]
    if isinstance(value, list):
        is_map = all(isinstance(item, list) for item in value)
        return sorted(value) if is_map else [in_order(item) for item in value]
    return value


def same_rows(spark, source):
    """How many rows both engines give, in any order."""
    ours, theirs = (
        sorted(map(in_order, engine.records(f"SELECT * FROM {source}")), key=str) for engine in (spark.lake, spark)
    )
    assert len(ours) == len(theirs), source
    for our_row, their_row in zip(ours, theirs, strict=True):
        assert our_row == their_row, source
    return len(ours)


@pytest.mark.parametrize("version", [2, 3])
def test_a_table_that_spark_has_put_through_everything(lake, spark, version):
    spark.sql(
        f"""CREATE TABLE t (id INT, p STRING, x DOUBLE, price DECIMAL(9,2), seen TIMESTAMP_LTZ, raw BINARY, gone INT,
                            place STRUCT<city: STRING, zip: INT>, tags ARRAY<STRING>, counts MAP<STRING, INT>)
            PARTITIONED BY (p, month(seen))
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')""",
        """INSERT INTO t SELECT id, if(id < 4, 'a', NULL), if(id = 1, double('NaN'), id / 4), id * 1.25,
               TIMESTAMP '2026-02-01 10:00:00', unhex('00ff'), 1, named_struct('city', repeat('é', 20), 'zip', id),
               array('x'), map('k', id) FROM range(6)""",
        "ALTER TABLE t CREATE TAG loaded RETAIN 9 DAYS",
        "DELETE FROM t WHERE id IN (1, 4)",
        "ALTER TABLE t CREATE BRANCH trial WITH SNAPSHOT RETENTION 2 SNAPSHOTS 3 DAYS",
        "ALTER TABLE t DROP COLUMN gone",
        "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
        "ALTER TABLE t REPLACE PARTITION FIELD month(seen) WITH bucket(4, id) AS part",
        "INSERT INTO t (id, p) VALUES (7, 'a'), (8, 'b')",
        "DELETE FROM t WHERE p = 'b'",
    )
    kept = lake.version("default.t")
    spark.sql(
        "INSERT INTO t (id, p) VALUES (9, 'c')",
        f"CALL system.rollback_to_snapshot('default.t', {kept})",
        "DELETE FROM t WHERE id = 2",
        "INSERT INTO default.t.branch_trial (id, p) VALUES (10, 'd')",
    )
    for kind in OF_ONE_VERSION + OF_ALL_VERSIONS:
        assert same_rows(spark, f"default.t.{kind}") > 0
    assert same_rows(spark, "default.t.files VERSION AS OF 'trial'") > same_rows(
        spark, "default.t.files VERSION AS OF 'loaded'"
    )
    for kind in ["entries", "partitions", "manifests"]:
        assert same_rows(spark, f"default.t.{kind} VERSION AS OF {kept}") > 0


def test_our_own_table_from_empty_to_full(lake, spark):
    lake.sql("CREATE TABLE t (id BIGINT, name STRING, day DATE)")
    assert [same_rows(spark, f"default.t.{kind}") for kind in ["partitions", "history", "metadata_log_entries"]] == [
        0,
        0,
        1,
    ]
    lake.sql("INSERT INTO t VALUES (1, 'a', '2026-01-01'), (2, NULL, NULL); UPDATE t SET name = 'b' WHERE id = 2")
    for kind in ["files", "all_entries", "partitions", "all_manifests", "history", "metadata_log_entries"]:
        assert same_rows(spark, f"default.t.{kind}") > 0


def test_partition_bounds_are_spelled_alike(spark):
    columns = {
        "DOUBLE": "1",
        "FLOAT": "1e10",
        "DECIMAL(5,2)": "1.5",
        "BOOLEAN": "true",
        "DATE": "'1969-12-31'",
        "TIMESTAMP_NTZ": "'2026-01-01 00:00:00.25'",
        "TIMESTAMP_LTZ": "'2026-01-01 00:00:00'",
        "BINARY": "'four'",
    }
    names = [f"c{i}" for i in range(len(columns))]
    select = ", ".join(f"CAST({v} AS {kind}) AS {name}" for name, (kind, v) in zip(names, columns.items(), strict=True))
    spark.sql(f"""CREATE TABLE t PARTITIONED BY ({", ".join(names)}, hour(c5), year(c4), day(c6))
                  TBLPROPERTIES ('format-version' = '1') AS SELECT {select}""")
    for kind in ["manifests", "entries"]:
        assert same_rows(spark, f"default.t.{kind}") == 1


def test_position_deletes_in_every_file_format_and_with_their_rows(lake, spark):
    lake.sql("""CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
                AS SELECT id, [id] AS items FROM range(5) r(id)""")
    for position, file_format in enumerate(["orc", "avro"]):
        spark.sql(f"ALTER TABLE t SET TBLPROPERTIES ('write.delete.format.default' = '{file_format}')")
        spark.sql(f"DELETE FROM t WHERE id = {position}")
        assert same_rows(spark, "default.t.position_deletes") == position + 1

    # Iceberg no longer writes the deleted row beside its position, but still reads it.
    def field(field_id, name, kind):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(field_id)})

    row = pa.struct([field(1, "id", pa.int64()), field(2, "items", pa.list_(field(3, "element", pa.int64())))])
    columns = [("file_path", 2147483546, pa.string()), ("pos", 2147483545, pa.int64()), ("row", 2147483544, row)]
    schema = pa.schema(field(field_id, name, kind) for name, field_id, kind in columns)
    path, data_file = lake.folder / "deletes.parquet", lake.value("SELECT file_path FROM t.data_files")
    pq.write_table(pa.table([[data_file], [3], [{"id": 3, "items": [3]}]], schema=schema), path)
    spark.java(f"""Table table = catalog.loadTable(TableIdentifier.of("default", "t"));
                   table.newRowDelta().addDeletes(FileMetadata.deleteFileBuilder(table.spec()).ofPositionDeletes()
                       .withInputFile(table.io().newInputFile("{path}")).withRecordCount(1).build()).commit();""")
    assert same_rows(spark, "default.t.position_deletes") == 3
    assert lake.value("SELECT row FROM t.position_deletes WHERE pos = 3") == {"id": 3, "items": [3]}
    assert spark.agrees("SELECT id FROM t ORDER BY id") == [[2], [4]]
