"""Merge-on-read, with Spark and Lochan taking turns: position deletes, deletion vectors, equality deletes, lineage."""

import pytest

ROWS = "SELECT id, p, n FROM t ORDER BY id, n"
LINEAGE = "SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id"
MERGE = """MERGE INTO t d USING (SELECT * FROM (VALUES (3, 'a', 7), (7, 'b', 7), (20, 'c', 7)) v(id, p, n)) s
           ON d.id = s.id WHEN MATCHED AND s.id = 7 THEN DELETE WHEN MATCHED THEN UPDATE SET *
           WHEN NOT MATCHED THEN INSERT *"""


@pytest.fixture(params=["lochan", "spark"])
def turns(request, lake, spark):
    """The two engines, the one that creates the table first."""
    return (lake, spark) if request.param == "lochan" else (spark, lake)


def modes(mode):
    return ", ".join(f"'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update", "merge"))


def create(engine, properties):
    """Ids 0 to 4 in partition a and 5 to 9 in b, in a file each."""
    engine.sql(f"CREATE TABLE t (id INT, p STRING, n INT) PARTITIONED BY (p) TBLPROPERTIES ({properties})")
    engine.sql("INSERT INTO t VALUES " + ", ".join(f"({i}, '{'ab'[i // 5]}', 0)" for i in range(10)))


def ids(spark, where="true"):
    return [row[0] for row in spark.agrees(f"SELECT id FROM t WHERE {where} ORDER BY id")]


def assert_totals_hold(spark):
    """Main's summary, which Spark adds to and never checks, agrees with the files that Spark finds."""
    main = "SELECT summary FROM default.t.snapshots JOIN default.t.refs USING (snapshot_id) WHERE name = 'main'"
    summary = dict(spark.value(main))
    files = spark.sql(
        "SELECT content, record_count, coalesce(content_size_in_bytes, file_size_in_bytes) FROM default.t.files"
    )
    records = [sum(count for content, count, _ in files if content == kind) for kind in range(3)]
    data_files = sum(content == 0 for content, _, _ in files)
    expected = {
        "total-records": records[0],
        "total-position-deletes": records[1],
        "total-equality-deletes": records[2],
        "total-data-files": data_files,
        "total-delete-files": len(files) - data_files,
        "total-files-size": sum(size for _, _, size in files),
    }
    assert {key: int(summary[key]) for key in expected} == expected


@pytest.mark.parametrize(("version", "granularity"), [(2, "file"), (2, "partition"), (3, "file")])
def test_each_engine_deletes_on_top_of_the_other(lake, spark, turns, version, granularity):
    first, second = turns
    create(
        first, f"'format-version' = '{version}', 'write.delete.granularity' = '{granularity}', {modes('merge-on-read')}"
    )
    second.sql("INSERT INTO t VALUES (10, 'a', 0), (11, 'a', 0)")
    loaded = set(map(tuple, lake.sql("SELECT file_path FROM t.data_files")))
    first.sql("DELETE FROM t WHERE id IN (1, 6, 10)")
    deleted = lake.version("default.t")
    second.sql("UPDATE t SET n = 1, p = 'b' WHERE id IN (2, 5)")
    first.sql(MERGE)
    second.sql("DELETE FROM t WHERE id IN (2, 4)")

    rows = [[0, "a", 0], [3, "a", 7], [5, "b", 1], [8, "b", 0], [9, "b", 0], [11, "a", 0], [20, "c", 7]]
    assert spark.agrees(ROWS) == rows
    assert spark.agrees("SELECT count(*), min(id), max(id) FROM t WHERE p = 'b'") == [[3, 5, 9]]
    assert spark.agrees(f"SELECT count(*) FROM t VERSION AS OF {deleted}") == [[9]]
    assert loaded < set(map(tuple, lake.sql("SELECT file_path FROM t.data_files")))
    spark.agrees("SELECT id, _file, _pos, _spec_id, _partition FROM t ORDER BY id")
    assert_totals_hold(spark)
    if version == 3:
        vectors = "SELECT count(*) - count(DISTINCT referenced_data_file), min(file_format) FROM default.t.delete_files"
        assert spark.agrees(vectors) == [[0, "PUFFIN"]]

    # A rewrite applies the deletes that its files had.
    lake.sql(f"ALTER TABLE t SET TBLPROPERTIES ({modes('copy-on-write')}); DELETE FROM t WHERE id = 8")
    assert_totals_hold(spark)
    spark.sql("CALL system.rewrite_data_files(table => 'default.t', options => map('rewrite-all', 'true'))")
    assert spark.agrees(ROWS) == [row for row in rows if row[0] != 8]


def commit_as_flink(spark, keys, deletes, partition=None, inserts=()):
    """One commit of an equality delete file and perhaps a data file. Rows are Java values, such as '1, "a"'."""

    def write(writer, schema, rows):
        return "".join(f"{writer}.write(row.apply({schema}, new Object[] {{{values}}}));" for values in rows)

    spark.java(f"""
        Table table = catalog.loadTable(TableIdentifier.of("default", "t"));
        java.util.function.BiFunction<Schema, Object[], Record> row = (schema, values) -> {{
          Record record = GenericRecord.create(schema);
          for (int i = 0; i < values.length; i++) record.set(i, values[i]);
          return record;
        }};
        Schema keys = table.schema().select({keys});
        var writers = new GenericFileWriterFactory.Builder(table).equalityDeleteRowSchema(keys)
            .equalityFieldIds(keys.columns().stream().mapToInt(Types.NestedField::fieldId).toArray()).build();
        var files = OutputFileFactory.builderFor(table, 0, 0).build();
        boolean global = {str(partition is None).lower()};
        PartitionSpec spec = table.specs().values().stream().filter(s -> s.isUnpartitioned() == global).findAny().get();
        Record partition = global ? null : GenericRecord.create(spec.partitionType()).copy("p", "{partition}");
        RowDelta delta = table.newRowDelta();
        var deletes = writers.newEqualityDeleteWriter(files.newOutputFile(), spec, partition);
        {write("deletes", "keys", deletes)}
        deletes.close();
        delta.addDeletes(deletes.toDeleteFile());
        if ({len(inserts)} > 0) {{
          var data = writers.newDataWriter(files.newOutputFile(), spec, partition);
          {write("data", "table.schema()", inserts)}
          data.close();
          delta.addRows(data.toDataFile());
        }}
        delta.commit();""")


@pytest.mark.parametrize(("version", "mode"), [(2, "copy-on-write"), (3, "merge-on-read")])
def test_equality_deletes(lake, spark, version, mode):
    lake.sql(f"""CREATE TABLE t (id INT, p STRING, n INT, tag STRING)
                 TBLPROPERTIES ('format-version' = '{version}', {modes(mode)})""")
    spark.sql("ALTER TABLE t ADD PARTITION FIELD p")
    lake.sql("""INSERT INTO t VALUES (1, 'a', 0, 'x'), (1, 'b', 0, 'x'), (2, 'a', 0, NULL), (3, 'b', 0, 'y'),
                                     (4, 'a', 0, 'z'), (5, 'a', 0, 'z'), (6, 'b', 0, 'z')""")
    # An upsert reaches only older rows, and only those of its partition.
    commit_as_flink(spark, '"id"', ["1"], partition="a", inserts=['1, "a", 9, "x"'])
    assert spark.agrees("SELECT p, n FROM t WHERE id = 1 ORDER BY p") == [["a", 9], ["b", 0]]
    # With no partition, it reaches every one. NULL matches only NULL.
    commit_as_flink(spark, '"n", "tag"', ["0, null", '0, "y"', 'null, "z"'])
    assert ids(spark) == [1, 1, 4, 5, 6]
    assert spark.agrees("SELECT count(*) FROM t") == [[5]]

    lake.sql("INSERT INTO t VALUES (2, 'a', 0, NULL); UPDATE t SET n = 4 WHERE id = 4")
    assert_totals_hold(spark)
    spark.sql("CALL system.rewrite_manifests('default.t')")
    rows = [[1, "b", 0], [1, "a", 9], [2, "a", 0], [4, "a", 4], [5, "a", 0], [6, "b", 0]]
    assert spark.agrees(ROWS) == rows
    assert spark.agrees("SELECT equality_ids FROM default.t.delete_files WHERE content = 2 ORDER BY spec_id") == [
        [[3, 4]],
        [[1]],
    ]
    # A key still counts once its column is gone.
    spark.sql("ALTER TABLE t DROP COLUMN tag")
    assert lake.sql(ROWS) == rows


def test_many_equality_deletes_apply_whatever_a_query_names(lake, spark):
    lake.sql("CREATE TABLE t AS SELECT i::INT AS id, i % 4 = 0 AS flag FROM range(40000) r(i)")
    # The deleted rows' other values are stored too, and their statistics say nothing of the rows that go.
    spark.java("""
        Table t = catalog.loadTable(TableIdentifier.of("default", "t"));
        var deletes = new GenericFileWriterFactory.Builder(t).equalityDeleteRowSchema(t.schema())
            .equalityFieldIds(new int[] {1}).build()
            .newEqualityDeleteWriter(OutputFileFactory.builderFor(t, 0, 0).build().newOutputFile(), t.spec(), null);
        for (int id = 1; id < 40000; id += 2)
          deletes.write(GenericRecord.create(t.schema()).copy("id", id, "flag", true));
        deletes.close();
        t.newRowDelta().addDeletes(deletes.toDeleteFile()).commit();""")
    assert lake.value("SELECT count(*) FROM t WHERE NOT flag") == 10_000


def test_upgrades_keep_old_files_and_deletes(lake, spark, turns):
    first, second = turns
    create(spark, "'format-version' = '1'")
    spark.sql("DELETE FROM t WHERE id = 0")
    first.sql(f"""ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2', 'write.delete.granularity' = 'partition',
                                                   {modes("merge-on-read")})""")
    second.sql("INSERT INTO t VALUES (10, 'a', 0), (11, 'a', 0)")
    first.sql("DELETE FROM t WHERE id IN (1, 6, 10)")
    second.sql("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')")
    assert {(row_id, updated) for _, row_id, updated in spark.agrees(LINEAGE)} == {(None, None)}

    # Each new vector must take in its file's position deletes, which readers ignore from then on.
    second.sql("DELETE FROM t WHERE id = 2")
    first.sql("UPDATE t SET n = 1 WHERE id = 7")
    assert ids(spark) == [3, 4, 5, 7, 8, 9, 11]
    row_ids = [row[1] for row in spark.agrees(LINEAGE)]
    assert len(set(row_ids) - {None}) == 7
    assert_totals_hold(spark)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_rows_keep_their_ids(spark, turns, mode):
    first, second = turns
    create(first, f"'format-version' = '3', {modes(mode)}")
    born = {row[0]: row[1] for row in spark.agrees(LINEAGE)}
    assert sorted(born.values()) == list(range(10))
    second.sql("UPDATE t SET n = 1, p = 'b' WHERE id = 2")
    first.sql(MERGE)
    second.sql("DELETE FROM t WHERE id = 4")
    first.sql("INSERT INTO t VALUES (21, 'a', 0)")
    second.sql("INSERT INTO t VALUES (22, 'a', 0)")

    rows = spark.agrees(LINEAGE)
    updated = {2: 2, 3: 3, 20: 3, 21: 5, 22: 6}
    assert {key: number for key, _, number in rows} == {key: updated.get(key, 1) for key in {*born, *updated} - {4, 7}}
    assert all(row_id == born[key] if key in born else row_id >= 10 for key, row_id, _ in rows)
    assert len({row_id for _, row_id, _ in rows}) == len(rows)
    assert ids(spark, f"_row_id = {born[3]} OR _last_updated_sequence_number > 5") == [3, 22]


@pytest.mark.parametrize("version", [2, 3])
def test_merged_manifests_keep_sequence_numbers(lake, spark, version):
    create(
        lake, f"'format-version' = '{version}', 'commit.manifest.min-count-to-merge' = '3', {modes('merge-on-read')}"
    )
    commit_as_flink(spark, '"id"', ["1", "30"], partition="a")
    ages = "SELECT data_file.file_path, snapshot_id, sequence_number, file_sequence_number, data_file.first_row_id"
    before = spark.sql(f"{ages} FROM default.t.entries")
    lake.sql(";".join(f"INSERT INTO t VALUES ({30 + i}, 'a', 0); DELETE FROM t WHERE id = {2 + i}" for i in range(6)))

    assert spark.value("SELECT count(*) FROM default.t.manifests") <= 6
    after = spark.sql(f"{ages} FROM default.t.entries WHERE status < 2")
    assert [entry for entry in before if entry not in after] == []
    spark.sql("DELETE FROM t WHERE id IN (8, 31)")
    assert ids(spark) == [0, 9, 30, 32, 33, 34, 35]
    assert_totals_hold(spark)
