"""Lochan and delta-rs go on from each other's checkpoints, compaction files and cleaned logs."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Transaction, write_deltalake

from delta_logs import age, drop_commits_before, inserts, log_file, versions

STRUCT_ONLY = {"delta.checkpoint.writeStatsAsStruct": "true", "delta.checkpoint.writeStatsAsJson": "false"}


@pytest.fixture
def place(lake):
    return lake.folder / "t"


@pytest.fixture
def t(place):
    return f"delta.`{place}`"


def append(place, *ids, **options):
    write_deltalake(place, pa.table({"id": ids}), mode="append", **options)


def their_ids(place):
    batches = QueryBuilder().register("t", DeltaTable(place)).execute("SELECT id FROM t ORDER BY id").read_all()
    return pa.table(batches)["id"].to_pylist()


def our_ids(lake, t, condition="true"):
    return [row[0] for row in lake.sql(f"SELECT id FROM {t} WHERE {condition} ORDER BY id")]


@pytest.mark.parametrize("policy", ["classic", "v2"])
def test_they_read_our_checkpoints(lake, place, t, policy):
    properties = f"delta.checkpointInterval = 2, delta.checkpointPolicy = '{policy}'"
    lake.sql(f"CREATE TABLE {t} (id BIGINT) USING DELTA TBLPROPERTIES ({properties});" + inserts(t, [1, 2, 3]))
    lake.sql(f"DELETE FROM {t} WHERE id = 2;" + inserts(t, [5]))
    drop_commits_before(place, 4)
    assert our_ids(lake, t) == their_ids(place) == [1, 3, 5]


def test_our_checkpoint_carries_on_what_theirs_held(lake, place, t):
    resent = CommitProperties(app_transactions=[Transaction("stream", 7)])
    append(place, 0, configuration={"delta.checkpointInterval": "3"}, commit_properties=resent)
    append(place, 1)
    table = DeltaTable(place)
    table.delete("id = 0")
    table.create_checkpoint()
    drop_commits_before(place, 2)
    lake.sql(inserts(t, [3]))
    drop_commits_before(place, 3)
    log_file(place, 2, "checkpoint.parquet").unlink()
    assert our_ids(lake, t) == their_ids(place) == [1, 3]
    assert DeltaTable(place).transaction_version("stream") == 7
    assert len(pq.read_table(log_file(place, 3, "checkpoint.parquet"))["remove"].drop_null()) == 1


def test_we_skip_files_by_their_struct_statistics(lake, place, t):
    append(place, 1, configuration=STRUCT_ONLY)
    [first] = place.glob("*.parquet")
    append(place, 2)
    DeltaTable(place).create_checkpoint()
    drop_commits_before(place, 2)
    first.unlink()
    assert our_ids(lake, t, "id > 1") == [2]


def test_our_struct_statistics_have_their_columns_types(lake, place, t):
    properties = ", ".join(f"'{name}' = '{value}'" for name, value in STRUCT_ONLY.items())
    lake.sql(f"""
        CREATE TABLE {t} (id BIGINT, net DECIMAL(9,2), at_utc TIMESTAMP, s STRUCT<word: STRING>, sold_on DATE)
        USING DELTA PARTITIONED BY (sold_on) TBLPROPERTIES (delta.checkpointInterval = 1, {properties});
        INSERT INTO {t} VALUES (1, -1.50, '2026-02-01 10:00:00Z', named_struct('word', 'Vic'), '2026-02-01');
        INSERT INTO {t} VALUES (2, 7, NULL, NULL, NULL);""")
    drop_commits_before(place, 2)
    first, second = pq.read_table(log_file(place, 2, "checkpoint.parquet"))["add"].drop_null().to_pylist()
    assert "stats" not in first
    assert [add["partitionValues_parsed"]["sold_on"] for add in (first, second)] == [date(2026, 2, 1), None]
    assert first["stats_parsed"]["minValues"] == {
        "id": 1,
        "net": Decimal("-1.50"),
        "at_utc": datetime(2026, 2, 1, 10, tzinfo=UTC),
        "s": {"word": "Vic"},
    }
    assert their_ids(place) == [1, 2]
    (place / first["path"]).unlink()
    assert our_ids(lake, t, "net > 0") == [2]


def test_we_read_their_compaction_files(lake, place, t):
    for i in range(4):
        append(place, i)
    table = DeltaTable(place)
    table.delete("id IN (0, 2)")
    table.compact_logs(1, 4)
    log_file(place, 2).write_text("damaged")
    lake.sql(inserts(t, [5]))
    assert our_ids(lake, t) == [1, 3, 5]
    assert our_ids(lake, f"{t} VERSION AS OF 1") == [0, 1]


def test_our_checksum_file_covers_their_commits(lake, place, t):
    append(place, 0)
    append(place, 1)
    lake.sql(inserts(t, [2]))
    append(place, 3)
    assert our_ids(lake, t) == their_ids(place) == [0, 1, 2, 3]
    path = log_file(place, 1)
    path.write_text("".join(line for line in path.read_text().splitlines(keepends=True) if '"add"' not in line))
    assert "2.crc: it has 2 data files" in lake.fails(f"FROM {t}")


def test_each_goes_on_from_a_log_that_the_other_cleaned(lake, place, t):
    append(place, 0, configuration={"delta.checkpointInterval": "4"})
    lake.sql(inserts(t, range(1, 6)))
    age(place, 40)
    DeltaTable(place).cleanup_metadata()
    assert versions(place) == [4, 5]
    lake.sql(inserts(t, range(6, 10)))
    age(place, 40)
    lake.sql(inserts(t, range(10, 13)))
    assert versions(place) == list(range(8, 13))
    append(place, 13)
    assert our_ids(lake, t) == their_ids(place) == list(range(14))
