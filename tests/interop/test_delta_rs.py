"""Lochan and delta-rs take turns on the same Delta tables, and must agree on their rows."""

import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Transaction, write_deltalake

from delta_logs import drop_commits_before, log_file


@pytest.fixture
def place(lake):
    """Where the table default.t lives."""
    return lake.path / "default" / "t"


def theirs(place, query="SELECT * FROM t ORDER BY 1", version=None):
    """The rows of a query, as delta-rs answers it."""
    batches = QueryBuilder().register("t", DeltaTable(place, version=version)).execute(query).read_all()
    return [list(row.values()) for row in pa.table(batches).to_pylist()]


def assert_agree(lake, place, expected, query="SELECT * FROM t ORDER BY 1"):
    assert lake.sql(query) == expected
    assert theirs(place, query) == expected


def rows(**columns):
    return pa.table(columns)


# The column's type, a value as SQL, and that value in Python.
PRIMITIVES = {
    "boolean": ("BOOLEAN", "true", True),
    "tiny": ("TINYINT", "-128", -128),
    "small": ("SMALLINT", "32767", 32767),
    "whole": ("INT", "-2147483648", -(2**31)),
    "big": ("BIGINT", "9007199254740993", 2**53 + 1),
    "single": ("FLOAT", "1.5", 1.5),
    "precise": ("DOUBLE", "'1e-30'", 1e-30),
    "money": ("DECIMAL(5,2)", "-0.50", Decimal("-0.50")),
    "wide": ("DECIMAL(28,8)", "12345678901234567890.12345678", Decimal("12345678901234567890.12345678")),
    "words": ("STRING", "'Đà Nẵng 😀'", "Đà Nẵng 😀"),
    "raw": ("BINARY", "unhex('01c3a9')", b"\x01\xc3\xa9"),
    "sold_on": ("DATE", "'1969-12-31'", date(1969, 12, 31)),
    "at_local": ("TIMESTAMP_NTZ", "'2026-03-29 02:30:00.000001'", datetime.fromisoformat("2026-03-29 02:30:00.000001")),
    "at_utc": ("TIMESTAMP_LTZ", "'2026-01-01 01:00:00+01:00'", datetime(2026, 1, 1, tzinfo=UTC)),
}
NESTED = {
    "tags": ("ARRAY<STRING>", "['x', NULL]", ["x", None]),
    "counts": ("MAP<STRING, INT>", "MAP {'a': 1}", [("a", 1)]),
    "site": ("STRUCT<city: STRING, zip: INT>", "{'city': 'Vic', 'zip': 8500}", {"city": "Vic", "zip": 8500}),
    "visits": ("ARRAY<STRUCT<days: ARRAY<DATE>>>", "[{'days': [DATE '2026-02-01']}]", [{"days": [date(2026, 2, 1)]}]),
}


@pytest.mark.parametrize("partitioned", [False, True], ids=["as data", "as partition values"])
def test_every_type_goes_both_ways(lake, place, partitioned):
    columns = PRIMITIVES | NESTED
    declared = ", ".join(f"{name} {kind}" for name, (kind, _, _) in columns.items())
    partitioning = f"PARTITIONED BY ({', '.join(PRIMITIVES)})" if partitioned else ""
    lake.sql(f"""
        CREATE TABLE t (id INT NOT NULL, {declared}) USING DELTA {partitioning};
        INSERT INTO t VALUES (1, {", ".join(literal for _, literal, _ in columns.values())});
        INSERT INTO t (id) VALUES (2);""")
    assert theirs(place) == [[1, *(value for _, _, value in columns.values())], [2, *[None] * len(columns)]]

    # delta-rs does not read back the binary partition values that it writes itself.
    compared = [name for name in columns if not (partitioned and name == "raw")]
    table = DeltaTable(place)
    write_deltalake(table, QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all(), mode="append")
    ours = lake.sql(f"SELECT id, {', '.join(compared)} FROM t ORDER BY id")
    assert [ours[0], ours[2]] == [ours[1], ours[3]]
    tests = [
        f"{name} = CAST({literal} AS {kind})" for name, (kind, literal, _) in PRIMITIVES.items() if name in compared
    ]
    assert lake.value(f"SELECT count(*) FROM t WHERE {' AND '.join(tests)}") == 2


def test_awkward_partition_values_go_both_ways(lake, place):
    values = ["a/b", "x=y z", "50%25", "%20", "a+b", "..", "Москва", "null", "a:b?c#d*[1]", " ", "x" * 300]
    lake.sql("CREATE TABLE t (id INT, p STRING) USING DELTA PARTITIONED BY (p)")
    lake.sql("INSERT INTO t VALUES " + ", ".join(f"({i}, '{value}')" for i, value in enumerate(values)))
    assert_agree(lake, place, [list(row) for row in enumerate(values)])

    short = values[:-1]
    write_deltalake(place, rows(id=pa.array(range(100, 100 + len(short)), pa.int32()), p=short), mode="append")
    assert lake.sql("SELECT p FROM t WHERE id >= 100 ORDER BY id") == [[value] for value in short]
    DeltaTable(place).delete("id < 100")
    assert lake.value("SELECT count(*) FROM t") == len(short)
    lake.sql("DELETE FROM t WHERE p <> 'a/b'")
    assert_agree(lake, place, [[100, "a/b"]])


def test_null_and_hives_word_for_it_stay_apart(lake, place):
    lake.sql("""
        CREATE TABLE t (id INT, p STRING) USING DELTA PARTITIONED BY (p);
        INSERT INTO t VALUES (1, NULL), (2, '__HIVE_DEFAULT_PARTITION__');""")
    assert_agree(lake, place, [[1, None], [2, "__HIVE_DEFAULT_PARTITION__"]])
    assert "NULLIF(p" in lake.fails("INSERT INTO t VALUES (3, '')")


@pytest.mark.parametrize("writer", ["lochan", "delta-rs"])
def test_statistics_never_hide_a_row(lake, place, writer):
    long = "a" * 31 + "é" + "z" * 60
    data = rows(
        id=[1, 2],
        x=[float("nan"), 1.0],
        inf=[float("inf"), float("-inf")],
        f=pa.array([1.1, 0.1], pa.float32()),
        big=pa.array([Decimal(2**53 + 1), Decimal(0)], pa.decimal128(38, 0)),
        s=[long + "😀", long],
        ts=pa.array([500, -500], pa.timestamp("us", "UTC")),
        site=[{"zip": 8500}, None],
    )
    if writer == "lochan":
        pq.write_table(data, lake.folder / "data.parquet")
        lake.sql("CREATE TABLE t USING DELTA AS SELECT * FROM read_parquet('data.parquet')")
    else:
        write_deltalake(place, data)
    for test in [
        "x > 5",
        "inf > 1e308",
        "f >= CAST(1.1 AS FLOAT)",
        "big = 9007199254740993",
        f"s > '{long}'",
        "ts > '1970-01-01T00:00:00.000100Z'",
        "site['zip'] = 8500",
        "site['zip'] IS NOT NULL",
    ]:
        assert lake.sql(f"SELECT id FROM delta.`{place}` WHERE {test}") == [[1]], test
        if writer == "lochan":
            assert theirs(place, f"SELECT id FROM t WHERE {test}") == [[1]], test


def test_each_skips_files_by_the_others_statistics(lake, place):
    lake.sql("CREATE TABLE t USING DELTA AS SELECT CAST(1 AS BIGINT) AS id, 'a' AS s")
    [ours] = place.glob("*.parquet")
    write_deltalake(place, rows(id=[2], s=["b"]), mode="append")
    [other] = set(place.glob("*.parquet")) - {ours}
    hidden = other.rename(lake.folder / "hidden")
    assert lake.sql("SELECT * FROM t WHERE id = 1; SELECT * FROM t WHERE s = 'a'") == [[1, "a"]] * 2
    hidden.rename(other)
    ours.unlink()
    assert theirs(place, "SELECT * FROM t WHERE id = 2") == theirs(place, "SELECT * FROM t WHERE s = 'b'") == [[2, "b"]]


@pytest.mark.parametrize("partitioning", ["", "PARTITIONED BY (p)"])
def test_they_read_each_kind_of_change(lake, place, partitioning):
    steps = [
        (f"CREATE TABLE t (id INT, p STRING) USING DELTA {partitioning} COMMENT 'sales'", "CREATE TABLE", []),
        ("INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')", "WRITE", [[1, "a"], [2, "a"], [3, "b"]]),
        ("DELETE FROM t WHERE id = 1", "DELETE", [[2, "a"], [3, "b"]]),
        ("UPDATE t SET p = NULL WHERE id = 2", "UPDATE", [[2, None], [3, "b"]]),
        (
            """MERGE INTO t USING (VALUES (3, 'c'), (4, 'd')) s(id, p) ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""",
            "MERGE",
            [[2, None], [3, "c"], [4, "d"]],
        ),
        ("INSERT OVERWRITE t VALUES (5, 'e')", "WRITE", [[5, "e"]]),
        ("ALTER TABLE t ADD COLUMN seen TIMESTAMP_NTZ", "ADD COLUMNS", [[5, "e", None]]),
        ("ALTER TABLE t SET TBLPROPERTIES (team = 'sales')", "SET TBLPROPERTIES", [[5, "e", None]]),
        ("TRUNCATE TABLE t", "TRUNCATE", []),
        ("CREATE OR REPLACE TABLE t USING DELTA AS SELECT 'x' AS name", "CREATE OR REPLACE TABLE AS SELECT", [["x"]]),
        ("RESTORE TABLE t TO VERSION AS OF 2", "RESTORE", [[2, "a"], [3, "b"]]),
    ]
    lake.sql(";\n".join(statement for statement, _, _ in steps))
    for version, (statement, _, expected) in enumerate(steps):
        assert theirs(place, version=version) == expected, statement
    table = DeltaTable(place)
    assert [commit["operation"] for commit in table.history()][::-1] == [name for _, name, _ in steps]
    assert table.metadata().description == "sales"
    assert table.metadata().id == DeltaTable(place, version=0).metadata().id
    write_deltalake(table, rows(id=pa.array([6], pa.int32()), p=["f"]), mode="append")
    assert_agree(lake, place, [[2, "a"], [3, "b"], [6, "f"]])


def test_both_go_on_from_our_checkpoints_alone(lake, place):
    lake.sql("CREATE TABLE t (id BIGINT, p STRING) USING DELTA PARTITIONED BY (p)")
    resent = CommitProperties(app_transactions=[Transaction("stream", 7)])
    write_deltalake(place, rows(id=[0], p=pa.array([None], pa.string())), mode="append", commit_properties=resent)
    (lake.folder / "one.csv").write_text("id,p\n1,a/b\n")
    lake.run("ingest", "one.csv", "--into", "t")
    lake.sql("".join(f"INSERT INTO t VALUES ({i}, 'p{i % 2}');" for i in range(2, 9)) + "DELETE FROM t WHERE id = 8")
    drop_commits_before(place, 10)
    assert_agree(lake, place, [[0, None], [1, "a/b"], *([i, f"p{i % 2}"] for i in range(2, 8))])

    lake.sql("".join(f"INSERT INTO t VALUES ({i}, 'q');" for i in range(10, 19)) + "DELETE FROM t WHERE id = 2")
    drop_commits_before(place, 20)
    log_file(place, 10, "checkpoint.parquet").unlink()
    lake.run("ingest", "one.csv", "--into", "t")
    assert_agree(lake, place, [[i] for i in [0, 1, *range(3, 8), *range(10, 19)]], "SELECT id FROM t ORDER BY 1")
    table = DeltaTable(place)
    assert table.transaction_version("stream") == 7
    assert len(table.vacuum(retention_hours=0, enforce_retention_duration=False)) == 2
    assert json.loads((place / "_delta_log/_last_checkpoint").read_text())["version"] == 20
    assert "versions are 20 to 20" in lake.fails("SELECT * FROM t VERSION AS OF 19")
    write_deltalake(table, rows(id=[99], p=["r"]), mode="append")
    assert lake.value("SELECT max(id) FROM t") == 99


@pytest.mark.parametrize("by_name", [True, False], ids=["by name", "by path"])
def test_we_read_and_keep_writing_what_they_write(lake, by_name):
    place = lake.folder / "p=9 [1]%20" / "sales"
    made = lake.folder / "made"
    write_deltalake(made, rows(id=[1, 2, 3], p=["a", "a", "b"]), partition_by=["p"], name="sales", description="net")
    write_deltalake(made, rows(id=[4], p=["a"]), mode="append")
    table = DeltaTable(made)
    table.delete("id = 1")
    table.update(new_values={"p": "c"}, predicate="id = 3")
    merge = table.merge(rows(id=[2, 5], p=["d", "a"]), "t.id = s.id", source_alias="s", target_alias="t")
    merge.when_matched_update_all().when_not_matched_insert_all().execute()
    table.optimize.compact()
    table.create_checkpoint()
    drop_commits_before(made, table.version())
    shutil.move(made, place)

    name = "sales" if by_name else f"delta.`{place}`"
    if by_name:
        lake.sql(f"CREATE TABLE sales USING DELTA LOCATION '{place}'")
    assert lake.sql(f"SELECT * FROM {name} ORDER BY id") == [[2, "d"], [3, "c"], [4, "a"], [5, "a"]]
    lake.sql(f"""
        DELETE FROM {name} WHERE id = 4;
        ALTER TABLE {name} ADD COLUMN note STRING;
        INSERT INTO {name} VALUES (6, 'a', 'new');
        UPDATE {name} SET note = 'old' WHERE id = 2;
        DELETE FROM {name} WHERE p = 'c';""")
    shutil.move(place, made)
    assert log_file(made, 10, "checkpoint.parquet").exists()
    assert theirs(made) == [[2, "d", "old"], [5, "a", None], [6, "a", "new"]]
    metadata = DeltaTable(made).metadata()
    assert (metadata.name, metadata.description) == ("sales", "net")


def test_their_append_only_table_keeps_its_rows(lake, place):
    write_deltalake(place, rows(id=[1, 2]), configuration={"delta.appendOnly": "true"})
    lake.sql(f"INSERT INTO delta.`{place}` VALUES (3)")
    assert "delta.appendOnly" in lake.fails(f"DELETE FROM delta.`{place}` WHERE id = 1")
    assert theirs(place) == [[1], [2], [3]]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_they_read_our_vectors_and_mapped_columns(lake, place, mode):
    lake.sql(f"""
        CREATE TABLE t (id INT, gone INT, p STRING) USING DELTA PARTITIONED BY (p)
          TBLPROPERTIES (delta.enableDeletionVectors = true, delta.columnMapping.mode = '{mode}');
        INSERT INTO t SELECT i, i, 'p' || i % 2 FROM range(6) r(i);
        DELETE FROM t WHERE id = 1; UPDATE t SET id = 30 WHERE id = 3;
        ALTER TABLE t DROP COLUMN gone; ALTER TABLE t RENAME COLUMN id TO `the key`; ALTER TABLE t RENAME p TO q;""")
    assert_agree(lake, place, [[0, "p0"], [2, "p0"], [4, "p0"], [5, "p1"], [30, "p1"]])


def test_each_reads_the_others_change_feed(lake, place):
    feed = {"delta.enableChangeDataFeed": "true"}
    write_deltalake(place, rows(id=[1, 2, 3], p=["a", "a", "b"]), partition_by=["p"], configuration=feed)
    DeltaTable(place).update(new_values={"p": "c"}, predicate="id = 1")
    lake.sql(f"UPDATE delta.`{place}` SET id = 20 WHERE id = 2; DELETE FROM delta.`{place}` WHERE p = 'b'")
    columns = ["_commit_version", "_change_type", "id", "p"]
    changes = pa.table(DeltaTable(place).load_cdf(starting_version=1).read_all()).to_pylist()
    expected = [
        [1, "update_postimage", 1, "c"],
        [1, "update_preimage", 1, "a"],
        [2, "update_postimage", 20, "a"],
        [2, "update_preimage", 2, "a"],
        [3, "delete", 3, "b"],
    ]
    assert sorted([change[name] for name in columns] for change in changes) == expected
    assert lake.sql(f"SELECT {', '.join(columns)} FROM table_changes('delta.`{place}`', 1) ORDER BY ALL") == expected


def test_lists_in_parquets_legacy_layout_are_read(lake, place):
    grids = pa.array([[("a", [[1, 2], None])]], pa.map_(pa.string(), pa.list_(pa.list_(pa.int64()))))
    write_deltalake(place, rows(grids=grids))
    [file] = place.glob("*.parquet")
    # Old Spark calls a list's repeated group "bag". A name of the same length leaves the footer valid.
    file.write_bytes(file.read_bytes().replace(b"\x04list", b"\x04bags"))
    assert lake.sql(f"SELECT * FROM delta.`{place}`") == [[[["a", [[1, 2], None]]]]]


def test_a_damaged_checkpoint_is_passed_over_or_named(lake, place):
    lake.sql("""
        CREATE TABLE t (id INT) USING DELTA TBLPROPERTIES (delta.checkpointInterval = 2);
        INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3);""")
    checkpoint = log_file(place, 2, "checkpoint.parquet")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert lake.value("SELECT sum(id) FROM t") == 6
    drop_commits_before(place, 2)
    assert checkpoint.name in lake.fails("SELECT sum(id) FROM t")


def test_a_large_checkpoint_of_several_parts_is_streamed_whole(lake, place):
    count = 40_000  # Several batches and row groups.
    lake.sql("CREATE TABLE t (id BIGINT) USING DELTA TBLPROPERTIES (delta.checkpointInterval = 2)")
    with log_file(place, 1).open("w") as commit:
        for i in range(count):
            stats = {"numRecords": 1, "minValues": {"id": i}, "maxValues": {"id": i}, "nullCount": {"id": 0}}
            add = {"path": f"{i}.parquet", "partitionValues": {}, "size": 1, "modificationTime": 0, "dataChange": True}
            print(json.dumps({"add": add | {"stats": json.dumps(stats), "tags": {"n": str(i)}}}), file=commit)
    lake.sql("INSERT INTO t VALUES (-1)")
    drop_commits_before(place, 2)
    whole = log_file(place, 2, "checkpoint.parquet")
    actions = pq.read_table(whole)
    whole.unlink()
    for part, piece in enumerate([actions[count // 2 :], actions[: count // 2]], start=1):
        pq.write_table(piece, log_file(place, 2, f"checkpoint.{part:010}.{2:010}.parquet"))

    lake.sql("INSERT INTO t VALUES (-2); DELETE FROM t WHERE id = -1")
    drop_commits_before(place, 4)
    assert lake.sql("SELECT count(*) FROM t; SELECT id FROM t WHERE id < 0") == [[count + 1], [-2]]
    assert len(DeltaTable(place).file_uris()) == count + 1
    adds = pq.read_table(log_file(place, 4, "checkpoint.parquet"))["add"].drop_null().to_pylist()
    assert {add["path"]: add["tags"] for add in adds if add["tags"]} == {
        f"{i}.parquet": [("n", str(i))] for i in range(count)
    }
