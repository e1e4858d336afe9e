"""Spark and Lochan go on from each other's checkpoints, checksum files and in-commit timestamps."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from delta_logs import actions, age, drop_commits_before, inserts, log_file, versions

STRUCT_ONLY = "delta.checkpoint.writeStatsAsJson = false, delta.checkpoint.writeStatsAsStruct = true"


@pytest.fixture
def place(lake, spark):
    spark.sql("USE spark_catalog")
    return lake.folder / "t"


def name(place):
    return f"delta.`{place}`"


def from_checkpoint(place, version):
    """A copy that Spark has never seen, with no commit before that version."""
    copy = shutil.copytree(place, place.with_name(f"from_{version}"))
    drop_commits_before(copy, version)
    return copy


@pytest.mark.parametrize(
    ("properties", "setting", "their_files"),
    [
        ("delta.checkpointPolicy = 'classic'", "checkpoint.partSize = 1", "checkpoint.0000000002.*.parquet"),
        ("delta.checkpointPolicy = 'v2'", "checkpointV2.topLevelFileFormat = json", "checkpoint.*.json"),
        (
            f"delta.checkpointPolicy = 'v2', {STRUCT_ONLY}",
            "checkpointV2.topLevelFileFormat = parquet",
            "checkpoint.*.parquet",
        ),
    ],
    ids=["several parts", "v2 in JSON", "v2 with struct statistics"],
)
def test_each_goes_on_from_the_others_checkpoint(lake, spark, place, properties, setting, their_files):
    features = "delta.enableDeletionVectors = true, delta.enableRowTracking = true, delta.checkpointInterval = 2"
    spark.sql(
        f"SET spark.databricks.delta.{setting}",
        f"""CREATE TABLE {name(place)} (id INT, net DECIMAL(9,2), at_utc TIMESTAMP, sold_on DATE)
            USING DELTA PARTITIONED BY (sold_on) TBLPROPERTIES ({features}, {properties})""",
        f"""INSERT INTO {name(place)} SELECT id, id + 0.5, TIMESTAMP '2026-02-01 10:00:00.000123Z', DATE '2026-02-01'
            FROM range(1, 4)""",
        f"DELETE FROM {name(place)} WHERE id = 2",
    )
    assert versions(place, their_files) == [2]
    row_ids = spark.sql(f"SELECT id, _metadata.row_id FROM {name(place)} ORDER BY id")

    ours = from_checkpoint(place, 2)
    assert lake.sql(f"SELECT id FROM {name(ours)} WHERE net > 1 ORDER BY id") == [[1], [3]]
    lake.sql("".join(f"INSERT INTO {name(ours)} VALUES ({i}, {i}, NULL, NULL);" for i in (4, 5)))

    theirs = from_checkpoint(ours, 4)
    for path in theirs.glob(f"_delta_log/{2:020}.*"):
        path.unlink()
    t = name(theirs)
    spark.sql(f"INSERT INTO {t} VALUES (6, 6, NULL, NULL)")
    found = spark.sql(f"SELECT id, _metadata.row_id FROM {t} ORDER BY id")
    assert found[:2] == row_ids
    assert len({row_id for _, row_id in found}) == 5
    late = "at_utc > TIMESTAMP '2026-02-01 10:00:00.0001Z' AND sold_on = DATE '2026-02-01'"
    assert spark.agrees(f"SELECT id FROM {t} WHERE net > 4 OR ({late}) ORDER BY id") == [[1], [3], [5], [6]]


def test_each_builds_on_the_others_checksum_files(lake, spark, place):
    t = name(place)
    lake.sql(f"CREATE TABLE {t} (id INT) USING DELTA TBLPROPERTIES (delta.checkpointInterval = 2);" + inserts(t, [1]))
    spark.sql(f"INSERT INTO {t} VALUES (2)")
    lake.sql(f"DELETE FROM {t} WHERE id = 1;" + inserts(t, [4]))
    assert not (place / "_delta_log/._last_checkpoint.crc").exists()
    spark.sql(f"INSERT INTO {t} VALUES (5)")
    assert spark.agrees(f"SELECT id FROM {t} ORDER BY id") == [[2], [4], [5]]
    counts = [json.loads(log_file(place, version, "crc").read_text())["numFiles"] for version in range(6)]
    assert counts == [0, 1, 2, 1, 2, 3]

    commit = log_file(place, 5)
    commit.write_text(commit.read_text().splitlines(keepends=True)[0])
    assert str(commit) in lake.fails(f"SELECT id FROM {t}")


@pytest.mark.parametrize("enabler", ["lochan", "spark"])
def test_in_commit_timestamps_mean_the_same_to_both(lake, spark, place, enabler):
    t = name(place)
    first, second = (lake, spark) if enabler == "lochan" else (spark, lake)
    lake.sql(f"CREATE TABLE {t} (id INT) USING DELTA")
    first.sql(f"ALTER TABLE {t} SET TBLPROPERTIES (delta.enableInCommitTimestamps = true)")
    second.sql(f"INSERT INTO {t} VALUES (2)")
    first.sql(f"INSERT INTO {t} VALUES (3)")
    stamps = [actions(place, version, "commitInfo")[0]["inCommitTimestamp"] for version in (1, 2, 3)]
    assert stamps == sorted(set(stamps))

    copy = from_checkpoint(place, 0)
    age(copy, 5)
    instant = datetime.fromtimestamp((stamps[2] - 1) / 1000, UTC).isoformat()
    assert spark.agrees(f"SELECT id FROM {name(copy)} TIMESTAMP AS OF '{instant}'") == [[2]]


def test_spark_goes_on_from_a_log_that_we_cleaned(lake, spark, place):
    t = name(place)
    properties = "delta.checkpointInterval = 2, delta.checkpointPolicy = 'v2'"
    lake.sql(f"CREATE TABLE {t} (id INT) USING DELTA TBLPROPERTIES ({properties});" + inserts(t, range(1, 6)))
    age(place, 40)
    lake.sql(inserts(t, [6]))
    assert versions(place) == [4, 5, 6]
    spark.sql(f"INSERT INTO {t} VALUES (7)")
    assert lake.value(f"SELECT count(*) FROM {t} VERSION AS OF 4") == 4
    assert spark.agrees(f"SELECT count(*) FROM {t}") == [[7]]
