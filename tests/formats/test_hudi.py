"""Hudi's timeline, lock and indexes, on tables that Lochan wrote and that are then left as other writers leave them."""

import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import time

import duckdb
import fastavro
import pyarrow.parquet as pq
import pytest

from conftest import TIMEOUT_S
from table_folders import backdate, files

UPSERTS = "hoodie.spark.sql.insert.into.operation = 'upsert'"
BUCKETS = "hoodie.index.type = 'BUCKET', hoodie.bucket.index.num.buckets = 3"
PLAIN_PAYLOAD = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"


class Table:
    def __init__(self, lake, properties="type = 'mor'"):
        self.folder = lake.path / "default/t"
        self.meta = self.folder / ".hoodie"
        self.timeline = self.meta / "timeline"
        lake.sql(
            "CREATE TABLE t (id INT, v INT, ts INT) USING HUDI "
            f"TBLPROPERTIES (primaryKey = 'id', preCombineField = 'ts', {UPSERTS}, {properties})"
        )

    def commits(self):
        return sorted(self.timeline.glob("*_*commit"))

    def pending(self):
        done = {path.name[:17] for path in self.timeline.glob("*_*")}
        return {path.name[:17] for path in self.timeline.glob("*.requested")} - done

    def logs(self):
        return sorted(self.folder.glob(".*.log.*"), key=lambda path: path.name.split("_")[1])

    def configure(self, **settings):
        with (self.meta / "hoodie.properties").open("a") as file:
            file.writelines(f"hoodie.{key.replace('_', '.')}={value}\n" for key, value in settings.items())

    def disown(self, lake):
        """Makes it look like the table of another engine."""
        lake.sql("DROP TABLE t")
        properties = self.meta / "hoodie.properties"
        properties.write_text(re.sub(r"(?m)^(lochan|hoodie\.(bucket|index)).*\n", "", properties.read_text()))
        lake.sql(f"CREATE TABLE t USING HUDI LOCATION '{self.folder}'")

    def columns_in_spark(self):
        """Hudi asks the write that began last, and then the properties."""
        writes = [record for record in map(read_commit, self.commits()) if record["operationType"] != "CLUSTER"]
        first = re.search(r"create\.schema=(.*)", (self.meta / "hoodie.properties").read_text())[1].replace("\\", "")
        schema = writes[-1]["extraMetadata"]["schema"] if writes else first
        return [field["name"] for field in json.loads(schema)["fields"]]


def read_commit(path):
    with path.open("rb") as file:
        return next(fastavro.reader(file))


@contextlib.contextmanager
def edited(commit):
    with commit.open("rb") as file:
        reader = fastavro.reader(file)
        [record] = reader
    yield record
    with commit.open("wb") as file:
        fastavro.writer(file, reader.writer_schema, [record])


def rows(lake, table="t"):
    return lake.sql(f"SELECT id, v FROM {table} ORDER BY ALL")


@pytest.mark.parametrize(
    "properties", ["type = 'cow'", "type = 'mor'", f"type = 'cow', {BUCKETS}", f"type = 'mor', {BUCKETS}"]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_random_changes_by_key_agree_with_a_plain_table(lake, properties, seed):
    dice = random.Random(seed)
    model = duckdb.connect()
    model.execute("CREATE TABLE t (id INT, v INT, ts INT, p INT)")
    script = [
        "CREATE TABLE t (id INT, v INT, ts INT, p INT) USING HUDI PARTITIONED BY (p) "
        f"TBLPROPERTIES (primaryKey = 'id', preCombineField = 'ts', {properties})"
    ]
    expected = []
    for step in range(40):
        keys = dice.sample([(i, p) for i in range(12) for p in range(2)], 6)
        values = "VALUES " + ", ".join(f"({i}, {step}, {dice.randrange(9)}, {p})" for i, p in keys)
        where = f"WHERE id % 5 = {dice.randrange(5)} AND v % 2 = {dice.randrange(2)}"
        upsert = (
            f"SET {UPSERTS}; INSERT INTO t {values}; RESET hoodie.spark.sql.insert.into.operation",
            f"MERGE INTO t USING ({values}) s(id, v, ts, p) ON t.id = s.id AND t.p = s.p "
            "WHEN MATCHED AND s.ts >= t.ts THEN UPDATE WHEN NOT MATCHED THEN INSERT",
        )
        alike = [
            f"INSERT INTO t {values}",
            f"DELETE FROM t {where}",
            f"UPDATE t SET v = v + 100 {where}",
            f"UPDATE t SET id = (id + 1) % 12, p = {dice.randrange(2)} {where}",
        ]
        ours, theirs = dice.choice([upsert] * 4 + [(text, text) for text in alike] + [("OPTIMIZE t", "SELECT 1")])
        script += [ours, "SELECT id, v, ts, p FROM t ORDER BY ALL"]
        model.execute(theirs)
        expected += map(list, model.execute(script[-1]).fetchall())
    assert lake.sql(";\n".join(script)) == expected
    lake.run("verify", "t", "--deep")


def test_a_filter_on_merged_rows_does_not_see_a_record_that_lost(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 9), (2, 1, 9)")
    table.configure(record_merge_mode="COMMIT_TIME_ORDERING")
    lake.sql("INSERT INTO t VALUES (1, 2, 5)")
    assert lake.sql("SELECT id FROM t WHERE v = 2") == [[1]]
    table.configure(record_merge_mode="EVENT_TIME_ORDERING")
    assert lake.sql("SELECT id FROM t WHERE v = 2") == []
    assert rows(lake) == [[1, 1], [2, 1]]


def test_only_completed_and_archived_instants_count(lake):
    table = Table(lake)
    lake.sql(
        "INSERT INTO t VALUES (1, 1, 1), (2, 1, 1); INSERT INTO t VALUES (1, 2, 1); INSERT INTO t VALUES (3, 1, 1)"
    )
    create, first, _, third = table.commits()
    for commit in (create, first):
        for path in table.timeline.glob(f"{commit.name[:17]}*"):
            path.unlink()
    assert rows(lake) == [[1, 2], [2, 1], [3, 1]]
    third.unlink()
    assert rows(lake) == [[1, 2], [2, 1]]


def test_changes_come_in_the_order_in_which_they_completed(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1); INSERT INTO t VALUES (2, 1, 1)")
    _, slow, quick = table.commits()
    slow.rename(slow.with_name(f"{slow.name[:17]}_{int(quick.name[18:35]) + 1}.deltacommit"))
    assert rows(lake, f"t VERSION AS OF {quick.name[:17]}") == [[2, 1]]
    assert rows(lake, f"table_changes('t', {quick.name[:17]})") == [[1, 1], [2, 1]]


def test_empty_logs_and_torn_blocks_are_passed_over_and_lost_ones_are_not(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1), (2, 1, 1); INSERT INTO t VALUES (1, 2, 1)")
    [log] = table.logs()
    whole = log.read_bytes()
    log.with_name(log.name.replace(".log.1", ".log.0")).touch()
    log.with_name(log.name.replace(".log.1", ".log.2")).write_bytes(whole[:100])
    assert rows(lake) == [[1, 2], [2, 1]]
    for damage in (lambda: log.write_bytes(whole[:-20]), lambda: log.write_bytes(bytes(len(whole))), log.unlink):
        damage()
        assert log.name in lake.fails("FROM t")
        assert log.name in lake.run("verify", "t", "--deep", status=1).stderr


def test_a_group_may_have_no_base_file(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1), (2, 1, 1); INSERT INTO t VALUES (1, 2, 1), (2, 2, 1)")
    create, first, _ = table.commits()
    for path in [
        *table.folder.glob("*.parquet"),
        create,
        first,
        *table.timeline.glob("*.requested"),
        *table.timeline.glob("*.inflight"),
    ]:
        path.unlink()
    assert rows(lake) == [[1, 2], [2, 2]]
    assert lake.sql("SET hoodie.datasource.query.type = read_optimized; FROM t") == []
    lake.sql("DELETE FROM t WHERE id = 2; OPTIMIZE t")
    assert rows(lake) == [[1, 2]]


@pytest.mark.parametrize(
    ("settings", "words", "can_read"),
    [
        ({"table_version": 5}, "version 5", False),
        ({"table_base_file_format": "HFILE"}, "HFILE", False),
        ({"record_merge_mode": "CUSTOM", "compaction_payload_class": "com.example.Own"}, "com.example.Own", False),
        (
            {
                "record_merge_mode": "CUSTOM",
                "compaction_payload_class": PLAIN_PAYLOAD,
                "record_merge_strategy_id": "a1",
            },
            "strategy a1",
            False,
        ),
        ({"record_merge_mode": "", "compaction_record_merger_strategy": "a1"}, "strategy a1", False),
        ({"table_version": 8}, "upgrade_table", True),
        ({"table_cdc_enabled": "true"}, "cdc", True),
        ({"table_keygenerator_type": "TIMESTAMP"}, "TIMESTAMP", True),
    ],
)
def test_what_is_not_supported_is_refused_by_name(lake, settings, words, can_read):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1), (2, 1, 1); INSERT INTO t VALUES (1, 2, 1)")
    table.configure(**settings)
    before = set(table.folder.rglob("*"))
    for statement in ("INSERT INTO t VALUES (3, 1, 1)", "DELETE FROM t", "VACUUM t RETAIN 0 HOURS FORCE"):
        assert words in lake.fails(statement)
    assert set(table.folder.rglob("*")) == before
    assert rows(lake) == [[1, 2], [2, 1]] if can_read else words in lake.fails("FROM t")


def test_a_failed_statement_takes_its_instant_back(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1)")
    before = files(table.folder)
    lake.fails("BEGIN; INSERT INTO t VALUES (1, 2, 2), (2, 2, 2); SELECT error('stop')")
    assert files(table.folder) == before


def begin_write(lake, table, write="INSERT INTO t VALUES (1, 1, 1)"):
    """A process that commits a row once the pipe `gate` has been written to."""
    os.mkfifo(lake.folder / "gate")
    script = f"BEGIN; {write}; FROM read_csv('gate'); COMMIT"
    writer = lake.start("sql", "-c", script, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + TIMEOUT_S
    while not list(table.folder.glob("*.parquet")):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return writer


def test_the_write_of_a_dead_process_is_rolled_back_and_that_of_a_live_one_is_not(lake):
    table = Table(lake)
    writer = begin_write(lake, table)
    [instant] = table.pending()
    lake.sql("INSERT INTO t VALUES (2, 1, 1); VACUUM t RETAIN 0 HOURS FORCE")
    assert table.pending() == {instant}
    writer.kill()
    writer.wait()
    assert (
        f"rolled back the failed write {instant}"
        in lake.run("sql", "--format", "csv", "-c", "INSERT INTO t VALUES (3, 1, 1)").stderr
    )
    assert not list(table.folder.rglob(f"*{instant}*"))
    assert rows(lake) == [[2, 1], [3, 1]]


def test_a_write_that_was_rolled_back_does_not_complete(lake):
    table = Table(lake)
    writer = begin_write(lake, table)
    [instant] = table.pending()
    (table.timeline / f"{instant}.deltacommit.inflight").unlink()
    (lake.folder / "gate").write_text("go\n")
    assert "rolled it back" in writer.communicate(timeout=TIMEOUT_S)[1]
    assert writer.returncode == 75
    assert rows(lake) == []


def test_a_compaction_that_ends_after_a_new_column_does_not_take_it_away(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1); ALTER TABLE t ADD COLUMN c INT; INSERT INTO t VALUES (2, 1, 1, 7)")
    lake.sql("ALTER TABLE t SET TBLPROPERTIES (a = 'b')")
    first, *_, last = table.commits()
    with edited(last) as record:
        record["operationType"] = "COMPACT"
        record["extraMetadata"] = {"schema": read_commit(first)["extraMetadata"]["schema"]}
    assert lake.sql("VACUUM t RETAIN 0 HOURS FORCE; OPTIMIZE t; FROM t ORDER BY id") == [[1, 1, 1, None], [2, 1, 1, 7]]


def test_spark_keeps_a_new_column_through_upkeep(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1); ALTER TABLE t ADD COLUMN c INT; INSERT INTO t VALUES (2, 1, 1, 7)")
    lake.sql("OPTIMIZE t; VACUUM t RETAIN 0 HOURS FORCE")
    assert table.columns_in_spark() == ["id", "v", "ts", "c"]
    assert len(table.commits()) == 1


def test_a_write_that_was_overtaken_adds_no_column_that_spark_would_miss(lake):
    table = Table(lake)
    plain = "SET hoodie.spark.sql.insert.into.operation = insert"
    writer = begin_write(lake, table, f"{plain}; ALTER TABLE t ADD COLUMN c INT; INSERT INTO t VALUES (1, 1, 1, 7)")
    lake.sql("INSERT INTO t VALUES (2, 1, 1)")
    (lake.folder / "gate").write_text("go\n")
    assert "overtook" in writer.communicate(timeout=TIMEOUT_S)[1]
    assert writer.returncode == 75
    assert lake.sql("FROM t") == [[2, 1, 1]]
    assert not table.pending()


def test_a_file_that_its_commit_gives_no_size_counts(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1)")
    with edited(table.commits()[-1]) as record:
        record["partitionToWriteStats"][""][0]["fileSizeInBytes"] = 0
    backdate(table.folder.glob("*.parquet"), 30)
    lake.sql("VACUUM t RETAIN 0 HOURS FORCE")
    assert rows(lake) == [[1, 1]]


def test_a_table_that_xtable_made_does_not_pass_for_empty(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1)")
    commit = table.commits()[-1]
    next(table.folder.glob("*.parquet")).rename(table.folder / "part-0.parquet")
    with edited(commit) as record:
        record["partitionToWriteStats"][""][0]["path"] = f"part-0.parquet_{commit.name[:17]}_hudiext"
    assert "XTable" in lake.fails("FROM t")


def test_folders_with_slashes_for_dashes_do_not_change_values(lake):
    lake.sql(
        "CREATE TABLE t (id INT, day STRING) USING HUDI PARTITIONED BY (day) TBLPROPERTIES "
        "(hoodie.datasource.write.hive_style_partitioning = false); INSERT INTO t VALUES (1, '2026-01-05')"
    )
    folder = lake.path / "default/t"
    os.renames(folder / "2026-01-05", folder / "2026/01/05")
    with edited(max(folder.glob(".hoodie/timeline/*_*commit"))) as record:
        [file] = record["partitionToWriteStats"]["2026-01-05"]
        file["path"] = file["path"].replace("2026-01-05", "2026/01/05")
    with (folder / ".hoodie/hoodie.properties").open("a") as properties:
        properties.write("hoodie.datasource.write.slash.separated.date.partitioning=true\n")
    assert lake.sql("FROM t WHERE day = '2026-01-05'") == [[1, "2026-01-05"]]


@pytest.mark.parametrize(
    "name", ["consistent_hashing_metadata/0.hashing_meta", "partition_bucket_index_meta/configs/0.hashing_config"]
)
def test_buckets_that_only_a_file_tells_of_are_read_only(lake, name):
    table = Table(lake)
    table.disown(lake)
    path = table.meta / ".bucket_index" / name
    path.parent.mkdir(parents=True)
    lake.sql("INSERT INTO t VALUES (1, 1, 1)")
    path.write_text("{}")
    assert "consistent hashing" in lake.fails("INSERT INTO t VALUES (2, 1, 1)")
    assert rows(lake) == [[1, 1]]


def test_a_writer_waits_for_the_lease_of_another_engine(lake):
    table = Table(lake)
    lock = table.meta / ".locks/table_lock.json"
    until_ms = int(time.time() * 1000) + 1500
    lock.write_text(json.dumps({"expired": False, "validUntil": until_ms, "owner": "spark"}))
    lake.sql("INSERT INTO t VALUES (1, 1, 1)")
    assert lake.value("SELECT epoch_ms(max(committed_at)) FROM t.snapshots") > until_ms
    assert json.loads(lock.read_text())["expired"] is True


def test_the_metadata_table_is_disabled_before_a_write(lake):
    table = Table(lake)
    table.configure(table_metadata_partitions="files,column_stats")
    (table.meta / "metadata/.hoodie").mkdir(parents=True)
    (table.meta / "metadata/.hoodie/hoodie.properties").touch()
    assert rows(lake) == []
    assert (table.meta / "metadata").exists()
    assert (
        "disabled the Hudi metadata table"
        in lake.run("sql", "--format", "csv", "-c", "INSERT INTO t VALUES (1, 1, 1)").stderr
    )
    assert not (table.meta / "metadata").exists()
    assert "hoodie.table.metadata.partitions=\n" in (table.meta / "hoodie.properties").read_text()


def test_vacuum_archives_instants_and_loaders_keep_their_progress(lake):
    table = Table(lake)
    (lake.folder / "one.csv").write_text("id,v,ts\n100,1,1\n")
    load = "COPY INTO t FROM 'one.csv' FILEFORMAT = CSV"
    lake.sql(load + ";" + "".join(f"INSERT INTO t VALUES (100, {i}, {i});" for i in range(1, 20)))
    first = table.commits()[1].name[:17]
    lake.sql(f"VACUUM t RETAIN 0 HOURS FORCE; {load}")
    assert len(table.commits()) == 1
    [archive] = (table.timeline / "history").glob("*.parquet")
    assert pq.read_table(archive).num_rows == 20
    assert rows(lake) == [[100, 19]]
    assert "vacuumed" in lake.fails(f"FROM t VERSION AS OF {first}")


def test_a_savepoint_stops_clean_ups(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1); DELETE FROM t")
    table.commits()[1].with_suffix(".savepoint").touch()
    assert "savepoint" in lake.fails("VACUUM t RETAIN 0 HOURS FORCE")
    assert list(table.folder.glob("*.parquet"))


def test_a_table_within_the_folder_is_neither_read_nor_cleaned(lake):
    create = "USING HUDI PARTITIONED BY (p) AS SELECT {} AS id, 1 AS p"
    lake.sql(f"CREATE TABLE hudi.`old` {create.format(1)}; CREATE TABLE t {create.format(2)}")
    inner = lake.path / "default/t/p=1/kept"
    lake.sql(f"CREATE TABLE hudi.`young` {create.format(3)}; UPDATE t SET id = 4; UPDATE t SET id = 5")
    for name in ("old", "young"):
        shutil.copytree(lake.folder / name, inner / name)
    before = files(inner)
    backdate(before, 30)
    assert lake.sql("VACUUM t RETAIN 0 HOURS FORCE; SELECT id FROM t; DROP TABLE t PURGE") == [[5]]
    assert files(inner) == before
    assert "another Hudi table" in lake.fails(f"CREATE TABLE u (id INT) USING HUDI LOCATION '{inner}'")
    shutil.rmtree(inner / "old/.hoodie")
    assert "another Hudi table" in lake.fails(f"CREATE TABLE u (id INT) USING HUDI LOCATION '{inner}/old'")


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: shutil.rmtree(table.timeline),
        lambda table: (table.folder / ".hoodie_partition_metadata").unlink(),
        lambda table: table.commits()[-2].unlink(),
        lambda table: table.commits()[-2].write_bytes(b""),
        lambda table: table.logs()[0].unlink(),
        lambda table: table.logs()[0].write_bytes(table.logs()[0].read_bytes()[:-3]),
        lambda table: min(table.folder.glob("*.parquet"), key=lambda path: path.stem[-17:]).unlink(),
    ],
    ids=["timeline", "marker", "commit", "emptied commit", "archived log", "cut archived log", "archived base file"],
)
def test_damage_gives_no_other_rows_and_costs_no_file(lake, damage):
    table = Table(lake)
    lake.sql("""INSERT INTO t VALUES (1, 1, 1), (2, 1, 1); DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 1, 1);
                VACUUM t RETAIN 0 HOURS FORCE; INSERT INTO t VALUES (4, 1, 1); INSERT INTO t VALUES (5, 1, 1)""")
    damage(table)
    backdate(files(table.folder), 30)
    before = files(table.folder) - files(table.meta)
    assert "error" in lake.fails("FROM t")
    lake.run("verify", "t", status=1)
    for statement in ("VACUUM t", "INSERT OVERWRITE t FROM t", "OPTIMIZE t"):
        lake.run("sql", "-c", statement, status=None)
        assert before <= files(table.folder)


def test_vacuum_alone_disables_the_metadata_table(lake):
    table = Table(lake)
    table.configure(table_metadata_partitions="files")
    lake.sql("VACUUM t DRY RUN")
    assert "partitions=files" in (table.meta / "hoodie.properties").read_text()
    lake.sql("VACUUM t")
    assert "partitions=files" not in (table.meta / "hoodie.properties").read_text()


def test_the_buckets_of_another_engine_must_be_stated_rightly(lake):
    table = Table(lake, BUCKETS)
    lake.sql("INSERT INTO t SELECT i, 1, 1 FROM range(50) r(i)")
    table.disown(lake)
    alter = "ALTER TABLE t SET TBLPROPERTIES (hoodie.index.type = 'BUCKET'{})"
    upsert = f"SET {UPSERTS}; INSERT INTO t SELECT i, 2, 2 FROM range(60) r(i); SELECT count(*), min(v) FROM t"
    assert "how many buckets" in lake.fails(upsert)
    assert "num.buckets" in lake.fails(alter.format(""))
    assert "do not fit" in lake.fails(f"{alter.format(', hoodie.bucket.index.num.buckets = 7')}; {upsert}")
    assert lake.sql(f"{alter.format(', hoodie.bucket.index.num.buckets = 3')}; {upsert}") == [[60, 2]]


def test_a_range_of_changes_may_start_between_instants(lake):
    table = Table(lake)
    lake.sql("INSERT INTO t VALUES (1, 1, 1); INSERT INTO t VALUES (2, 1, 1)")
    assert rows(lake, "table_changes('t', '20200101000000000')") == [[1, 1], [2, 1]]
    assert rows(lake, f"table_changes('t', {table.commits()[1].name[18:35]})") == [[2, 1]]


def spoil_pages(path):
    """Leaves only its footer whole."""
    data = path.read_bytes()
    footer = int.from_bytes(data[-8:-4], "little") + 8
    path.write_bytes(data[:4] + b"\xff" * (len(data) - footer - 4) + data[-footer:])


@pytest.mark.parametrize("keys", ["i + 1000 * {n}", "4 * i + {n}"], ids=["by range", "by Bloom filter"])
def test_an_upsert_reads_no_group_that_cannot_hold_its_key(lake, keys):
    table = Table(lake)
    lake.sql("".join(f"INSERT INTO t SELECT {keys.format(n=n)}, {n}, 1 FROM range(500) r(i);" for n in range(4)))
    key, file = lake.sql("SELECT id, _file FROM t WHERE v = 2 ORDER BY id LIMIT 1 OFFSET 100")[0]
    for path in table.folder.glob("*.parquet"):
        if str(path) != file:
            spoil_pages(path)
    done = lake.run("sql", "--format", "csv", "-c", f"INSERT INTO t VALUES ({key}, 9, 2)")
    assert "0 rows inserted, 1 updated" in done.stderr
    assert len(table.logs()) == 1


def test_an_upsert_into_logs_reads_only_keys_and_ordering_fields(lake):
    table = Table(lake, f"type = 'mor', {BUCKETS}")
    lake.sql("INSERT INTO t SELECT i, i, 1 FROM range(300) r(i)")
    file = lake.value("SELECT _file FROM t WHERE id = 7")
    for path in table.folder.glob("*.parquet"):
        if str(path) != file:
            spoil_pages(path)
            continue
        group = pq.ParquetFile(path).metadata.row_group(0)
        [chunk] = [group.column(i) for i in range(group.num_columns) if group.column(i).path_in_schema == "v"]
        with path.open("r+b") as data:
            data.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            data.write(b"\xff" * chunk.total_compressed_size)
    lake.sql("INSERT INTO t VALUES (7, 0, 2)")
    assert len(table.logs()) == 1
    assert "damaged" in lake.fails("SELECT sum(v) FROM t")


@pytest.mark.parametrize("kind", ["cow", "mor"])
def test_loads_upsert_where_inserts_do(lake, kind):
    Table(lake, f"type = '{kind}'")
    folder = lake.folder / "in"
    folder.mkdir()
    lake.sql("INSERT INTO t VALUES (1, 0, 5), (2, 0, 5), (3, 0, 5)")
    (folder / "a.csv").write_text("id,v,ts\n1,1,4\n2,1,6\n3,1,5\n4,1,1\n")
    (folder / "b.csv").write_text("ts;id;v\n6;3;2\n")
    (folder / "c.json").write_text('{"id": 4, "v": 3, "ts": 2}\n')
    done = lake.run("ingest", "in", "--into", "t")
    assert "loaded 6 rows" in done.stdout + done.stderr
    assert "1 row inserted, 2 updated" in done.stdout + done.stderr
    assert lake.sql("SELECT id, v FROM t ORDER BY id") == [[1, 0], [2, 1], [3, 2], [4, 3]]

    # A file counts as loaded though all of its rows lost.
    (folder / "d.csv").write_text("id,v,ts\n1,4,0\n")
    lake.sql("COPY INTO t FROM 'in'; DELETE FROM t WHERE id = 1; COPY INTO t FROM 'in'")
    assert lake.value("SELECT list(id ORDER BY id) FROM t") == [2, 3, 4]

    (folder / "e.csv").write_text("id,v,ts,more\n2,5,9,x\n")
    lake.sql("COPY INTO t FROM 'in' COPY_OPTIONS ('mergeSchema' = 'true')")
    assert lake.sql("SELECT v, more FROM t ORDER BY id") == [[5, "x"], [2, None], [3, None]]

    (folder / "f.csv").write_text("id,v,ts\n7,1,1\n8,many,1\n")
    assert "f.csv" in lake.fails("COPY INTO t FROM 'in'")
    assert lake.value("SELECT count(*) FROM t") == 3
