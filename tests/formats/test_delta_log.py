"""A Delta log's checkpoints, checksum files and clean-up. Damage to it gives an error, never fewer rows."""

import json
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest

from delta_logs import actions, age, drop_commits_before, inserts, log_file, versions

TOTAL = "SELECT sum(id) FROM t"
POLICIES = pytest.mark.parametrize("policy", ["classic", "v2"])


@pytest.fixture
def place(lake):
    """Where the table default.t lives."""
    return lake.path / "default" / "t"


def create(lake, last, **properties):
    """Makes t, where each version up to `last` adds its own number."""
    listed = ", ".join(f"'delta.{name}' = '{value}'" for name, value in properties.items())
    clause = f"TBLPROPERTIES ({listed})" if listed else ""
    lake.sql(f"CREATE TABLE t (id BIGINT) USING DELTA {clause};" + inserts("t", range(1, last + 1)))


def test_every_tenth_version_has_a_checkpoint_and_each_a_checksum_file(lake, place):
    create(lake, 21)
    assert versions(place, "checkpoint.parquet") == [10, 20]
    assert versions(place, "crc") == list(range(22))
    checksum = json.loads(log_file(place, 21, "crc").read_text())
    assert checksum["numFiles"] == 21
    assert checksum["tableSizeBytes"] == sum(path.stat().st_size for path in place.glob("*.parquet"))
    assert [checksum["metadata"]] == actions(place, 0, "metaData")


def test_the_end_of_a_long_log_gives_the_same_versions_and_times_as_all_of_it(lake, place):
    create(lake, 300)
    age(place, 1)  # Each commit's time now depends on all before it.
    recent = "SELECT version, timestamp FROM (DESCRIBE HISTORY t LIMIT 3) ORDER BY version"
    whole = "SELECT version, timestamp FROM (DESCRIBE HISTORY t) ORDER BY version"
    assert lake.sql(f"{recent}; {recent}; {recent}") == 3 * lake.sql(whole)[-3:]
    assert lake.sql(f"{recent}; {inserts('t', [0])} {recent}")[-3:] == lake.sql(whole)[-3:]
    assert lake.value(f"{TOTAL} VERSION AS OF 295") == sum(range(296))
    for version in range(20, 300, 10):
        log_file(place, version, "checkpoint.parquet").unlink()
    assert lake.value(f"{TOTAL} VERSION AS OF 295") == sum(range(296))


@POLICIES
def test_opening_needs_only_the_newest_checkpoint_and_what_follows(lake, place, policy):
    create(lake, 5, checkpointInterval=2, checkpointPolicy=policy)
    for path in [log_file(place, 2, "checkpoint.parquet"), *(log_file(place, version) for version in range(5))]:
        path.write_text("damaged")
    assert lake.value(TOTAL) == 15
    assert lake.records("DESCRIBE DETAIL t")[0]["numFiles"] == 5
    assert [row["version"] for row in lake.records("DESCRIBE HISTORY t LIMIT 1")] == [5]


@pytest.mark.parametrize("value", ["1180591620717411303424", r'"\ud83d"'])
def test_a_commit_info_may_hold_any_json(lake, place, value):
    create(lake, 1)
    log_file(place, 2).write_text(f'{{"commitInfo":{{"x":{value}}}}}\n')
    assert lake.value(TOTAL) == 1


@pytest.mark.parametrize("version", [1, 3], ids=["in the middle", "newest"])
def test_a_damaged_commit_is_named(lake, place, version):
    create(lake, 3)
    path = log_file(place, version)
    sound = path.read_text()
    info, add = sound.splitlines(keepends=True)
    uncounted = json.dumps({"commitInfo": {"operation": "WRITE"}}) + "\n"
    for text in ["", "\n", sound[:-9], info[:-9], info, uncounted, info + add.replace('"size":', '"size":1')]:
        path.write_text(text)
        for query in [TOTAL, "SELECT count(*) FROM t", "FROM t LIMIT 1", "DELETE FROM t WHERE id = 2"]:
            assert str(path) in lake.fails(query), text
    path.unlink()
    assert str(path) in lake.fails(TOTAL)
    path.write_text(sound)
    assert lake.value(TOTAL) == 6


def test_a_wrong_checksum_file_may_be_deleted(lake, place):
    create(lake, 2)
    path = log_file(place, 2, "crc")
    path.write_text(path.read_text().replace('"numFiles":2', '"numFiles":3'))
    assert path.name in lake.fails(TOTAL)
    assert lake.value(f"{TOTAL} VERSION AS OF 1") == 1
    path.unlink()
    assert lake.value(inserts("t", [3]) + TOTAL) == 6


def test_a_checkpoint_that_lost_a_row_is_named(lake, place):
    create(lake, 3, checkpointInterval=2)
    path = log_file(place, 2, "checkpoint.parquet")
    pq.write_table(pq.read_table(path)[:-1], path)
    assert str(path) in lake.fails(TOTAL)
    path.unlink()
    assert lake.value(TOTAL) == 6


@pytest.mark.parametrize("text", [None, "", '{"version":4,"si', '{"version":2,"size":4}', '{"version":99,"size":1}'])
def test_the_pointer_to_the_last_checkpoint_is_only_a_hint(lake, place, text):
    create(lake, 5, checkpointInterval=2)
    drop_commits_before(place, 4)
    pointer = place / "_delta_log/_last_checkpoint"
    pointer.unlink()
    if text is not None:
        pointer.write_text(text)
    assert lake.value(TOTAL) == 15
    assert lake.value(inserts("t", [6]) + TOTAL) == 21
    assert json.loads(pointer.read_text())["version"] == 6


def test_a_lost_sidecar_is_passed_over_or_named(lake, place):
    create(lake, 3, checkpointInterval=2, checkpointPolicy="v2")
    [sidecar] = (place / "_delta_log/_sidecars").iterdir()
    sidecar.unlink()
    assert lake.value(TOTAL) == 6
    drop_commits_before(place, 2)
    assert str(sidecar) in lake.fails(TOTAL)


@POLICIES
def test_an_empty_table_opens_from_its_checkpoint(lake, place, policy):
    create(lake, 0, checkpointInterval=1, checkpointPolicy=policy)
    lake.sql("ALTER TABLE t ADD COLUMN note STRING")
    drop_commits_before(place, 2)
    assert lake.value("SELECT count(note) FROM t") == 0


@POLICIES
def test_the_log_is_cleaned_once_it_is_past_its_retention(lake, place, policy):
    create(lake, 5, checkpointInterval=2, checkpointPolicy=policy)
    age(place, 29)
    lake.sql(inserts("t", [6, 7]))
    assert versions(place) == list(range(8))

    age(place, 32)
    lake.sql(inserts("t", [8]))
    assert versions(place) == versions(place, "crc") == [6, 7, 8]
    assert versions(place, "checkpoint.parquet") == [6, 8]
    assert len(list(place.glob("_delta_log/_sidecars/*"))) == (2 if policy == "v2" else 0)
    assert lake.sql(f"{TOTAL} VERSION AS OF 6; {TOTAL}") == [[21], [36]]
    assert "versions are 6 to 8" in lake.fails(f"{TOTAL} VERSION AS OF 5")


def test_in_commit_timestamps_do_not_depend_on_the_files_times(lake, place):
    create(lake, 2, enableInCommitTimestamps="true")
    [info] = actions(place, 1, "commitInfo")
    instant = datetime.fromtimestamp(info["inCommitTimestamp"] / 1000, UTC)
    age(place, 5)
    assert lake.value(f"{TOTAL} TIMESTAMP AS OF '{instant.isoformat()}'") == 1
