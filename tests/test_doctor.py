"""`lochan doctor`: each finding appears, and the statement that it gives makes it go."""

import re

import pytest

from table_folders import KINDS, NO_RETENTION, data_files, plant

NO_MERGING = "'commit.manifest-merge.enabled' = false, delta.checkpointInterval = 1000"
# The last part of CREATE TABLE, and what follows it.
AILMENTS = {
    "small files": ("", "INSERT INTO t VALUES (1, NULL);" * 6),
    "over-fine partitions": (
        "PARTITIONED BY (day) TBLPROPERTIES (team = 'a')",
        "INSERT INTO t SELECT i, DATE '2026-01-01' + i::INT FROM range(40) r(i)",
    ),
    "delete debt": (
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', delta.enableDeletionVectors = true)",
        "INSERT INTO t VALUES (1, NULL), (2, NULL); DELETE FROM t WHERE id = 1",
    ),
    "reclaimable bytes": (f"TBLPROPERTIES ({NO_RETENTION})", "INSERT OVERWRITE t VALUES (1, NULL);" * 2),
    "poor clustering": ("CLUSTER BY (id)", "INSERT INTO t VALUES (1, NULL);" * 2),
    "poor clustering:": ("", "INSERT INTO t VALUES (1, NULL); OPTIMIZE t ZORDER BY (id); INSERT INTO t FROM t"),
    "long log": (f"TBLPROPERTIES ({NO_MERGING})", "INSERT INTO t VALUES (1, NULL);" * 101),
}


def cure(report, finding):
    return re.search(rf"^  {finding}.*?\n    (.*?);( +--[^\n]*)?$", report, re.MULTILINE | re.DOTALL)[1]


@pytest.mark.parametrize("finding", AILMENTS)
def test_a_finding_goes_with_its_statement(lake, using, finding):
    clauses, script = AILMENTS[finding]
    lake.sql(f"CREATE TABLE t (id INT NOT NULL, day DATE) {using} {clauses}")
    assert lake.run("doctor").stdout == "default.t: healthy\n"
    rows = lake.sql(f"{script}; FROM t ORDER BY id")
    lake.sql(cure(lake.run("--read-only", "doctor", "t").stdout, finding))
    assert finding not in lake.run("doctor").stdout
    assert lake.sql("FROM t ORDER BY id") == rows


def test_sorted_files_that_overlap(lake):
    inserts = "".join(f"INSERT INTO t VALUES ({i}), ({100 + i});" for i in range(9))
    lake.sql(f"CREATE TABLE t (id INT); ALTER TABLE t WRITE ORDERED BY id; {inserts}")
    assert lake.sql(f"{cure(lake.run('doctor').stdout, 'poor clustering')}; SELECT count(*) FROM t.files") == [[1]]


def test_fix_loses_no_history_and_goes_on_past_a_broken_table(lake):
    for name, kind in (("a", "delta"), ("`b c`", "iceberg-positions"), ("d", "delta-vectors")):
        inserts = f"INSERT INTO {name} VALUES (1), (2);" * 6
        lake.sql(f"CREATE TABLE {name} (id INT) {KINDS[kind].format('')}; {inserts} DELETE FROM {name} WHERE id = 1")
    lake.sql("CREATE VIEW v AS FROM d")
    stray = plant(lake.path / "default/d/stray.parquet", 30)
    for commit in (lake.path / "default/a/_delta_log").glob("*.json"):
        commit.write_text("{")
    before = data_files(lake.path)
    assert "read-only" in lake.run("--read-only", "doctor", "--fix", status=1).stderr
    assert "default.a" in lake.run("doctor", "--fix", status=1).stderr
    assert before | {stray} < data_files(lake.path)

    report = lake.run("doctor", status=1).stdout
    assert "`b c`: healthy" in report
    assert re.findall(r"^  (\w+)", report, re.MULTILINE) == ["reclaimable"]
    assert "does not exist" in lake.run("doctor", "nowhere", status=1).stderr
